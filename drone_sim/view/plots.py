"""The report's plots, as PNG bytes."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from drone_sim.evaluation.results import Flight, RacerResult
from drone_sim.evaluation.statistics import Estimate
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.vehicle import vehicle_of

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
    """Each flight's first `PATH_SECONDS`, all to one scale. Both mappings are by controller.

    A flight has a panel for x against each of its vehicle's other axes, one over the other.
    """
    names = vehicle_of(settings.drone).axes
    views = len(names) - 1
    columns = 2 if len(flights) == 4 and views == 1 else min(len(flights), 4 if len(flights) == 4 else 3)
    rows = -(-len(flights) // columns)
    shown = slice(0, ticks(PATH_SECONDS) + 1)
    reach = np.concatenate([flight.states[shown, : len(names)] for flight in flights.values()])
    reach = reach[np.isfinite(reach[:, 0])]  # a bag may lack ticks
    middles, spans = (reach.max(0) + reach.min(0)) / 2, np.ptp(reach, axis=0)
    halves = np.full(len(names), spans.max() / 2 + 1)
    halves[2:] = np.maximum(spans[2:] / 2 + 1, halves[0] / 3)  # a second panel is only as tall as it need be
    heights = (halves[1:] / halves[0]).tolist()
    figure = Figure(figsize=(min(9, 4.5 * columns), rows * sum(heights) * min(4.5, 9 / columns) + 0.3 * views))
    grid = figure.add_gridspec(rows * views, columns, height_ratios=heights * rows)
    for number, (name, flight) in enumerate(flights.items()):
        row, column = divmod(number, columns)
        for up in range(1, len(names)):
            axes = figure.add_subplot(grid[row * views + up - 1, column])
            title = _draw_path(axes, flight, shown, [0, up], colours[name])
            axes.set(title=f"{name}: {title}" if up == 1 else "", xlabel="x (m)" if up == views else "", aspect="equal")
            axes.set_xlim(middles[0] - halves[0], middles[0] + halves[0])
            axes.set_ylim(middles[up] - halves[up], middles[up] + halves[up])
            axes.set_ylabel(f"{names[up]} (m)" if column == 0 else "")
    return png(figure)


def _draw_path(axes: Axes, flight: Flight, shown: slice, plane: list[int], colour: str) -> str:
    """Draw the ticks `shown`, in a `plane` of two columns of the state. Returns the score by then, in words."""
    points = flight.states[shown, plane]
    axes.plot(*np.where(flight.flying[shown, None], points, np.nan).T, color=colour, linewidth=1.2)
    known = np.isfinite(points[:, 0])  # what happened in a gap has no place on the plot
    scored = np.flatnonzero((np.diff(flight.scores[shown]) > 0) & known[:-1]) + 1
    crashed = np.flatnonzero((np.diff(flight.flying[shown].astype(int)) < 0) & known[:-1]) + 1
    axes.plot(*points[scored].T, "ko", markersize=3.5)
    axes.plot(*points[crashed].T, "rx", markersize=8)
    axes.plot(*points[0], "ko", markerfacecolor="white")
    score = flight.scores[shown][known][-1] if known.any() else "not recorded"
    return f"{score}" + ", with gaps" * bool(known.any() and not known.all())


@rc_context(STYLE)
def thrusts(flights: Mapping[str, Flight], colours: Mapping[str, str], settings: Settings) -> bytes:
    """Each flight's first `THRUST_SECONDS` of thrust, held to the rotors' limits."""
    # Each panel has two rotors, since more would hide each other. A quadrotor's pairs are its diagonals.
    rotors = [name.replace("_", " ") for name in vehicle_of(settings.drone).rotor_names]
    pairs = len(rotors) // 2
    figure = Figure(figsize=(9, 0.6 + 1.4 * len(flights)))
    grid = figure.subplots(len(flights), pairs, sharex=True, sharey=True, squeeze=False)
    for row, (name, flight) in zip(grid, flights.items(), strict=True):
        applied = flight.thrusts[: ticks(THRUST_SECONDS)].clip(settings.drone.thrust_min, settings.drone.thrust_max)
        times = np.arange(len(applied)) * TICK
        for first, axes in zip(range(0, len(rotors), 2), row, strict=True):
            for rotor, colour, width in ((first, colours[name], 1.4), (first + 1, "0.25", 0.8)):
                axes.step(times, applied[:, rotor], where="post", color=colour, linewidth=width, label=rotors[rotor])
        row[0].set_title(name, loc="left")
        row[0].set_ylabel("N")
    for top, bottom in zip(grid[0], grid[-1], strict=True):
        top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
        bottom.set_xlabel("time (s)")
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
