"""What the trainers show: the fitted models, their predictions, and the matched features."""

from collections.abc import Mapping

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.model import Model, PriorKnowledge
from drone_rl.apprentice.fit import HORIZON, RATES, SETTLING, long_enough, prediction_error, predictions
from drone_rl.apprentice.reward import Inference
from drone_rl.apprentice.segments import FlightSegment, seconds
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import PITCH_RATE
from drone_sim.view.plots import STYLE, png
from drone_sim.view.table import print_table

RATE_LABELS = ("vx (m/s)", "vz (m/s)", "pitch rate (rad/s)")
PLOTTED_WINDOWS = 12


def print_models(prior: PriorKnowledge, models: Mapping[str, Model], segments: list[FlightSegment]) -> None:
    """Print each named model's parameters, and its prediction errors on `segments`."""
    rows = []
    for name, model in models.items():
        fitted = {key: f"{value:.4f}" for key, value in model._asdict().items() if key != "gravity"}
        errors = zip(RATE_LABELS, prediction_error(prior, model, segments), strict=True)
        rows.append({"variant": name} | fitted | {label: f"{error:.3f}" for label, error in errors})
    ahead = f"RMS errors {HORIZON * TICK:g} s ahead, wind included, over {seconds(segments):.0f} s of flight"
    print_table(f"models, and their {ahead}", rows)


def print_inference(inference: Inference) -> None:
    """Print each feature's weight, beside the pilot's and the apprentice's expectations of it."""
    columns = zip(FEATURES, inference.weights, inference.pilot, inference.apprentice, strict=True)
    rows = [
        {"feature": name, "weight": f"{weight:.3g}", "pilot": f"{pilot:.3g}", "apprentice": f"{own:.3g}"}
        for name, weight, pilot, own in columns
    ]
    print_table(f"\nweights, and feature expectations with a mismatch of {inference.mismatch:.1%}", rows)


@rc_context(STYLE)
def prediction_plot(prior: PriorKnowledge, models: Mapping[str, Model], segments: list[FlightSegment]) -> bytes:
    """Predicted against recorded flight, over the stretch with the most turning."""
    liveliest = [max(long_enough(segments), key=lambda segment: np.sum(segment.states[:, PITCH_RATE] ** 2))]
    recorded = predictions(prior, next(iter(models.values())), liveliest)[1]
    count = min(PLOTTED_WINDOWS, len(recorded))
    first = np.convolve(recorded[..., PITCH_RATE].std(axis=1), np.ones(count), "valid").argmax()
    shown = slice(first, first + count)
    times = (liveliest[0].start + SETTLING + 1 + np.arange(recorded[..., 0].size).reshape(-1, HORIZON))[shown] * TICK
    figure = Figure(figsize=(9, 6))
    grid = figure.subplots(len(RATES), 1, sharex=True)
    for axes, column, label in zip(grid, RATES, RATE_LABELS, strict=True):
        axes.plot(times.ravel(), recorded[shown, :, column].ravel(), ".", color="0.55", ms=3, label="recorded")
        axes.set_ylabel(label)
    for number, (name, model) in enumerate(models.items()):
        simulated = predictions(prior, model, liveliest)[0][shown]
        for axes, column in zip(grid, RATES, strict=True):
            lines = axes.plot(times.T, simulated[..., column].T, color=f"C{number}", linewidth=1.2)
            lines[0].set_label(name)
    grid[0].set_title(f"Simulated for {HORIZON * TICK:g} s at a time; the wind shows as drift", loc="left")
    grid[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    grid[-1].set_xlabel("time (s)")
    return png(figure)
