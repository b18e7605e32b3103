"""The step responses of flights of the task `setpoint`, laid over one another."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from drone_sim.evaluation.results import Flight
from drone_sim.settings.schema import Course, Settings
from drone_sim.tasks.setpoint.response import METRICS
from drone_sim.tasks.setpoint.rules import Setpoint
from drone_sim.units import TICK, ticks
from drone_sim.view.plots import STYLE, png

MOST_STEPS = 4  # that are drawn, from the first
PROGRESS_RANGE = -0.5, 2.0  # the widest that is shown, so that one wild flight does not flatten the others
LEAST_DISTANCE = 0.01  # m; the foot of the logarithmic axis
LABEL_LENGTH = 40  # characters
DASHES = "-", "--", ":", "-."  # each goes with all ten colours
PLOT_HEIGHT, ROW_HEIGHT = 5.0, 0.19  # inches


class Step(NamedTuple):
    """One step of one flight, over its T ticks."""

    target: np.ndarray  # (axes,) m
    size: float  # m; 0 if the drone is only to stay
    band: float  # m
    progress: np.ndarray  # (T + 1,); NaN while the drone is out, and where a bag lacks ticks
    distance: np.ndarray  # (T + 1,) m from the target; NaN likewise
    crashes: np.ndarray  # the ticks of the step on which it crashed


@rc_context(STYLE)
def step_responses(flights: Mapping[str, tuple[Flight, Settings, Course | None]]) -> bytes:
    """A column for each of the first steps, and a table of each flight's metrics that is also the legend.

    The flights are by label, and there is at least one. Give whole flights: the metrics need every tick.
    """
    judged = {label: _judge(*flown) for label, flown in flights.items()}
    columns, table_height = max(len(steps) for steps, _ in judged.values()), ROW_HEIGHT * (len(flights) + 1.5)
    figure = Figure(figsize=(9, PLOT_HEIGHT + table_height))
    parts = figure.add_gridspec(2, height_ratios=(PLOT_HEIGHT, table_height))
    above, below = figure.add_subfigure(parts[0]), figure.add_subfigure(parts[1])
    grid = above.subplots(2, columns, sharex="col", sharey="row", squeeze=False, height_ratios=(3, 2))
    styles = [
        {"color": colormaps["tab10"](n % 10), "linestyle": DASHES[n // 10 % len(DASHES)]} for n in range(len(flights))
    ]
    for number, (along, away) in enumerate(grid.T):
        drawn = [(steps[number], s) for (steps, _), s in zip(judged.values(), styles, strict=True) if steps[number:]]
        _draw_step(along, away, drawn, 1.6 if len(flights) <= 6 else 0.9)
    low, high = grid[0, 0].get_ylim()
    grid[0, 0].set_ylim(np.clip([min(low, -0.05), max(high, 1.15)], *PROGRESS_RANGE))
    grid[0, 0].set_ylabel("share of the step")
    grid[1, 0].set(ylabel="distance to the target (m)", yscale="log")
    grid[1, 0].yaxis.set_major_formatter("{x:g}")  # the usual labels are mathematics, which the style turns off
    grid[1, 0].yaxis.set_minor_formatter("")
    grid[1, 0].set_ylim(LEAST_DISTANCE, max(grid[1, 0].get_ylim()[1], 1.0))
    _draw_table(below.subplots(), {label: cells for label, (_, cells) in judged.items()}, styles)
    return png(figure)


def _judge(flight: Flight, settings: Settings, course: Course | None) -> tuple[list[Step], list[str]]:
    """A flight's first steps, and its row of the table. The task's own referee gives the metrics."""
    task = Setpoint(settings, [settings.options.seed], [course] if course else [])
    response, hold, steps = task.responses[0], ticks(task.rules.hold), list[Step]()
    known = np.isfinite(flight.states[:, 0])
    positions = np.where(np.isfinite(flight.states), flight.states, np.nan)[:, : len(task.vehicle.axes)]
    crashed = np.diff(flight.flying.astype(int), prepend=1) < 0
    positions[~flight.flying & ~crashed] = np.nan
    for tick, state in enumerate(flight.states):
        task.judge(tick, state[None], np.zeros(1))
        if tick == len(steps) * hold and task.standings["step"][0] == len(steps) < MOST_STEPS:
            span = slice(tick, tick + response["length"] + 1)
            origin, target, size = response["origin"].copy(), response["target"].copy(), float(response["size"])
            progress = (positions[span] - origin) @ (target - origin) / (size**2 or np.nan)
            distance = np.linalg.norm(positions[span] - target, axis=1).clip(LEAST_DISTANCE / 2)
            steps.append(Step(target, size, response["band"], progress, distance, crashed[span].nonzero()[0]))
    if len(known) <= settings.ticks or not (known | ~flight.flying).all():
        return steps, ["not a whole flight"]
    return steps, [*(f"{value:.3g}" for value in task.metrics(0).values()), str(crashed.sum())]


def _draw_step(along: Axes, away: Axes, drawn: list[tuple[Step, dict]], width: float) -> None:
    for step, style in drawn:
        times = np.arange(len(step.distance)) * TICK
        for axes, values in (along, step.progress), (away, step.distance):
            axes.plot(times, values, linewidth=width, **style)
            axes.plot(times[step.crashes], values[step.crashes], "x", color=style["color"], markersize=7)
    steps = [step for step, _ in drawn]
    for share in {step.band / step.size for step in steps if step.size}:
        along.axhspan(1 - share, 1 + share, color="black", alpha=0.1, linewidth=0)
    for band in {step.band for step in steps}:
        away.axhspan(LEAST_DISTANCE / 10, band, color="black", alpha=0.1, linewidth=0)
    if any(step.size for step in steps):
        along.axhline(1, color="black", linewidth=0.6)
    else:
        along.text(0.5, 0.5, "no step: stay here", ha="center", color="0.4", transform=along.transAxes)
    titles = {f"{step.size:.3g} m to [{', '.join(f'{value:.3g}' for value in step.target)}]" for step in steps}
    along.set_title(titles.pop() if len(titles) == 1 else "several steps", fontsize=10)
    away.set(xlabel="time (s)", xlim=(0, TICK * max(1, *(len(step.distance) - 1 for step in steps))))


def _draw_table(axes: Axes, rows: Mapping[str, list[str]], styles: list[dict]) -> None:
    axes.set(xlim=(0, 1), ylim=(len(rows) + 0.5, -0.5))
    axes.set_axis_off()
    heads = [*(f"{name.replace('_', ' ')} ({unit})" for name, unit in METRICS.items()), "crashes"]
    edges = 0.51, 0.64, 0.78, 0.92, 1.0  # where each column ends
    for row, cells in enumerate([heads, *rows.values()]):
        for edge, cell in zip(edges[-len(cells) :], cells, strict=True):
            axes.text(edge, row, cell, ha="right", va="center", fontsize=9, color="black" if row else "0.35")
    for row, (label, style) in enumerate(zip(rows, styles, strict=True), 1):
        axes.add_line(Line2D((0, 0.04), (row, row), linewidth=1.8, **style))
        axes.text(0.05, row, _shortened(label), va="center", fontsize=9, in_layout=False)


def _shortened(label: str) -> str:
    """One line. The middle is cut, since labels differ at either end."""
    label, half = " ".join(label.split()), LABEL_LENGTH // 2
    return label if len(label) <= LABEL_LENGTH else f"{label[:half]}…{label[1 - half :]}"
