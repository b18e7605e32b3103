"""The report's plots, as PNG bytes."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from drone_sim.evaluation.results import Flight, RacerResult
from drone_sim.evaluation.statistics import Estimate
from drone_sim.evaluation.sweep import shown
from drone_sim.settings.schema import Course, Settings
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


class Flown(NamedTuple):
    """A flight, and what it was flown under."""

    flight: Flight
    settings: Settings
    course: Course | None


def png(figure: Figure, dpi: int = 120) -> bytes:
    """In 256 colours, which takes a third of the bytes."""
    drawn, packed = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's text has the name in full
        figure.savefig(drawn, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(packed, "png")
    return packed.getvalue()


def colours_of(labels: Iterable[str]) -> dict[str, str]:
    """A Matplotlib colour for each label. They repeat after ten."""
    return {label: f"C{number % 10}" for number, label in enumerate(labels)}


def short(label: str, most: int = 28) -> str:
    """The middle is cut, since labels differ at either end."""
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


@rc_context(STYLE)
def scores_by_rank(results: Sequence[RacerResult]) -> bytes:
    """For more results than could each have a row."""
    figure = Figure(figsize=(9, 3.5))
    axes, estimates = figure.subplots(), [Estimate.of_scores(result.episodes) for result in results]
    means, margins = [e.mean for e in estimates], [e.margin or 0 for e in estimates]
    axes.errorbar(np.arange(len(results)) + 1, means, margins, fmt=".", ecolor="0.8")
    axes.set(xlabel="row of the ranking", ylabel="score")
    return png(figure)


@rc_context(STYLE)
def score_distributions(results: Sequence[RacerResult]) -> bytes:
    """A row for each result, with a dot for each episode."""
    colours = colours_of(result.controller for result in results)
    figure = Figure(figsize=(9, 0.8 + min(0.7 * len(results), 2 + 0.17 * len(results))))
    axes = figure.subplots()
    for row, result in enumerate(results):
        scores = [episode["score"] for episode in result.episodes]
        jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(scores)) * (len(scores) > 1)
        axes.scatter(scores, row + jitter, s=18, alpha=0.45, color=colours[result.controller], linewidths=0)
        estimate = Estimate.of_scores(result.episodes)
        axes.errorbar(estimate.mean, row, xerr=estimate.margin, fmt="D", color="black", markersize=4, capsize=5)
    axes.set_yticks(range(len(results)), [short(result.controller) for result in results])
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
            axes.set(
                title=f"{short(name)}: {title}" if up == 1 else "",
                xlabel="x (m)" if up == views else "",
                aspect="equal",
            )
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
        row[0].set_title(short(name, 40), loc="left")
        row[0].set_ylabel("N")
    for top, bottom in zip(grid[0], grid[-1], strict=True):
        top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
        bottom.set_xlabel("time (s)")
    return png(figure)


@rc_context(STYLE)
def sweep_curves(setting: str, curves: Mapping[str, Mapping[Any, RacerResult]]) -> bytes:
    """Score and crashes against a `setting`. `curves` has each controller's result at each of its values."""
    figure = Figure(figsize=(9, 4.2))
    score_axes, crash_axes = figure.subplots(1, 2, width_ratios=(3, 2))
    values, lines, colours = list(next(iter(curves.values()))), [], colours_of(curves)
    numeric = all(type(value) in (int, float) and np.isfinite(value) for value in values)
    values = sorted(values) if numeric else values
    for number, (name, curve) in enumerate(curves.items()):
        # Words stand in the order given, with the controllers side by side.
        places = values if numeric else np.arange(len(values)) + 0.04 * (number - (len(curves) - 1) / 2)
        estimates = [Estimate.of_scores(curve[value].episodes) for value in values]
        means, margins = [e.mean for e in estimates], [e.margin or 0 for e in estimates]
        style: dict[str, Any] = {"marker": "o", "color": colours[name], "linestyle": "-" if numeric else ":"}
        lines.append(score_axes.errorbar(places, means, margins, capsize=3, **style))
        crash_axes.plot(places, [curve[value].average("crashes") for value in values], **style)
    for axes in () if numeric else (score_axes, crash_axes):
        words = [short(shown(value)) for value in values]
        axes.set_xticks(range(len(values)), words, rotation=90 * (sum(map(len, words)) > 30))
        axes.set_xlim(-0.5, len(values) - 0.5)
    score_axes.set(xlabel=setting, ylabel="score")
    crash_axes.set(xlabel=setting, ylabel="crashes in an episode", ylim=(-0.02, max(0.5, crash_axes.get_ylim()[1])))
    figure.legend(lines, list(map(short, curves)), loc="outside upper center", ncols=3, frameon=False)
    return png(figure)


@rc_context(STYLE)
def overlaid_flights(flights: Mapping[str, Flown]) -> bytes:
    """The first `PATH_SECONDS` of some flights, by label: their paths from the side, and each axis against time."""
    names = sorted({name for flown in flights.values() for name in vehicle_of(flown.settings.drone).axes})
    figure = Figure(figsize=(9, 4 + 0.12 * len(flights)))
    panels = figure.subplot_mosaic([["path", name] for name in names], width_ratios=(2, 3))
    lines = []
    for (flight, settings, _), colour in zip(flights.values(), colours_of(flights).values(), strict=True):
        states = np.where(flight.flying[:, None], flight.states, np.nan)[: ticks(PATH_SECONDS) + 1]
        position = dict(zip(vehicle_of(settings.drone).axes, states.T, strict=False))
        crashed = np.flatnonzero(np.diff(flight.flying[: len(states)].astype(int)) < 0).tolist()
        style: dict[str, Any] = {"color": colour, "linewidth": 1.1, "marker": "x", "markevery": crashed}
        lines += panels["path"].plot(position["x"], position["z"], **style)
        for name, values in position.items():
            panels[name].plot(np.arange(len(values)) * TICK, values, **style)
    panels["path"].set(xlabel="x (m)", ylabel="z (m)")
    panels["path"].set_aspect("equal", "datalim")
    for name in names:
        panels[name].set(ylabel=f"{name} (m)", xlabel="time (s)" if name == names[-1] else "")
    labels = [short(label, 55) for label in flights]
    figure.legend(lines, labels, loc="outside upper center", ncols=2, frameon=False, markerscale=0)
    return png(figure)
