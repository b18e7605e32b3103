"""All that the shared loops and the wall guard need of a vehicle. Each function takes a model first.

They work on vectors of x, y and z. The planar drone's y is always 0.
"""

import math
from typing import NamedTuple

import numpy as np

from drone_controllers.control import attitude, geometric
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.vectors import Vector, length, up_axis
from drone_sim.vehicles.kernels import by_vehicle
from drone_sim.vehicles.model import State
from drone_sim.vehicles.planar import state as planar
from drone_sim.vehicles.quadrotor.physics import split

X, Y, Z = range(3)  # of a vector
ANY_HEADING = math.nan
STOP_TICKS = 150  # the longest stop of the planar drone that is simulated
BRISK_SPIN = 250.0  # rad/s² of tilt that a quadrotor needs for a stop's full gains


class Motion(NamedTuple):
    position: Vector  # m
    velocity: Vector  # m/s
    rate: float  # rad/s about whichever axis it turns


class Stopping(NamedTuple):
    """How a drone makes an emergency stop."""

    pace: float  # a factor of 1 or less on the stop's gains
    ticks: int  # the longest stop that is simulated
    top_rate: float  # rad/s above which a turn is not safe


@light_kernel
def _planar_motion(model: Record, state: State) -> Motion:
    x, z, _, vx, vz, rate = state
    return Motion((x, 0.0, z), (vx, 0.0, vz), abs(rate))


@light_kernel
def _quadrotor_motion(model: Record, state: State) -> Motion:
    position, _, velocity, rates = split(state)
    return Motion(position, velocity, length(rates))


@light_kernel
def _planar_point(model: Record, row: np.ndarray) -> Vector:
    return row[planar.X], 0.0, row[planar.Z]


@light_kernel
def _quadrotor_point(model: Record, row: np.ndarray) -> Vector:
    return row[X], row[Y], row[Z]


@light_kernel
def _planar_uprightness(model: Record, state: State) -> float:
    return math.cos(state[planar.PITCH])


@light_kernel
def _quadrotor_uprightness(model: Record, state: State) -> float:
    return up_axis(split(state)[1])[Z]


@light_kernel
def _planar_thrusts(model: Record, state: State, acceleration: Vector, heading: float, gains: Vector) -> planar.Thrusts:
    attitude_p, rate_p, alignment = gains
    return attitude.thrusts_for(state, acceleration[X], acceleration[Z], model, attitude_p, rate_p, alignment)


@light_kernel
def _planar_turn_time(model: Record, rate: float) -> float:
    spin = attitude.most_spin(model, model.inertia)
    return 2.0 * math.sqrt(math.pi / spin) + rate / spin


@light_kernel
def _quadrotor_turn_time(model: Record, rate: float) -> float:
    spin = attitude.most_spin(model, max(model.inertia[X], model.inertia[Y]))
    yaw_spin = 2.0 * (model.thrust_max - model.thrust_min) * model.torque_ratio / model.inertia[Z]
    # Its rotors could turn it faster than the loops ask them to.
    return 2.0 * math.sqrt(math.pi / spin) + math.pi / geometric.TOP_TILT_RATE + rate / min(spin, yaw_spin)


@light_kernel
def _planar_stopping(model: Record) -> Stopping:
    return Stopping(1.0, STOP_TICKS, math.inf)


@light_kernel
def _quadrotor_stopping(model: Record) -> Stopping:
    spin = attitude.most_spin(model, geometric.felt_inertia(model))
    return Stopping(min(1.0, math.sqrt(spin / BRISK_SPIN)), 4 * STOP_TICKS, 2.0 * geometric.fast_spin(model))


# motion(model, state): where it is, and how it moves.
motion = by_vehicle(planar=_planar_motion, quadrotor=_quadrotor_motion)
# point(model, row): the vector of a row that has an entry for each of the vehicle's axes.
point = by_vehicle(planar=_planar_point, quadrotor=_quadrotor_point)
# uprightness(model, state): the cosine of its tilt.
uprightness = by_vehicle(planar=_planar_uprightness, quadrotor=_quadrotor_uprightness)
# accelerate(model, state, acceleration, heading, gains): thrusts from the inner loops, as `geometric.thrusts_for`.
accelerate = by_vehicle(planar=_planar_thrusts, quadrotor=geometric.thrusts_for)
# turn_time(model, rate): the seconds in which it can point its thrust anywhere, from a turn at `rate` rad/s.
turn_time = by_vehicle(planar=_planar_turn_time, quadrotor=_quadrotor_turn_time)
# stopping(model)
stopping = by_vehicle(planar=_planar_stopping, quadrotor=_quadrotor_stopping)


@light_kernel
def full_thrust(model: Record) -> float:
    """N from all the rotors together."""
    return len(model.gains) * model.thrust_max
