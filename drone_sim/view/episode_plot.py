"""One episode in full: its path and its states against time, as a whole and in the seconds before a crash."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from scipy.spatial.transform import Rotation

from drone_sim.evaluation.results import Flight
from drone_sim.scene import Point, Shape, xyz
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.vehicle import vehicle_of
from drone_sim.view.plots import STYLE, png

CLOSE_UP = 4  # s
MOST_NUMBERED = 12  # crashes
SCENE_COLOUR = 0.1, 0.6, 0.3, 1.0
PATH_COLOUR, CRASH_COLOUR = "#1f4e9c", "#d62728"
LINE_COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
ROUND = ("balloons", "dots")
WIDTH, PATH_HEIGHT, STATE_HEIGHT, GAP = 11.0, 3.6, 1.05, 0.55  # inches
EPISODE_STYLE: dict[Any, Any] = STYLE | {"figure.constrained_layout.use": False, "font.size": 9}  # which is quicker

Crash = Mapping[str, Any]  # an entry of a crash log


class Stretch(NamedTuple):
    """The part of a flight that one column shows."""

    title: str
    first: int  # tick
    last: int  # tick, which is shown too

    @property
    def span(self) -> slice:
        return slice(self.first, self.last + 1)


def close_ups(flight: Flight, crashes: Sequence[Crash]) -> list[Stretch]:
    """Before the first crash, and before the first of another cause or else the last. With none, both ends."""
    end = len(flight.states) - 1
    seen = {number: crash for number, crash in enumerate(crashes, 1) if ticks(crash["time"]) <= end}
    if not seen:
        part = min(end, ticks(CLOSE_UP), max(end // 2, 1))
        return [
            Stretch(f"the first {part * TICK:.3g} s", 0, part),
            Stretch(f"the last {part * TICK:.3g} s", end - part, end),
        ]
    other = next((number for number, crash in seen.items() if crash["cause"] != seen[1]["cause"]), len(seen))
    stretches = []
    for number in sorted({1, other}):
        last = ticks(seen[number]["time"])
        out = np.flatnonzero(~flight.flying[:last])
        first = max(last - ticks(CLOSE_UP), int(out[-1]) + 1 if len(out) else 0)
        stretches.append(Stretch(f"before crash {number}: {seen[number]['cause']}", min(first, last - 1), last))
    return stretches


def scene_ticks(flight: Flight, crashes: Sequence[Crash]) -> set[int]:
    """The ticks whose scenes `plot_episode` needs: each second, before each point, and at each close-up's end."""
    scored = np.flatnonzero(np.diff(flight.scores)).tolist()
    ends = (max(stretch.last - 1, 0) for stretch in close_ups(flight, crashes))
    return {*range(0, len(flight.states), ticks(1)), *scored, *ends}


@rc_context(EPISODE_STYLE)
def plot_episode(
    flight: Flight, settings: Settings, crashes: Sequence[Crash], scenes: Mapping[int, Sequence[Shape]], *, graded: bool
) -> bytes:
    """A column for the whole flight, and one for each close-up. `graded` is whether the results are of this flight."""
    names, end = vehicle_of(settings.drone).axes, len(flight.states) - 1
    whole = Stretch(f"all {end * TICK:.4g} s" + ("" if graded else " (not the graded flight)"), 0, end)
    stretches, series = [whole, *close_ups(flight, crashes)], _series(flight, settings)
    planes = [("x", name) for name in names[1:]]
    side = min(PATH_HEIGHT, 0.7 * WIDTH / len(stretches))
    paths, states = len(planes) * (side + GAP), len(series) * STATE_HEIGHT
    height = 0.3 + paths + states + GAP
    figure = Figure(figsize=(WIDTH, height))
    edges = {"left": 0.085, "right": 0.89, "wspace": 0.2}
    above = edges | {"top": 1 - 0.3 / height, "bottom": (states + 2 * GAP) / height, "hspace": GAP / side}
    below = edges | {"top": (states + GAP) / height, "bottom": GAP / height, "hspace": 0.15}
    maps = figure.subplots(len(planes), len(stretches), squeeze=False, gridspec_kw=above)
    charts = figure.subplots(len(series), len(stretches), squeeze=False, sharex="col", gridspec_kw=below)
    targets = _targets(flight, names, scenes)
    for column, stretch in enumerate(stretches):
        inside = {n: c for n, c in enumerate(crashes, 1) if stretch.first < ticks(c["time"]) <= stretch.last}
        near = {target for tick, target in targets.items() if stretch.first <= tick < stretch.last}
        for axes, plane in zip(maps[:, column], planes, strict=True):
            _draw_scene(axes, plane, near, scenes[max(stretch.last - 1, 0)] if column else ())
            _draw_path(axes, plane, flight, settings, stretch, inside, near, whole=not column)
        maps[0, column].set_title(stretch.title, fontsize=10, y=1)
        for axes, lines in zip(charts[:, column], series.values(), strict=True):
            _draw_states(axes, lines, stretch, inside, 1.2 if column else 0.6)
        charts[-1, column].set(
            xlabel="time (s)",
            xlim=(stretch.first * TICK, (stretch.last + 0.02 * (stretch.last - stretch.first + 1)) * TICK),
        )
    for row, label in zip(charts, series, strict=True):
        row[0].set_ylabel(label)
        row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=1, labelspacing=0.2)
    figure.align_ylabels(charts[:, 0])
    return png(figure, dpi=100)


