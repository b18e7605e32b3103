"""What there is to draw, in words that belong to no task. Tasks, nodes and bags give these to the views."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from drone_sim.vehicles.planar.state import pitch_of

Colour = tuple[float, float, float, float]  # red, green, blue and opacity, from 0 to 1
Point = tuple[float, ...]  # x, y and z in metres, or x and z alone where y is 0

_PALETTE = [
    "4cc9f0",
    "ff7b54",
    "80ed99",
    "f9c74f",
    "c77dff",
    "ff70a6",
    "2ec4b6",
    "e9ecef",
    "b5e48c",
    "f4a261",
    "7b9acc",
    "d4a5a5",
]


def xyz(point: Point) -> tuple[float, float, float]:
    x, *y, z = map(float, point)
    return x, y[0] if y else 0.0, z


def racer_colour(index: int, opacity: float = 1.0) -> Colour:
    red, green, blue = bytes.fromhex(_PALETTE[index % len(_PALETTE)])
    return red / 255, green / 255, blue / 255, opacity


@dataclass(frozen=True)
class Shape:
    """`balloons` and `dots` have a radius of `size` at each point. A `path` joins its points, and
    `lines` joins them in pairs, `size` metres wide. A shape with no points draws nothing."""

    name: str  # the same from tick to tick, and unique within one racer's scene
    kind: Literal["balloons", "dots", "path", "lines"]
    points: tuple[Point, ...]
    size: float
    colour: Colour


@dataclass(frozen=True)
class RacerFrame:
    name: str
    position: Point  # the true x, y and z
    attitude: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)  # a quaternion: x, y, z, w
    speed: float = 0.0  # m/s
    thrust: tuple[float, ...] = ()  # N for each rotor; empty until any is known
    score: int = 0
    crashes: int = 0
    respawn_in: float = 0.0  # seconds; above zero while the drone is out
    shapes: tuple[Shape, ...] = ()
    note: str = ""  # such as "assisted" or "silent"
    image: np.ndarray | None = None  # (H, W, 3) bytes from its camera

    @property
    def pose(self) -> tuple[float, float, float]:
        """A planar drone's x, z and pitch."""
        (x, _, z), (_, qy, _, qw) = self.position, self.attitude
        return x, z, pitch_of(qy, qw)

    @property
    def heading(self) -> float:
        """A quadrotor's turn about the vertical in rad, anticlockwise from +x. It is the yaw when the drone is level,
        and unlike the yaw it does not jump as the nose passes straight up or down."""
        _, _, qz, qw = self.attitude
        return math.remainder(2 * math.atan2(qz, qw), math.tau)

    @property
    def target(self) -> tuple[tuple[float, float, float], float] | None:
        """The centre and radius of its next balloon, which is the first of the most opaque, if it has any."""
        balloons = [shape for shape in self.shapes if shape.kind == "balloons" and shape.points]
        boldest = max(balloons, key=lambda shape: shape.colour[-1], default=None)
        return (xyz(boldest.points[0]), boldest.size) if boldest else None

    def offset_to(self, point: Point) -> tuple[float, float, float]:
        """How many metres a point lies ahead of its heading, to its left, and above it."""
        x, y, z = (there - here for there, here in zip(xyz(point), xyz(self.position), strict=True))
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return cos * x + sin * y, cos * y - sin * x, z

    def remarks(self) -> str:
        doing = f"back in {self.respawn_in:.1f} s" if self.respawn_in else f"{self.speed:.0f} m/s"
        crashes = f"{self.crashes} crash{'es' if self.crashes > 1 else ''}" if self.crashes else ""
        return " · ".join(filter(None, [self.note, crashes, doing]))


@dataclass(frozen=True)
class Frame:
    time: float  # simulated seconds since the episode began
    racers: list[RacerFrame] = field(default_factory=list)
    banner: str = ""  # such as "paused" or a countdown

    def ranking(self) -> list[tuple[int, RacerFrame]]:
        """Each racer with its number, the leader first."""
        return sorted(enumerate(self.racers), key=lambda entry: (-entry[1].score, entry[1].crashes))
