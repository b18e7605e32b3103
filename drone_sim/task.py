"""What a task is: it owns the scene, judges each tick, and says what a controller may sense."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from drone_sim.errors import InputError
from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import Arena, Course, Settings
from drone_sim.settings.section import Section
from drone_sim.support.jit import Record, kernel, records
from drone_sim.units import ticks
from drone_sim.vehicles.vehicle import Vehicle, vehicle_of

STANDING_FIELDS = [
    ("seed", int),  # the episode's
    ("score", int),
    ("crashes", int),
    ("wait", int),  # ticks until a crashed drone respawns; 0 in flight
    ("finished", int),  # 1 once the task has ended the episode early
    ("respawn_ticks", int),  # how long a crashed drone waits
    ("half_width", float),  # m; the field spans ± this in x and y
    ("height", float),  # m; and 0 to this in z
]


@dataclass(frozen=True)
class Sensor:
    """How one entry of `Task.sense` travels over ROS, and every how many ticks it is new."""

    # For one drone, a path is (P, axes) points, a scan (R, 2) float32 of range and code, and an image (H, W, 3) bytes.
    kind: Literal["path", "scan", "image"]
    period: int = 1  # ticks
    angles: tuple[int, ...] = ()  # of a scan's rays, in degrees from the aim, in rising order
    reach: float = 0.0  # m; a ray that hits nothing within this has an infinite range


class Task(ABC):
    """A batch of episodes. `standings` holds a record for each, with the referee's count so far."""

    Rules: ClassVar[type[Section]] = Section  # its section of a config file
    record: ClassVar[np.dtype] = np.dtype(STANDING_FIELDS)  # a task may add fields of its own
    vehicles: ClassVar[tuple[str, ...]] = ("planar",)  # or "quadrotor" too, which the crazyflie is
    sensors: ClassVar[dict[str, Sensor]] = {}
    aimed: ClassVar[bool] = False  # whether controllers aim a sensor
    open_course: ClassVar[bool] = False  # whether controllers are told the whole course
    flown_as: ClassVar[str | None] = None  # another task with the same sensors, whose controllers may fly this one
    unit: ClassVar[str] = "point"  # what the score counts
    default_controller: ClassVar[str]
    default_duration: ClassVar[float]
    default_conditions: ClassVar[str] = "calm"
    default_course: ClassVar[str | None] = None  # what is flown without the `course` option, unless the seed draws it
    # Plots for the report, by heading. Each is "module:function", from {label: (flight, settings, course)} to a PNG.
    report_plots: ClassVar[dict[str, str]] = {}

    def __init__(
        self,
        settings: Settings,
        seeds: Sequence[int] | np.ndarray,
        courses: Sequence[Course],
        record: np.dtype | None = None,
    ) -> None:
        """`courses` has one course for each seed, or none. A `record` stands in for the class's."""
        self.settings, self.vehicle = settings, vehicle_of(settings.drone)
        self.rules: Any = self.Rules.model_validate(settings.rules)
        arena = settings.arena
        self.standings = records(
            len(seeds),
            self.record if record is None else record,
            seed=seeds,
            half_width=arena.half_width,
            height=arena.height,
            respawn_ticks=max(1, ticks(arena.respawn_wait)),
        )

    @abstractmethod
    def judge(self, tick: int, states: np.ndarray, aims: np.ndarray) -> None:
        """Update `standings` from the (N, columns) true states and (N,) aims of a tick, from tick 0 on.

        Setting `finished` ends an episode early. Its drone then lies still, and its standing must too.
        """

    @abstractmethod
    def sense(self) -> dict[str, np.ndarray]:
        """All that controllers may know beyond their odometry, as fresh arrays, one for each of `sensors`."""

    @abstractmethod
    def scene(self, episode: int, colour: Colour) -> list[Shape]:
        """What to draw for one episode, whose racer has the given colour."""

    def metrics(self, episode: int) -> dict[str, float]:
        """Figures for the results beyond score and crashes."""
        return {}

    @classmethod
    def duration(cls, rules: Any, courses: Sequence[Course]) -> float:
        """Seconds that an episode lasts, unless the user says otherwise."""
        return cls.default_duration

    @classmethod
    def spawn(cls, settings: Settings) -> tuple[float, ...]:
        """Where the drone starts and respawns, in metres, unless its course says otherwise."""
        return vehicle_of(settings.drone).centre(settings.arena)

    @classmethod
    def spawns(cls, settings: Settings, courses: Sequence[Course]) -> np.ndarray:
        """The spawn on each course, or with no course the one for every episode: (N, axes) or (1, axes)."""
        usual = cls.spawn(settings)
        return np.array([course.start or usual for course in courses] or [usual], float)

    @classmethod
    def start_aims(cls, seeds: Sequence[int] | np.ndarray) -> np.ndarray:
        """Where each episode's sensor points before its controller has aimed it."""
        return np.zeros(len(seeds))

    @classmethod
    def read_course(cls, name: str, arena: Arena) -> Any:
        """The `course` option as plain data that JSON can hold."""
        raise InputError(f"course: the task {cls.__name__.lower()} has no courses")

    @classmethod
    def load_course(cls, name: str, arena: Arena, vehicle: Vehicle) -> Course:
        """Override this in place of `read_course` if a course depends on the vehicle, or sets the start or a rule."""
        return Course(name=name, layout=cls.read_course(name, arena))

    @classmethod
    def fixed_conditions(cls, rules: Any) -> dict[str, Any]:
        """Conditions that this task sets under every preset."""
        return {}

    @classmethod  # noqa: B027
    def check(cls, settings: Settings) -> None:
        """Raise `InputError` for settings that are each valid but do not fit together."""

    @classmethod  # noqa: B027
    def check_challenge(cls, settings: Settings) -> None:
        """Raise `InputError` for settings under which a drone could go on scoring without moving."""


@kernel
def judge_flight(standing: Record, safe: bool) -> bool:
    """Count a crash unless the drone is `safe`, or a tick of the wait after one. True if it flew and did not crash."""
    if standing.wait > 0:
        standing.wait -= 1
        return False
    if not safe:
        standing.crashes += 1
        standing.wait = standing.respawn_ticks
    return safe


@kernel
def judge_walls(standing: Record, x: float, z: float) -> bool:
    """`judge_flight` for a planar drone at (x, z), in m, which crashes by leaving the field."""
    return judge_flight(standing, abs(x) <= standing.half_width and 0.0 <= z <= standing.height)
