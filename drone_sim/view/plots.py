"""The report's plots, as PNG bytes."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from drone_sim.evaluation.results import Flight, RacerResult
from drone_sim.evaluation.statistics import Estimate
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.planar.state import LEFT, RIGHT, X, Z

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are users' text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "figure.constrained_layout.use": True,
    "font.size": 10,
}
PATH_SECONDS, THRUST_SECONDS = 12, 5  # how much of a flight each plot shows
POSITION = slice(X, Z + 1)  # columns of a state


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=120, metadata={"Software": None})
    return buffer.getvalue()


@rc_context(STYLE)
def score_distributions(results: Sequence[RacerResult], colours: Mapping[str, str]) -> bytes:
    """A row for each result, with a dot for each episode. `colours` are by controller."""
    figure = Figure(figsize=(9, 0.8 + 0.7 * len(results)))
    axes = figure.subplots()
    for row, result in enumerate(results):
        scores = [episode["score"] for episode in result.episodes]
        jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(scores)) * (len(scores) > 1)
        axes.scatter(scores, row + jitter, s=18, alpha=0.45, color=colours[result.controller], linewidths=0)
        estimate = Estimate.of_scores(result.episodes)
        axes.errorbar(estimate.mean, row, xerr=estimate.margin, fmt="D", color="black", markersize=4, capsize=5)
    axes.set_yticks(range(len(results)), [result.controller for result in results])
    axes.set(xlabel="score", ylim=(len(results) - 0.5, -0.5))
    return png(figure)


@rc_context(STYLE)
def flight_paths(flights: Mapping[str, Flight], colours: Mapping[str, str], settings: Settings) -> bytes:
    """A panel for each flight's first `PATH_SECONDS`, all to one scale. Both mappings are by controller."""
    columns = 2 if len(flights) == 4 else min(len(flights), 3)
    rows = -(-len(flights) // columns)
    figure = Figure(figsize=(max(4.5, min(9, 4.5 * columns)), rows * min(4.5, 9 / columns) + 0.3))
    shown = slice(0, ticks(PATH_SECONDS) + 1)
    reach = np.concatenate([flight.states[shown, POSITION] for flight in flights.values()])
    reach = reach[np.isfinite(reach[:, X])]  # a bag may lack ticks
    (middle_x, middle_z), half = (reach.max(0) + reach.min(0)) / 2, np.ptp(reach, axis=0).max() / 2 + 1
    for number, (name, flight) in enumerate(flights.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        path = np.where(flight.flying[shown, None], flight.states[shown, POSITION], np.nan)
        axes.plot(*path.T, color=colours[name], linewidth=1.2)
        known = np.isfinite(flight.states[shown, X])  # what happened in a gap has no place on the plot
        scored = np.flatnonzero((np.diff(flight.scores[shown]) > 0) & known[:-1]) + 1
        crashed = np.flatnonzero((np.diff(flight.flying[shown].astype(int)) < 0) & known[:-1]) + 1
        axes.plot(*flight.states[scored, POSITION].T, "ko", markersize=3.5)
        axes.plot(*flight.states[crashed, POSITION].T, "rx", markersize=8)
        axes.plot(*flight.states[0, POSITION], "ko", markerfacecolor="white")
        score = flight.scores[shown][known][-1] if known.any() else "not recorded"
        axes.set(title=f"{name}: {score}" + ", with gaps" * bool(known.any() and not known.all()))
        axes.set(xlabel="x (m)", aspect="equal")
        axes.set(xlim=(middle_x - half, middle_x + half), ylim=(middle_z - half, middle_z + half))
        axes.set_ylabel("z (m)" if (number - 1) % columns == 0 else "")
    return png(figure)


@rc_context(STYLE)
def thrusts(flights: Mapping[str, Flight], colours: Mapping[str, str], settings: Settings) -> bytes:
    """Each flight's first `THRUST_SECONDS` of thrust, held to the rotors' limits."""
    figure = Figure(figsize=(9, 0.6 + 1.4 * len(flights)))
    grid = figure.subplots(len(flights), 1, sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (name, flight) in zip(grid, flights.items(), strict=True):
        applied = flight.thrusts[: ticks(THRUST_SECONDS)].clip(settings.drone.thrust_min, settings.drone.thrust_max)
        times = np.arange(len(applied)) * TICK
        axes.step(times, applied[:, LEFT], where="post", color=colours[name], linewidth=1.4, label="left")
        axes.step(times, applied[:, RIGHT], where="post", color="0.25", linewidth=0.8, label="right")
        axes.set_title(name, loc="left")
        axes.set_ylabel("N")
    grid[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    grid[-1].set_xlabel("time (s)")
    return png(figure)


@rc_context(STYLE)
def sweep_curves(setting: str, points: Mapping[float, Sequence[RacerResult]], colours: Mapping[str, str]) -> bytes:
    """Score and crashes against a `setting`. `points` has the controllers' results at each of its values."""
    figure = Figure(figsize=(9, 4.2))
    score_axes, crash_axes = figure.subplots(1, 2, width_ratios=(2, 1))
    values, lines = sorted(points), []
    for number, name in enumerate(result.controller for result in points[values[0]]):
        results = [points[value][number] for value in values]
        estimates = [Estimate.of_scores(result.episodes) for result in results]
        means, margins = [e.mean for e in estimates], [e.margin or 0 for e in estimates]
        lines.append(
            score_axes.errorbar(values, means, margins, marker="o", capsize=3, color=colours[name], label=name)
        )
        crash_axes.plot(values, [result.average("crashes") for result in results], marker="o", color=colours[name])
    score_axes.set(xlabel=setting, ylabel="score")
    crash_axes.set(xlabel=setting, ylabel="crashes in an episode", ylim=(-0.02, max(0.5, crash_axes.get_ylim()[1])))
    score_axes.legend(handles=lines, frameon=False)
    return png(figure)
