"""The race: pop as many balloons as possible, in order."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from drone_sim.errors import InputError
from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import Arena, Course, Settings
from drone_sim.settings.section import Section
from drone_sim.support import streams
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.rng import signed
from drone_sim.task import STANDING_FIELDS, Sensor, Task, judge_flight
from drone_sim.tasks.race.course import reaches_all, read_course
from drone_sim.units import TICK
from drone_sim.vehicles.vehicle import Vehicle, vehicle_of

DRAWN_AHEAD = 5  # waypoints that the viewer shows


class RaceRules(Section):
    capture_radius: float = Field(gt=0, description="m; a drone closer than this pops the balloon")
    spread: float = Field(gt=0, description="m; random waypoints lie this near the spawn on each axis")


def safety_fields(axes: int) -> list[tuple]:
    """What `is_safe` reads from a standing, beyond the field's size."""
    return [
        ("crash_rate", float),  # rad/s, above which a turn is a crash
        ("rates", int),  # the column of a state at which its rates start
        ("last_position", float, axes),  # m
    ]


def _record(axes: int) -> np.dtype:
    return np.dtype(
        [
            *STANDING_FIELDS,
            ("capture_radius", float),  # m
            ("spread", float, axes),  # m; seeded waypoints lie this near the field's centre
            ("first", int),  # the row of `Routes.courses` at which this episode's course starts
            ("length", int),  # how many waypoints that course has; 0 if the seed draws them
            ("first_lap_end", int),  # the tick on which the first lap of a course ended
            ("last_lap_end", int),  # and the latest
            ("swept", int),  # 1 if a balloon is judged against the line from the last position
            *safety_fields(axes),
        ]
    )


class Routes(NamedTuple):
    """N races, as kernels take them."""

    standings: np.ndarray  # (N,) records
    courses: np.ndarray  # (W, axes) m; the waypoints of every course, one after another
    ahead: np.ndarray  # (N, preview, axes) m; each race's current waypoint and those after it


def lay_courses(standings: np.ndarray, courses: Sequence[Course], capture_radius: float, axes: int) -> np.ndarray:
    """The distinct courses end to end, as (W, axes) in m.

    Each standing gets its course's `first` row, `length` and `capture_radius`, which is this one if it sets none.
    """
    points: list[Sequence[float]] = []
    starts: dict[int, int] = {}
    for standing, course in zip(standings, courses, strict=False):
        if id(course) not in starts:
            starts[id(course)] = len(points)
            points += course.layout
        standing["first"], standing["length"] = starts[id(course)], len(course.layout)
        standing["capture_radius"] = course.rules.get("capture_radius", capture_radius)
    return np.array(points, float).reshape(-1, axes)


class Race(Task):
    Rules = RaceRules
    vehicles = ("planar", "quadrotor")
    sensors: ClassVar = {"waypoints": Sensor("path")}
    unit = "balloon"
    default_controller = "sac"
    default_duration = 100.0

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        axes = len(vehicle_of(settings.drone).axes)
        super().__init__(settings, seeds, courses, _record(axes))
        standings, vehicle = self.standings, self.vehicle
        standings["capture_radius"], standings["spread"] = self.rules.capture_radius, self.rules.spread
        standings["crash_rate"], standings["rates"] = vehicle.crash_rate, vehicle.rates.start
        standings["swept"] = vehicle.swept
        points = lay_courses(standings, courses, self.rules.capture_radius, axes)
        self.ahead = np.zeros((len(seeds), settings.options.preview, axes))
        self.routes = Routes(standings, points, self.ahead)
        _look_ahead_all(self.routes)

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        _judge_all(*self.routes, states, tick)

    def sense(self) -> dict[str, np.ndarray]:
        return {"waypoints": self.ahead.copy()}

    def metrics(self, episode: int) -> dict[str, float]:
        """On a course, the mean time of the flying laps, which are all but the first."""
        standing = self.standings[episode]
        laps = standing["score"] // standing["length"] - 1 if standing["length"] else 0
        return (
            {"lap_time": float((standing["last_lap_end"] - standing["first_lap_end"]) * TICK / laps)}
            if laps > 0
            else {}
        )

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        points = tuple(map(tuple, self.ahead[episode, :DRAWN_AHEAD].tolist()))
        radius, tint = float(self.standings["capture_radius"][episode]), colour[:3]
        return [
            Shape("route", "path", points if len(points) > 1 else (), 0.04, (*tint, 0.25)),
            Shape("coming", "balloons", points[1:], radius / 3, (*tint, 0.4)),
            Shape("current", "balloons", points[:1], radius, (*tint, 0.85)),
        ]

    @classmethod
    def load_course(cls, name: str, arena: Arena, vehicle: Vehicle) -> Course:
        return read_course(name, arena, vehicle)

    @classmethod
    def check(cls, settings: Settings) -> None:
        room = min(settings.arena.half_width, settings.arena.height / 2)
        if not settings.courses and settings.rules["spread"] > room:
            raise InputError(
                f"{settings.options.config}: race.spread is {settings.rules['spread']:g} m, "
                f"but the field reaches only {room:g} m from the spawn"
            )

    @classmethod
    def check_challenge(cls, settings: Settings) -> None:
        radius, spread = settings.rules["capture_radius"], settings.rules["spread"]
        for course in settings.courses:
            reach = course.rules.get("capture_radius", radius)
            if (spot := reaches_all(course.layout, reach)) is not None:
                place = ", ".join(f"{value:.3g}" for value in spot)
                raise InputError(
                    f"{course.name}: a course must make the drone move, but hovering at [{place}] "
                    f"pops every balloon; spread the waypoints out, or lower capture_radius from {reach:g} m"
                )
        if not settings.courses and math.hypot(*[spread] * len(vehicle_of(settings.drone).axes)) <= radius:
            raise InputError(
                f"{settings.options.config}: a course must make the drone move, but with race.spread {spread:g} m "
                f"and race.capture_radius {radius:g} m, hovering at the spawn pops every balloon"
            )


