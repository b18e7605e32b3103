"""Tunes the hand-written rule and then the blob detector, and prints their values for `config/track.yaml`."""

import numpy as np
from baselines import scenario
from scipy.optimize import minimize

from drone_sim.evaluation.run import evaluate
from drone_sim.tasks.track.camera import PERIOD

SEEDS = range(1_000_000, 1_000_024)
START = {"redness": 0.3, "spread": 0.35, "chase": 0.2, "lead": 0.85, "response": 1.0, "climb": 1.4}
# The rule is tuned on an empty road, since runs lost to look-alikes would drown what its gains do.
STAGES = [(("chase", "lead", "response", "climb"), 0, 50), (("redness", "spread"), 2, 16)]


def cost(values: dict[str, float], look_alikes: int) -> float:
    """The two errors, and the share of the run that was lost."""
    settings = scenario("blob", look_alikes=look_alikes)
    settings.racers[0].parameters.update(values)
    result = evaluate(settings, settings.racers[0], SEEDS)
    return result.average("centring_error") + result.average("size_error") + 1 - result.mean * PERIOD / settings.ticks


def improve(values: dict[str, float], names: tuple[str, ...], look_alikes: int, trials: int) -> dict[str, float]:
    """Nelder and Mead's search, on the logarithms of the named values."""

    def scaled(logarithms: np.ndarray) -> dict[str, float]:
        factors = np.exp(logarithms).tolist()
        return values | {name: round(values[name] * factor, 3) for name, factor in zip(names, factors, strict=True)}

    simplex = np.vstack([np.zeros(len(names)), 0.2 * np.eye(len(names))])
    options = {"maxfev": trials, "initial_simplex": simplex}
    return scaled(minimize(lambda x: cost(scaled(x), look_alikes), simplex[0], method="Nelder-Mead", options=options).x)


if __name__ == "__main__":
    tuned = START
    for stage in STAGES:
        tuned = improve(tuned, *stage)
    print("blob:", *(f"  {name}: {value}" for name, value in tuned.items()), sep="\n")