def _shown(flight: Flight) -> np.ndarray:
    """The (T + 1, columns) states, with NaN while the drone waits to respawn. The crash itself is kept."""
    return np.where((flight.flying | np.r_[True, flight.flying[:-1]])[:, None], flight.states, np.nan)


def _series(flight: Flight, settings: Settings) -> dict[str, dict[str, np.ndarray]]:
    """For each chart's label, the (T + 1,) values of its lines by name."""
    drone, vehicle = settings.drone, vehicle_of(settings.drone)
    columns = list(zip(vehicle.state_names, _shown(flight).T, strict=True))
    angles = dict(columns[len(vehicle.axes) : vehicle.velocity.start])
    if "qw" in angles:
        quaternions = np.column_stack([angles[f"q{part}"] for part in "xyzw"])
        known, euler = np.isfinite(quaternions).all(1), np.full((len(quaternions), 3), np.nan)
        if known.any():
            euler[known] = Rotation.from_quat(quaternions[known]).as_euler("xyz")
        angles = dict(zip(("roll", "pitch", "yaw"), euler.T, strict=True))
    thrusts = flight.thrusts.reshape(-1, drone.rotors).clip(drone.thrust_min, drone.thrust_max)
    thrusts = np.r_[np.where(flight.flying[:-1, None], thrusts, np.nan), np.full((1, drone.rotors), np.nan)]
    return {
        "position\n(m)": dict(columns[: len(vehicle.axes)]),
        "velocity\n(m/s)": dict(columns[vehicle.velocity]),
        "attitude\n(degrees)": {name: np.degrees(values) for name, values in angles.items()},
        "rate\n(rad/s)": dict(columns[vehicle.rates]),
        "thrust\n(N)": dict(zip(vehicle.rotor_names, thrusts.T, strict=True)),
    }


def _draw_states(
    axes: Axes, lines: Mapping[str, np.ndarray], stretch: Stretch, crashes: Mapping[int, Crash], width: float
) -> None:
    times = np.arange(stretch.first, stretch.last + 1) * TICK
    for (name, values), colour in zip(lines.items(), LINE_COLOURS, strict=False):
        axes.plot(times, values[stretch.span], color=colour, linewidth=width, label=name.replace("_", " "))
    moments = [crash["time"] for crash in crashes.values()]
    axes.vlines(moments, 0, 1, transform=axes.get_xaxis_transform(), color=CRASH_COLOUR, linewidth=0.8, linestyle=":")
    axes.locator_params(axis="y", nbins=3)


def _flat(points: Sequence[Point], plane: Sequence[str]) -> np.ndarray:
    """(P, 2): where points of a scene lie in a plane such as x and z."""
    return np.array([xyz(point) for point in points]).reshape(-1, 3)[:, ["xyz".index(name) for name in plane]]


def _targets(
    flight: Flight, names: Sequence[str], scenes: Mapping[int, Sequence[Shape]]
) -> dict[int, tuple[Point, float]]:
    """By tick, the centre and radius of what the drone was after: the nearest of the most opaque balloons, or dots."""
    targets = {}
    for tick, shapes in scenes.items():
        boldness = [((s.kind == "balloons", s.colour[-1]), s) for s in shapes if s.kind in ROUND and s.points]
        boldest = max((key for key, _ in boldness), default=None)
        if circles := [(tuple(point), s.size) for key, s in boldness if key == boldest for point in s.points]:
            offsets = _flat([point for point, _ in circles], names) - flight.states[tick, : len(names)]
            targets[tick] = circles[np.linalg.norm(offsets, axis=1).argmin()]
    return targets


