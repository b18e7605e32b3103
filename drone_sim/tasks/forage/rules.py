"""Foraging: collect the yellow balloons and avoid the blue, seeing only by seven rays."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from drone_sim.errors import InputError
from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import Course, Settings
from drone_sim.settings.section import Section, Whole
from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel
from drone_sim.support.rng import signed
from drone_sim.task import STANDING_FIELDS, Sensor, Task, judge_walls
from drone_sim.tasks.forage.rays import to_disc, to_wall
from drone_sim.tasks.forage.stuck import KINDS, STUCK_FIELDS, count_stuck
from drone_sim.vehicles.planar.state import VX, VZ, X, Z

PERIOD = 6  # ticks for one decision
RAY_DEGREES = (-70, -45, -20, 0, 20, 45, 70)  # from the heading; positive is to its left
RAY_ANGLES = np.radians(RAY_DEGREES)
REACH = 15.0  # m; of a ray
RANGE, CODE = range(2)  # columns of a scan, which has a row for each ray
BALLOON_X, BALLOON_Z = range(2)  # m; columns of an episode's balloons
NOTHING, YELLOW, BLUE, WALL = range(4)  # what a ray hit, as its `intensities` entry codes it
TINTS = {NOTHING: (0.6, 0.65, 0.75), YELLOW: (1.0, 0.83, 0.2), BLUE: (0.25, 0.5, 1.0), WALL: (0.9, 0.9, 0.95)}


class ForageRules(Section):
    balloons: Whole = Field(ge=1, le=1000, description="of each colour")
    radius: float = Field(gt=0, description="m; a balloon is taken when the drone's centre is inside it")
    spread: float = Field(gt=0, description="m; balloons lie this near the spawn on each axis")
    clearance: float = Field(ge=0, description="m; a balloon appears farther than this from the drone")


class Forage(Task):
    """The heading is the sensor's aim: an angle from +x toward +z."""

    Rules = ForageRules
    record = np.dtype(
        [
            *STANDING_FIELDS,
            *STUCK_FIELDS,
            ("draws", int),  # random numbers used so far to place balloons
            ("blues", int),  # blue balloons taken
            ("radius", float),  # m; as in `ForageRules`
            ("spread", float),  # m; as in `ForageRules`
            ("clearance", float),  # m; as in `ForageRules`
            ("eye_x", float),  # m; where the latest scan was taken from
            ("eye_z", float),  # m
        ]
    )
    sensors: ClassVar = {"scan": Sensor("scan", PERIOD, RAY_DEGREES, REACH)}
    aimed = True
    default_controller = "dqn"
    default_duration = 30.0

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        super().__init__(settings, seeds, courses)
        for name in ("radius", "spread", "clearance"):
            self.standings[name] = getattr(self.rules, name)
        self.balloons = np.zeros((len(seeds), 2 * self.rules.balloons, 2))  # the yellow ones first
        self.scans = np.zeros((len(seeds), len(RAY_DEGREES), 2), np.float32)

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        _judge_all(self.standings, self.balloons, self.scans, states, aims, tick)

    def sense(self) -> dict[str, np.ndarray]:
        return {"scan": self.scans.copy()}

    def metrics(self, episode: int) -> dict[str, float]:
        return {name: int(self.standings[name][episode]) for name in ("blues", *KINDS)}

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        standing, count = self.standings[episode], self.rules.balloons
        places = tuple(map(tuple, self.balloons[episode].tolist()))
        x, z, aim = (float(standing[name]) for name in ("eye_x", "eye_z", "last_aim"))
        ends: dict[int, list[tuple[float, float]]] = {code: [] for code in TINTS}
        for angle, (length, code) in zip(RAY_ANGLES + aim, self.scans[episode].tolist(), strict=True):
            length = min(length, REACH)
            ends[int(code)].append((x + length * math.cos(angle), z + length * math.sin(angle)))
        shapes = [
            Shape(name, "balloons", points, self.rules.radius, (*TINTS[code], 0.9))
            for name, code, points in (("yellow", YELLOW, places[:count]), ("blue", BLUE, places[count:]))
        ]
        for code, name in enumerate(("nothing", "yellow", "blue", "wall")):
            rays = tuple(point for end in ends[code] for point in ((x, z), end))
            opacity = 0.8 if code in (YELLOW, BLUE) else 0.3
            shapes.append(Shape(f"rays_{name}", "lines", rays, 0.05, (*TINTS[code], opacity)))
        hits = tuple(end for code in (YELLOW, BLUE, WALL) for end in ends[code])
        return [*shapes, Shape("hits", "dots", hits, 0.14, colour)]

    @classmethod
    def start_aims(cls, seeds: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.array([start_heading(int(seed)) for seed in seeds])

    @classmethod
    def check(cls, settings: Settings) -> None:
        spread, arena = settings.rules["spread"], settings.arena
        if not settings.rules["clearance"] < spread <= min(arena.half_width, arena.height / 2):
            raise InputError(
                f"{settings.options.config}: forage.spread must be above forage.clearance, and within the field"
            )


@kernel
def start_heading(seed: int) -> float:
    """An episode's first heading: radians, uniform within ±π."""
    return math.pi * signed(seed, streams.HEADING, 0)


@kernel
def _place_balloon(standing: Record, balloon: np.ndarray, x: float, z: float) -> None:
    """Move `balloon` to a random place that is clear of the drone at (x, z)."""
    while True:
        balloon[BALLOON_X] = standing.spread * signed(standing.seed, streams.BALLOONS, standing.draws)
        above_spawn = standing.spread * signed(standing.seed, streams.BALLOONS, standing.draws + 1)
        balloon[BALLOON_Z] = above_spawn + standing.height / 2
        standing.draws += 2
        if (balloon[BALLOON_X] - x) ** 2 + (balloon[BALLOON_Z] - z) ** 2 > standing.clearance**2:
            return


@kernel
def _cast_rays(standing: Record, balloons: np.ndarray, scan: np.ndarray, x: float, z: float, heading: float) -> None:
    """Fill the (7, 2) `scan` with each ray's range and code."""
    for ray in range(len(RAY_ANGLES)):
        dx, dz = math.cos(heading + RAY_ANGLES[ray]), math.sin(heading + RAY_ANGLES[ray])
        nearest, code = to_wall(x, z, dx, dz, standing.half_width, standing.height), WALL
        for k in range(len(balloons)):
            length = to_disc(balloons[k, BALLOON_X] - x, balloons[k, BALLOON_Z] - z, dx, dz, standing.radius)
            if length < nearest:
                nearest, code = length, YELLOW if 2 * k < len(balloons) else BLUE
        scan[ray, RANGE], scan[ray, CODE] = (nearest, code) if nearest <= REACH else (np.inf, NOTHING)


@kernel
def judge_forager(
    standing: Record, balloons: np.ndarray, scan: np.ndarray, state: np.ndarray, aim: float, tick: int
) -> None:
    """One tick of the rules for one episode. Tick 0 lays the balloons out.

    `balloons` is (B, 2) with the yellow half first, `state` is the drone's true (6,) state, and `aim` is its heading
    in radians. The (7, 2) `scan` is overwritten on each decision's tick.
    """
    x, z = state[X], state[Z]
    if tick == 0:
        for k in range(len(balloons)):
            _place_balloon(standing, balloons[k], x, z)
    elif judge_walls(standing, x, z):
        for k in range(len(balloons)):
            if (balloons[k, BALLOON_X] - x) ** 2 + (balloons[k, BALLOON_Z] - z) ** 2 < standing.radius**2:
                blue = 2 * k >= len(balloons)
                standing.score, standing.blues = standing.score + 1 - 2 * blue, standing.blues + blue
                _place_balloon(standing, balloons[k], x, z)
    if tick % PERIOD == 0:
        standing.eye_x, standing.eye_z = x, z
        _cast_rays(standing, balloons, scan, x, z, aim)
        count_stuck(standing, x, z, state[VX], state[VZ], aim)


@kernel
def _judge_all(
    standings: np.ndarray,
    balloons: np.ndarray,
    scans: np.ndarray,
    states: np.ndarray,
    aims: np.ndarray,
    tick: int,
) -> None:
    for i in range(len(standings)):
        judge_forager(standings[i], balloons[i], scans[i], states[i], aims[i], tick)
