"""All that the platform knows of a vehicle, outside kernels. Inside them, it is `drone_sim.vehicles.kernels`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from drone_sim.errors import InputError, unknown
from drone_sim.scene import Point
from drone_sim.settings.schema import Arena, Conditions, Drone, QuadrotorDrone
from drone_sim.support.jit import records
from drone_sim.vehicles.planar import outline as planar_outline
from drone_sim.vehicles.planar import physics as planar_physics
from drone_sim.vehicles.planar import sensing as planar_sensing
from drone_sim.vehicles.planar import state as planar
from drone_sim.vehicles.quadrotor import outline as quadrotor_outline
from drone_sim.vehicles.quadrotor import physics as quadrotor_physics
from drone_sim.vehicles.quadrotor import sensing as quadrotor_sensing
from drone_sim.vehicles.quadrotor import state as quadrotor


@dataclass(frozen=True, eq=False)
class Vehicle:
    """A kind of drone. A state is its position, its attitude, its velocity and its rates, in that order."""

    name: str
    Drone: type[Drone]  # its section of a config file
    axes: tuple[str, ...]  # of a point, with the height last
    turns: tuple[str, ...]  # the axes that it can turn about
    state_names: tuple[str, ...]
    rotor_names: tuple[str, ...]
    torque_signs: tuple[tuple[int, ...], ...]  # of each rotor's torque, about each of `turns`
    model_fields: Sequence[tuple]  # of a record that its kernels take as a model
    drags: tuple[str, ...]  # the conditions that are fields of its models too
    crash_rate: float  # rad/s, above which a race counts a crash
    swept: bool  # whether it is so quick that a race judges the line between two ticks' positions
    decode: Callable[[Any], Any]  # from the numbers of an Odometry message to a state
    outline: Callable[[Sequence[float]], tuple[Point, ...]]  # from a state to pairs of points, for RViz
    column_noises: Callable[..., np.ndarray]  # from the noise of position, angle, velocity and rate to each column's

    @property
    def velocity(self) -> slice:
        """The columns of a state that hold its velocity, in the world's frame."""
        return slice(self.rates.start - len(self.axes), self.rates.start)

    @property
    def rates(self) -> slice:
        """The columns that hold its rates."""
        return slice(len(self.state_names) - len(self.turns), len(self.state_names))

    @property
    def rotor_joints(self) -> tuple[str, ...]:
        """The rotors' names in a JointState message."""
        return tuple(f"{name}_rotor" for name in self.rotor_names)

    def centre(self, arena: Arena) -> tuple[float, ...]:
        """The middle of the field, in m."""
        return (0.0,) * (len(self.axes) - 1) + (arena.height / 2,)

    def field_edges(self, arena: Arena) -> tuple[Point, ...]:
        """The edges of the field, as pairs of points."""
        ranges = [(-arena.half_width, arena.half_width)] * (len(self.axes) - 1) + [(0.0, arena.height)]
        pairs = combinations(product(*ranges), 2)
        return tuple(end for pair in pairs if sum(a != b for a, b in zip(*pair, strict=True)) == 1 for end in pair)

    def from_xyz(self, points: np.ndarray) -> np.ndarray:
        """The vehicle's own axes, of points whose last axis is x, y and z."""
        return points.take(["xyz".index(axis) for axis in self.axes], axis=-1)

    def noise_levels(self, conditions: Conditions) -> np.ndarray:
        """The standard deviation of each column of a measured state."""
        angle, rate = math.radians(conditions.pitch_noise_deg), math.radians(conditions.pitch_rate_noise_deg)
        return self.column_noises(conditions.position_noise, angle, conditions.velocity_noise, rate)


PLANAR = Vehicle(
    name="planar",
    Drone=Drone,
    axes=("x", "z"),
    turns=("y",),
    state_names=planar.STATE_NAMES,
    rotor_names=planar.ROTOR_NAMES,
    torque_signs=planar.TORQUE_SIGNS,
    model_fields=planar_physics.MODEL_FIELDS,
    drags=("drag",),
    crash_rate=math.inf,
    swept=False,
    decode=planar_sensing.decode,
    outline=planar_outline.outline,
    column_noises=planar_sensing.noise_levels,
)
QUADROTOR = Vehicle(
    name="quadrotor",
    Drone=QuadrotorDrone,
    axes=("x", "y", "z"),
    turns=("x", "y", "z"),
    state_names=quadrotor.STATE_NAMES,
    rotor_names=quadrotor.ROTOR_NAMES,
    torque_signs=quadrotor.TORQUE_SIGNS,
    model_fields=quadrotor_physics.MODEL_FIELDS,
    drags=("drag", "rotor_drag", "frame_drag"),
    crash_rate=60.0,
    swept=True,
    decode=quadrotor_sensing.decode,
    outline=quadrotor_outline.outline,
    column_noises=quadrotor_sensing.noise_levels,
)
VEHICLES = {"planar": PLANAR, "quadrotor": QUADROTOR, "crazyflie": QUADROTOR}  # by the option `vehicle`


def vehicle_named(option: str) -> Vehicle:
    if option not in VEHICLES:
        raise InputError(unknown("vehicle", option, VEHICLES))
    return VEHICLES[option]


def vehicle_of(drone: Drone) -> Vehicle:
    return next(vehicle for vehicle in VEHICLES.values() if type(drone) is vehicle.Drone)


def options_for(names: Sequence[str]) -> str:
    """In words, the values of the option `vehicle` that choose any of these vehicles."""
    return ", ".join(option for option, vehicle in VEHICLES.items() if vehicle.name in names or option in names)


def nominal_models(drone: Drone, count: int = 1, more: Sequence[tuple] = ()) -> np.ndarray:
    """`count` models of the drone as specified, in still air with no drag. They may have `more` fields, zeroed."""
    fields = list(vehicle_of(drone).model_fields)
    # Numba warns about a record that is a prefix of another, so a bare model's fields are reversed.
    return records(count, np.dtype([*fields, *more] if more else fields[::-1]), gains=1.0, **drone.model_dump())


def load_compiler() -> None:
    """The first call of any kernel takes a third of a second. A node can spend that while it waits for the others."""
    PLANAR.decode((0.0,) * len(quadrotor.STATE_NAMES))
