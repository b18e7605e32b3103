"""Tracking: keep a car centred in a downward camera's image, and at the right size."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from drone_sim.errors import InputError
from drone_sim.scene import Colour, Point, Shape
from drone_sim.settings.schema import Course, Settings
from drone_sim.settings.section import Section, Whole
from drone_sim.support.jit import Record, kernel
from drone_sim.task import STANDING_FIELDS, Sensor, Task, judge_walls
from drone_sim.tasks.track.camera import (
    DECK,
    LOOK_FIELDS,
    PERIOD,
    PIXELS,
    PRESENCE,
    RED,
    SCALE,
    SIGHTING_SIZE,
    STANDARD_RANGE,
    WHITE,
    U,
    V,
    choose_look,
    project,
    render,
)
from drone_sim.tasks.track.road import (
    CAR,
    CLEARING,
    MAX_BRIDGES,
    MAX_LOOK_ALIKES,
    ROAD_FIELDS,
    TARGET,
    VERGE,
    drive,
    lay_out,
    visible_share,
)
from drone_sim.tasks.track.textures import tiles
from drone_sim.units import TICK_RATE
from drone_sim.vehicles.planar.state import PITCH, X, Z

LOWEST, HIGHEST = 3.0, 8.0  # m; the band that the drone must stay in
LOST_AFTER = TICK_RATE  # ticks out of view that end the run


class TrackRules(Section):
    top_speed: float = Field(ge=0, le=30, description="m/s; cars pick speeds within ± this")
    acceleration: float = Field(ge=0.1, le=100, description="m/s² with which they change speed")
    size_spread: float = Field(ge=0, le=0.5, description="a car's length is 1 m ± this share")
    look_alikes: Whole = Field(ge=0, le=MAX_LOOK_ALIKES, description="similar cars on the road")
    bridges: Whole = Field(ge=0, le=MAX_BRIDGES, description="bridges that hide what is under them")
    bridge_width: float = Field(ge=1, description="m of road that a bridge covers")
    textures: Literal["train", "test"] = Field(description="the usual ground patterns, or those set aside")


class Track(Task):
    Rules = TrackRules
    record = np.dtype(
        [
            *STANDING_FIELDS,
            *ROAD_FIELDS,
            *LOOK_FIELDS,
            ("out_of_view", int),  # ticks in a row that the target has been outside the image
            ("centring_total", float),  # the sum of |u| over the ticks flown
            ("size_total", float),  # the sum of |scale - 1| over the ticks flown
            ("x", float),  # m; the camera's true pose, for drawing
            ("z", float),  # m
            ("pitch", float),  # rad
        ]
    )
    sensors: ClassVar = {"image": Sensor("image", period=PERIOD)}
    unit = "decision"
    default_controller = "tracker"
    default_duration = 50.0

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, courses: Sequence[Course]) -> None:
        super().__init__(settings, seeds, courses)
        for name, value in self.rules.model_dump(exclude={"textures"}).items():
            self.standings[name] = value
        self.tiles = tiles(self.rules.textures)
        self.cars = np.zeros((len(seeds), 1 + MAX_LOOK_ALIKES), CAR)
        self.images = np.zeros((len(seeds), PIXELS, PIXELS, 3), np.uint8)
        self._everyone = np.arange(len(seeds))
        self.begin(self._everyone, np.asarray(seeds))

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """Start new episodes at the indices `which`. Their images are stale until `render`."""
        standings = self.standings
        standings["seed"][which] = seeds
        for name in ("score", "crashes", "finished", "out_of_view", "centring_total", "size_total", "pitch"):
            standings[name][which] = 0
        standings["x"][which], standings["z"][which] = self.spawn(self.settings)
        _begin_all(which, standings, self.cars, len(self.tiles))

    def advance(self, states: np.ndarray) -> None:
        """Move the traffic on by one tick, and judge the (N, 6) states that the drones flew to."""
        _advance_all(self.standings, self.cars, states)

    def render(self, which: np.ndarray) -> None:
        """Redraw `images` for the episodes at the indices `which`."""
        _render_all(which, self.images, self.standings, self.cars, self.tiles)

    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        if tick > 0:
            self.advance(states)
        if tick % PERIOD == 0:
            self.render(self._everyone[self.standings["finished"] == 0])

    def sense(self) -> dict[str, np.ndarray]:
        return {"image": self.images.copy()}

    def labels(self) -> np.ndarray:
        """(N, 4) true sightings, for training: the target's u, v and scale, and how clearly it shows, from 0 to 1."""
        return _label_all(self.standings, self.cars)

    def metrics(self, episode: int) -> dict[str, float]:
        """Means over the ticks flown. The drone cannot move across the road, so centring is along it."""
        standing = self.standings[episode]
        ticks = max(1, int(standing["tick"]))
        return {
            "held": float(not standing["finished"]),
            "centring_error": float(standing["centring_total"]) / ticks,
            "size_error": float(standing["size_total"]) / ticks,
        }

    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        standing, cars = self.standings[episode], self.cars[episode]
        x, z, pitch = (float(standing[name]) for name in ("x", "z", "pitch"))
        wall, bridge = self.settings.arena.half_width, self.rules.bridge_width

        def bars(*spans: tuple[float, float, float]) -> tuple[Point, ...]:
            """The ends of level lines, each given as (middle, length, height) in metres."""
            return tuple((float(at + side * size / 2), up) for at, size, up in spans for side in (-1, 1))

        view: list[Point] = []
        for angle in (-math.pi / 4 - pitch, math.pi / 4 - pitch):
            reach = z / max(math.cos(angle), 0.3)
            view += [(x, z), (x + reach * math.sin(angle), z - reach * math.cos(angle))]
        target, *others = ((car["x"], car["length"], 0.2) for car in cars[: 1 + standing["look_alikes"]])
        target_x, target_length, roof = target
        bridges = ((at, bridge, 0.7) for at in standing["bridge_x"][: standing["bridges"]])
        moving = [
            Shape("view", "lines", tuple(view), 0.04, (*colour[:3], 0.5)),
            Shape("look_alikes", "lines", bars(*others), 0.4, (*RED, 0.5)),
            Shape("target", "lines", bars(target), 0.4, (*RED, 1.0)),
            Shape("mark", "lines", bars((target_x, target_length / 3, roof)), 0.4, (*WHITE, 1.0)),
        ]
        return [
            Shape("band", "lines", bars((0, 2 * wall, LOWEST), (0, 2 * wall, HIGHEST)), 0.03, (*WHITE, 0.3)),
            # Hide a finished run's traffic, which would stand frozen among that of the racers still flying.
            *(replace(shape, points=()) if standing["finished"] else shape for shape in moving),
            Shape("bridges", "lines", bars(*bridges), 0.3, (*DECK, 1.0)),
        ]

    @classmethod
    def spawn(cls, settings: Settings) -> tuple[float, float]:
        return 0.0, STANDARD_RANGE

    @classmethod
    def check(cls, settings: Settings) -> None:
        arena, rules, file = settings.arena, settings.rules, settings.options.config
        needed = VERGE + CLEARING + (rules["bridge_width"] if rules["bridges"] else 0.0)
        if arena.half_width < needed:
            raise InputError(
                f"{file}: arena.half_width is {arena.half_width:g} m, "
                f"but the road{' and its bridges' * bool(rules['bridges'])} must have {needed:g} m"
            )
        if arena.height < HIGHEST:
            raise InputError(f"{file}: arena.height is {arena.height:g} m, but track flies up to {HIGHEST:g} m")


