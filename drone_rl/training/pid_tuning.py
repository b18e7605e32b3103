"""Tunes the PID's gains by differential evolution, flying a whole population as one batch."""

import numpy as np
import yaml
from scipy.optimize import differential_evolution

from drone_controllers.control.fitting import scaling
from drone_controllers.race.pid import Pid
from drone_rl.seeds import FIRST_DRAWN_SEED
from drone_rl.training.pid_options import GAINS, PidTuningOptions
from drone_sim.evaluation.run import Episodes
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Settings
from drone_sim.support.files import write_atomically
from drone_sim.support.progress import progress_bar
from drone_sim.vehicles.vehicle import vehicle_of

# The integral gains are left alone: a race never holds still long enough to need them.
BOUNDS = {
    "position_p": (0.2, 3),
    "arrival_speed": (0, 9),
    "max_speed": (8, 20),
    "velocity_p": (2, 14),
    "cross_damping": (0, 2),
    "max_acceleration": (15, 70),
    "attitude_p": (8, 30),
    "rate_p": (20, 55),
    "alignment": (0.2, 4),
    "corner_cut": (0, 0.9),
    "corner_speed": (0, 5),
    "wall_braking": (5, 14),
}
# Where a vehicle's bounds differ. They are for its shipped drone, and are scaled to another as the gains are.
OWN_BOUNDS = {
    "quadrotor": {"position_p": (0.2, 5), "max_speed": (8, 25), "corner_speed": (0, 8), "wall_braking": (5, 25)},
}
PREVIEWS = (1, 5)
CRASH_COST = 5  # balloons


def bounds(settings: Settings) -> list[tuple[float, float]]:
    """The range to search for each gain, in the order of BOUNDS."""
    ranges, factors = BOUNDS | OWN_BOUNDS.get(vehicle_of(settings.drone).name, {}), scaling(settings.drone)
    return [(low * factors.get(name, 1), high * factors.get(name, 1)) for name, (low, high) in ranges.items()]


def scores(candidates: np.ndarray, tuning: PidTuningOptions, races: list[Settings]) -> np.ndarray:
    """Each candidate's mean score over `races`, less a cost for crashes. All fly the same courses.

    `candidates` is (gains, candidates), with the gains in the order of BOUNDS.
    """
    count = candidates.shape[1]
    seeds = [FIRST_DRAWN_SEED + tuning.seed * 1000 + k for k in range(tuning.episodes)] * count
    total = np.zeros(count)
    for settings in races:
        episodes, runner = Episodes(settings, seeds), ControllerRunner(settings.racers[0], settings, len(seeds))
        assert isinstance(runner.controller, Pid)
        for name, values in zip(BOUNDS, candidates, strict=True):
            runner.controller.loops[name] = values.repeat(tuning.episodes)
        while not episodes.over:
            episodes.step(runner.command(episodes.observe()))
        standings = episodes.task.standings
        total += (standings["score"] - CRASH_COST * standings["crashes"]).reshape(count, -1).mean(1)
    return total / len(races)


def tune(tuning: PidTuningOptions) -> None:
    """Search for the best gains, and write them as a config file in `tuning.out`."""
    path = tuning.out / GAINS
    world = tuning.model_dump(include={"vehicle", "conditions", "config"}, exclude_none=True)
    races = [resolve(controller="pid", preview=k, **world) for k in PREVIEWS]
    with progress_bar("tuning", tuning.steps) as update:
        best = differential_evolution(
            lambda candidates: -scores(candidates, tuning, races),
            bounds(races[0]),
            maxiter=tuning.steps,
            popsize=3,
            tol=0,
            polish=False,
            seed=tuning.seed,
            vectorized=True,
            updating="deferred",
            callback=lambda *_: update(1),
        )
    gains = {name: round(float(value), 2) for name, value in zip(BOUNDS, best.x, strict=True)}
    document = tuning.model_dump(include={"vehicle"}, exclude_none=True) | {"pid": gains}
    write_atomically(path, yaml.safe_dump(document, sort_keys=False).encode())
    print(f"wrote {path}: a mean score of {-best.fun:.1f} on the tuning courses")
