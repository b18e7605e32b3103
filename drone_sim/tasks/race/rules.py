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
from drone_sim.support.jit import light_kernel
from drone_sim.support.rng import signed
from drone_sim.task import STANDING_FIELDS, Sensor, Task, judge_walls
from drone_sim.tasks.race.course import reaches_all, read_waypoints
from drone_sim.vehicles.planar.state import X, Z

DRAWN_AHEAD = 5  # waypoints that the viewer shows


class RaceRules(Section):
    capture_radius: float = Field(gt=0, description="m; a drone closer than this pops the balloon")
    spread: float = Field(gt=0, description="m; random waypoints lie this near the spawn on each axis")


class Routes(NamedTuple):
    """N races, as kernels take them."""

    standings: np.ndarray  # (N,) of `Race.record`
    courses: np.ndarray  # (W, 2) m; the waypoints of every course, one after another
    ahead: np.ndarray  # (N, preview, 2) m; each race's current waypoint and those after it


class Race(Task):
    Rules = RaceRules
    record = np.dtype(
        [
            *STANDING_FIELDS,
            ("capture_radius", float),  # m
            ("spread_x", float),  # m; seeded waypoints lie this near the spawn
            ("spread_z", float),
            ("first", int),  # the row of `Routes.courses` at which this episode's course starts
            ("length", int),  # how many waypoints that course has; 0 if the seed draws them
        ]
    )
    sensors: ClassVar = {"waypoints": Sensor("path")}
    unit = "balloon"
    default_controller = "sac"
    default_duration = 100.0

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        super().__init__(settings, seeds, courses)
        standings = self.standings
        standings["capture_radius"] = self.rules.capture_radius
        standings["spread_x"] = standings["spread_z"] = self.rules.spread
        # Every distinct course lies in one array, and each episode knows its own stretch.
        points: list[Sequence[float]] = []
        starts: dict[int, int] = {}
        for standing, course in zip(standings, courses, strict=False):
            if id(course) not in starts:
                starts[id(course)] = len(points)
                points += course.layout
            standing["first"], standing["length"] = starts[id(course)], len(course.layout)
        self.ahead = np.zeros((len(seeds), settings.options.preview, 2))
        self.routes = Routes(standings, np.array(points, float).reshape(-1, 2), self.ahead)
        _look_ahead_all(self.routes)

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        _judge_all(*self.routes, states, tick)

    def sense(self) -> dict[str, np.ndarray]:
        return {"waypoints": self.ahead.copy()}

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        points = tuple((x, z) for x, z in self.ahead[episode, :DRAWN_AHEAD].tolist())
        radius, tint = self.rules.capture_radius, colour[:3]
        return [
            Shape("route", "path", points if len(points) > 1 else (), 0.04, (*tint, 0.25)),
            Shape("coming", "balloons", points[1:], radius / 3, (*tint, 0.4)),
            Shape("current", "balloons", points[:1], radius, (*tint, 0.85)),
        ]

    @classmethod
    def read_course(cls, name: str, arena: Arena) -> list[tuple[float, float]]:
        return read_waypoints(name, arena)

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
            if (spot := reaches_all(course.layout, radius)) is not None:
                raise InputError(
                    f"{course.name}: a course must make the drone move, but hovering at [{spot[0]:.3g}, {spot[1]:.3g}] "
                    f"pops every balloon; spread the waypoints out, or lower race.capture_radius from {radius:g} m"
                )
        if not settings.courses and math.hypot(spread, spread) <= radius:
            raise InputError(
                f"{settings.options.config}: a course must make the drone move, but with race.spread {spread:g} m "
                f"and race.capture_radius {radius:g} m, hovering at the spawn pops every balloon"
            )


@light_kernel
def look_ahead(routes: Routes, i: int) -> None:
    """Fill race i's `ahead` for its present score."""
    standing, courses, ahead = routes.standings[i], routes.courses, routes.ahead
    for k in range(ahead.shape[1]):
        number = standing.score + k
        if standing.length > 0:
            row = standing.first + number % standing.length
            ahead[i, k, X], ahead[i, k, Z] = courses[row, X], courses[row, Z]
        else:
            across = signed(standing.seed, streams.WAYPOINTS, 2 * number)
            up = signed(standing.seed, streams.WAYPOINTS, 2 * number + 1)
            ahead[i, k, X] = standing.spread_x * across
            ahead[i, k, Z] = standing.height / 2 + standing.spread_z * up


@light_kernel
def judge_racer(routes: Routes, i: int, state: np.ndarray, tick: int) -> None:
    """One tick of the rules for race `i`, whose drone has the true (6,) state. Tick 0 was not flown to."""
    standing, x, z = routes.standings[i], state[X], state[Z]
    if tick == 0 or not judge_walls(standing, x, z):
        return
    if (x - routes.ahead[i, 0, X]) ** 2 + (z - routes.ahead[i, 0, Z]) ** 2 < standing.capture_radius**2:
        standing.score += 1
        look_ahead(routes, i)


@light_kernel
def _look_ahead_all(routes: Routes) -> None:
    for i in range(len(routes.standings)):
        look_ahead(routes, i)


@light_kernel
def _judge_all(standings: np.ndarray, courses: np.ndarray, ahead: np.ndarray, states: np.ndarray, tick: int) -> None:
    routes = Routes(standings, courses, ahead)  # plain arrays pass from Python several times as fast
    for i in range(len(standings)):
        judge_racer(routes, i, states[i], tick)
