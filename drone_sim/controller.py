"""What a controller is, and all that it is told. Every array has a leading axis of drones."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from drone_sim.settings.schema import Arena, Conditions, Drone
from drone_sim.settings.section import Section
from drone_sim.vehicles.planar import state as planar
from drone_sim.vehicles.quadrotor import state as quadrotor


@dataclass(frozen=True)
class Briefing:
    """What a controller knows before the start: the published rules, but no seed and nothing drawn from one."""

    count: int  # drones in the batch, which is 1 unless the controller is `batched`
    task: str
    rules: dict[str, Any]
    drone: Drone
    arena: Arena
    conditions: Conditions  # ranges, delays and noise levels, not this episode's wind or mass
    aimed: bool = False  # whether the task has a sensor to aim; observations then have its `aim`
    course: Any = None  # the course's layout, in a task that reveals it
    policy: Path | None = None  # a policy file that the user named in place of the shipped one
    vehicle: str = "planar"  # or quadrotor, or crazyflie


def _column(index: int) -> Any:
    return property(lambda self: self.state[:, index])


@dataclass
class Observation:
    """One tick. The columns of `state` and the task's sensors are attributes too: `.x`, `.waypoints`."""

    tick: int
    state: np.ndarray  # (N, columns) as measured
    flying: np.ndarray  # (N,) False while a drone waits to respawn, when its command is ignored
    sensed: dict[str, np.ndarray] = field(default_factory=dict)

    names: ClassVar[tuple[str, ...]] = planar.STATE_NAMES
    x, z, pitch, vx, vz, pitch_rate = map(_column, range(len(planar.STATE_NAMES)))

    @staticmethod
    def angles(state: Any) -> tuple[Any, ...]:
        """The angles among `names` that are no columns, from a state's columns."""
        return ()

    def __post_init__(self) -> None:
        self.__dict__ = self.sensed | self.__dict__  # far quicker to read than through `__getattr__`

    def __getattr__(self, name: str) -> np.ndarray:
        has = ", ".join([*self.names, *self.__dict__.get("sensed", ())])
        raise AttributeError(f"no {name!r} in this observation; it has {has}")


def _angle(index: int) -> Any:
    return property(lambda self: self.angles(self.state.T)[index])


class QuadrotorObservation(Observation):
    """It also offers the attitude as ZYX angles, in rad."""

    names = (*quadrotor.STATE_NAMES, "roll", "pitch", "yaw")
    x, y, z, qx, qy, qz, qw = map(_column, range(quadrotor.VX))
    vx, vy, vz, roll_rate, pitch_rate, yaw_rate = map(_column, range(quadrotor.VX, len(quadrotor.STATE_NAMES)))
    roll, pitch, yaw = map(_angle, range(3))

    @staticmethod
    def angles(state: Any) -> tuple[Any, ...]:
        return quadrotor.roll_pitch_yaw(*state[quadrotor.QX : quadrotor.QW + 1])


OBSERVATIONS = {"planar": Observation, "quadrotor": QuadrotorObservation}  # by the vehicle's name


class Controller:
    """Subclass this and write `act`. A new instance flies each episode, unless the class says `batched = True`."""

    Parameters: ClassVar[type[Section]] = Section  # set by config files, and in flight as ROS parameters
    tasks: ClassVar[tuple[str, ...] | None] = None  # the tasks that it can fly; None is any
    vehicles: ClassVar[tuple[str, ...] | None] = None  # "planar", "quadrotor" (the crazyflie too), or None for any
    batched: ClassVar[bool] = False  # whether one instance can fly many episodes at once; it is not inherited

    def __init__(self, briefing: Briefing, parameters: Any) -> None:
        self.briefing = briefing
        self.parameters = parameters

    def reset(self, which: np.ndarray) -> None:
        """Forget the past of the drones in the (N,) mask. Called before their first tick and on each respawn."""

    def act(self, observation: Observation) -> Any:
        """Each rotor's thrust in newtons, as a tuple such as `(left, right)` or as an (N, rotors) array.

        Where the task has a sensor to aim, one more column gives its heading.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act(self, observation)")

    def retune(self, parameters: Any) -> None:
        """Take new `Parameters` in flight."""
        self.parameters = parameters


class KeyboardController(Controller):
    """A controller that a person flies. Its node reads the terminal and the viewer's window for it."""

    assisted = False  # set once anything but the person's own thrusts has flown the drone

    def press(self, key: str, *, releases_known: bool) -> None:
        """`key` is one of `topics.WINDOW_KEYS`, such as up. Unless `releases_known`, no `release` will follow."""

    def release(self, key: str) -> None:
        pass

    def help(self, *, releases_known: bool) -> list[str]:
        """Lines for the person: which mode is on, then what the keys do."""
        return []


class Velocity(NamedTuple):
    """An order to move."""

    linear: tuple[float, float, float]  # m/s forward, left and up, in the world turned by the drone's yaw
    yaw_rate: float  # rad/s
    in_world: bool = False  # whether `linear` is along the world's own axes instead


class Goal(NamedTuple):
    """An order to go somewhere and stay. A height or a heading of NaN keeps the present one."""

    position: tuple[float, float, float]  # m
    heading: float  # rad


class OffboardController(Controller):
    """A controller that other nodes command. Its node reads `cmd_vel` and `goal_pose` for it."""

    def order(self, order: Velocity | Goal) -> None:
        """Fly this from the next `act` on, in place of any earlier order."""