@kernel
def _begin_all(which: np.ndarray, standings: np.ndarray, cars: np.ndarray, tile_count: int) -> None:
    for i in which:
        lay_out(standings[i], cars[i])
        choose_look(standings[i], tile_count)


@kernel
def judge_tracker(standing: Record, cars: np.ndarray, state: np.ndarray) -> None:
    """Move one episode's traffic on by a tick, and judge the drone's true (6,) state. Does nothing once finished."""
    if standing.finished:
        return
    x, z, pitch = state[X], state[Z], state[PITCH]
    drive(standing, cars)
    standing.x, standing.z, standing.pitch = x, z, pitch
    u, v, scale = project(cars[TARGET], x, z, pitch)
    standing.score = (standing.tick + PERIOD - 1) // PERIOD
    standing.centring_total += abs(u)
    standing.size_total += abs(scale - 1.0)
    standing.out_of_view = standing.out_of_view + 1 if max(abs(u), abs(v)) > 1.0 else 0
    if not judge_walls(standing, x, z) or not LOWEST <= z <= HIGHEST or standing.out_of_view >= LOST_AFTER:
        standing.finished, standing.wait = 1, 0


@kernel
def _advance_all(standings: np.ndarray, cars: np.ndarray, states: np.ndarray) -> None:
    for i in range(len(standings)):
        judge_tracker(standings[i], cars[i], states[i])


@kernel
def _render_all(
    which: np.ndarray, images: np.ndarray, standings: np.ndarray, cars: np.ndarray, tiles: np.ndarray
) -> None:
    for i in which:
        standing = standings[i]
        render(images[i], standing, cars[i], tiles, standing.x, standing.z, standing.pitch)


@kernel
def _label_all(standings: np.ndarray, cars: np.ndarray) -> np.ndarray:
    labels = np.empty((len(standings), SIGHTING_SIZE), np.float32)
    for i in range(len(standings)):
        standing, target = standings[i], cars[i, TARGET]
        u, v, scale = project(target, standing.x, standing.z, standing.pitch)
        share_in_frame = 0.5 + (1.0 - max(abs(u), abs(v))) * STANDARD_RANGE / (scale + 1e-9)
        # With less than half of it showing, the target cannot be told from a look-alike.
        presence = (min(share_in_frame, visible_share(standing, target)) - 0.5) / 0.3
        labels[i, U], labels[i, V], labels[i, SCALE] = u, v, scale
        labels[i, PRESENCE] = min(max(presence, 0.0), 1.0)
    return labels