def _draw_scene(axes: Axes, plane: Sequence[str], targets: set[tuple[Point, float]], shapes: Sequence[Shape]) -> None:
    """A ring for each of the `targets`, and the `shapes` of one tick."""
    rings = [Circle(_flat([centre], plane)[0], radius) for centre, radius in targets]
    faint = 0.3 if len(rings) > 20 else 0.8
    axes.add_collection(PatchCollection(rings, facecolor="none", edgecolor=SCENE_COLOUR, linewidth=0.7, alpha=faint))
    for shape in shapes:
        *tint, opacity = shape.colour
        red, green, blue = (0.75 * part for part in tint) if sum(tint) > 1.8 else tint  # made for a dark window
        points = _flat(shape.points, plane)
        if shape.kind in ROUND:
            discs = [Circle(point, shape.size) for point in points]
            axes.add_collection(PatchCollection(discs, facecolor=(red, green, blue, opacity / 2), edgecolor="none"))
        else:
            lines = [points] if shape.kind == "path" else list(points[: len(points) // 2 * 2].reshape(-1, 2, 2))
            width = min(max(10 * shape.size, 0.8), 4)
            axes.add_collection(LineCollection(lines, colors=[(red, green, blue, opacity)], linewidths=width))


def _draw_path(
    axes: Axes,
    plane: Sequence[str],
    flight: Flight,
    settings: Settings,
    stretch: Stretch,
    crashes: Mapping[int, Crash],
    targets: set[tuple[Point, float]],
    *,
    whole: bool,
) -> None:
    """The path, the walls and the crashes, in a square that holds the path and its `targets`."""
    vehicle = vehicle_of(settings.drone)
    points = _shown(flight)[stretch.span, [vehicle.axes.index(name) for name in plane]]
    edges = _flat(vehicle.field_edges(settings.arena), plane)
    corner, size = edges.min(0), np.ptp(edges, axis=0)
    axes.set_facecolor("0.88")
    axes.add_patch(Rectangle(corner, *size, facecolor="white", edgecolor="0.2", linewidth=1.5, zorder=0))
    axes.plot(*points.T, color=PATH_COLOUR, linewidth=0.6 if len(points) > ticks(20) else 1.3)
    if not whole:
        axes.plot(*points[-stretch.first % ticks(0.5) :: ticks(0.5)].T, ".", color=PATH_COLOUR, markersize=5)
    axes.plot(*points[0], "ko", markerfacecolor="white")
    places = np.array([[crash[name] for name in plane] for crash in crashes.values()]).reshape(-1, 2)
    axes.plot(*places.T, "x", color=CRASH_COLOUR, markersize=8, markeredgewidth=2)
    reach = [_flat([centre], plane) + side * radius for centre, radius in targets for side in (-1, 1)]
    held = np.concatenate([points[np.isfinite(points[:, 0])], places, *reach])
    if not len(held) or (whole and 3 * np.ptp(held, axis=0).max() > size.max()):
        held = np.concatenate([held, edges])
    (x, up), half = (held.max(0) + held.min(0)) / 2, 0.55 * np.ptp(held, axis=0).max() + 0.5
    labelled: list[np.ndarray] = []
    for number, place in zip(list(crashes)[:MOST_NUMBERED], places, strict=False):
        if all(np.linalg.norm(place - other) > half / 7 for other in labelled):  # a number would hide another
            inward = 13 * ((x, up) - place) / (np.linalg.norm((x, up) - place) or 1)
            style: dict[str, Any] = {"color": CRASH_COLOUR, "ha": "center", "va": "center", "weight": "bold"}
            axes.annotate(str(number), tuple(place), tuple(inward), textcoords="offset points", **style)
            labelled.append(place)
    axes.set(xlim=(x - half, x + half), ylim=(up - half, up + half), aspect="equal", xlabel="x (m)")
    axes.set_ylabel(f"{plane[1]} (m)" if whole else "")
    axes.locator_params(nbins=5)