@light_kernel
def look_ahead(routes: Routes, i: int) -> None:
    """Fill race i's `ahead` for its present score."""
    standing, courses, ahead = routes.standings[i], routes.courses, routes.ahead
    axes = len(standing.spread)
    for k in range(ahead.shape[1]):
        number = standing.score + k
        if standing.length > 0:
            row = standing.first + number % standing.length
            for axis in range(axes):
                ahead[i, k, axis] = courses[row, axis]
        else:
            for axis in range(axes):
                ahead[i, k, axis] = standing.spread[axis] * signed(
                    standing.seed, streams.WAYPOINTS, axes * number + axis
                )
            ahead[i, k, axes - 1] += standing.height / 2


@light_kernel
def is_safe(standing: Record, state: np.ndarray) -> bool:
    """Whether a drone is inside the field, and not spinning out of control. The standing has the `safety_fields`."""
    up = len(standing.last_position) - 1
    safe = 0.0 <= state[up] <= standing.height
    for axis in range(up):
        safe &= abs(state[axis]) <= standing.half_width
    if standing.crash_rate < np.inf:
        squared = 0.0
        for column in range(standing.rates, len(state)):
            squared += state[column] ** 2
        safe &= squared <= standing.crash_rate**2
    return safe


@light_kernel
def _reaches(standing: Record, state: np.ndarray, balloon: np.ndarray) -> bool:
    """Whether the drone is within the capture radius, or, where that counts, has passed within it on this tick."""
    missed = along = moved = 0.0
    for axis in range(len(standing.spread)):
        offset, back = balloon[axis] - state[axis], standing.last_position[axis] - state[axis]
        missed, along, moved = missed + offset**2, along + offset * back, moved + back**2
    if standing.swept and along > 0.0:  # the nearest point of the line lies behind the drone
        missed -= along * along / moved if along < moved else 2.0 * along - moved
    return missed < standing.capture_radius**2


@light_kernel
def judge_racer(routes: Routes, i: int, state: np.ndarray, tick: int) -> None:
    """One tick of the rules for race `i`, given its drone's true state as a row. Tick 0 was not flown to."""
    standing = routes.standings[i]
    if tick > 0 and judge_flight(standing, is_safe(standing, state)) and _reaches(standing, state, routes.ahead[i, 0]):
        standing.score += 1
        look_ahead(routes, i)
        if standing.length > 0 and standing.score % standing.length == 0:
            standing.last_lap_end = tick
            if standing.score == standing.length:
                standing.first_lap_end = tick
    for axis in range(len(standing.spread)):
        standing.last_position[axis] = state[axis]


@light_kernel
def _look_ahead_all(routes: Routes) -> None:
    for i in range(len(routes.standings)):
        look_ahead(routes, i)


@light_kernel
def _judge_all(standings: np.ndarray, courses: np.ndarray, ahead: np.ndarray, states: np.ndarray, tick: int) -> None:
    routes = Routes(standings, courses, ahead)  # plain arrays pass from Python several times as fast
    for i in range(len(standings)):
        judge_racer(routes, i, states[i], tick)
