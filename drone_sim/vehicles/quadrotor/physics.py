"""The quadrotor's dynamics. Nodes, environments, estimators and planners all call `step`.

    m dv/dt = R (0, 0, sum of thrusts) + air - drag - m g z        J dw/dt = torque - w x J w

A model is any record that has the `MODEL_FIELDS`.
"""

import math
from typing import Any

import numpy as np

from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import clip
from drone_sim.support.vectors import Quaternion, Vector, dot, length, normalised, plus, scaled, up_axis
from drone_sim.vehicles.model import COMMON_FIELDS, clip_thrust
from drone_sim.vehicles.quadrotor.state import (
    FRONT_LEFT,
    FRONT_RIGHT,
    PITCH_RATE,
    QW,
    QX,
    QY,
    QZ,
    REAR_LEFT,
    REAR_RIGHT,
    ROLL_RATE,
    VX,
    VY,
    VZ,
    YAW_RATE,
    State,
    X,
    Y,
    Z,
)

MODEL_FIELDS = [
    *COMMON_FIELDS,
    ("inertia", float, 3),  # kg·m² about the body's axes
    ("torque_ratio", float),  # m; a rotor's torque about z, for each newton of its thrust
    ("rotor_drag", float),  # N·s/m, against the velocity within the rotors' plane
    ("frame_drag", float),  # N·s²/m², against the velocity, by its square
    ("gains", float, 4),  # the share of its commanded thrust that each rotor gives
    ("air", float, 3),  # N; the wind's force on the drone
]
# Far past the rate at which a race counts a crash. It bounds the work, and keeps the numbers finite, whatever is flown.
TOP_RATE = 500.0  # rad/s about each axis
MOST_PARTS = 64  # of one step


@light_kernel
def load(row: np.ndarray) -> State:
    """The state at the start of a row, as a tuple, which costs a kernel no allocation."""
    return join(
        (row[X], row[Y], row[Z]),
        (row[QX], row[QY], row[QZ], row[QW]),
        (row[VX], row[VY], row[VZ]),
        (row[ROLL_RATE], row[PITCH_RATE], row[YAW_RATE]),
    )


@light_kernel
def split(state: State) -> tuple[Vector, Quaternion, Vector, Vector]:
    """A state's position, attitude, velocity and body rates."""
    x, y, z, qx, qy, qz, qw, vx, vy, vz, roll_rate, pitch_rate, yaw_rate = state
    return (x, y, z), (qx, qy, qz, qw), (vx, vy, vz), (roll_rate, pitch_rate, yaw_rate)


@light_kernel
def join(position: Vector, attitude: Quaternion, velocity: Vector, rates: Vector) -> State:
    return position + attitude + velocity + rates


@light_kernel
def at_rest(model: Record, point: np.ndarray) -> State:
    """Level and still at a (3,) point, facing +x."""
    return join((point[X], point[Y], point[Z]), (0.0, 0.0, 0.0, 1.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


@light_kernel
def wrench(model: Record, thrusts: Any) -> tuple[float, Vector]:
    """The whole thrust in N and the torque in N·m that four commanded thrusts give, once clipped."""
    front_right = clip_thrust(thrusts[FRONT_RIGHT], model) * model.gains[FRONT_RIGHT]
    rear_left = clip_thrust(thrusts[REAR_LEFT], model) * model.gains[REAR_LEFT]
    front_left = clip_thrust(thrusts[FRONT_LEFT], model) * model.gains[FRONT_LEFT]
    rear_right = clip_thrust(thrusts[REAR_RIGHT], model) * model.gains[REAR_RIGHT]
    lever = model.arm * math.sqrt(0.5)
    torque = (
        lever * ((front_left + rear_left) - (front_right + rear_right)),
        lever * ((rear_left + rear_right) - (front_left + front_right)),
        model.torque_ratio * ((front_left + rear_right) - (front_right + rear_left)),
    )
    return (front_right + rear_left) + (front_left + rear_right), torque


@light_kernel
def drag_force(model: Record, up: Vector, velocity: Vector) -> Vector:
    """N, in the world's frame, on a drone whose thrust points along `up`."""
    along = model.drag + model.rotor_drag + model.frame_drag * length(velocity)
    return plus(scaled(velocity, -along), up, model.rotor_drag * dot(up, velocity))


@light_kernel
def _slopes(model: Record, forcing: Any, attitude: Quaternion, velocity: Vector, rates: Vector) -> Any:
    """The time derivatives of the attitude, the velocity and the rates. `forcing` is what holds for a whole step."""
    lift, steady, turning, coupling, drags = forcing
    (x, y, z, w), (p, q, r), up = attitude, scaled(rates, 0.5), up_axis(attitude)
    spin = w * p + y * r - z * q, w * q + z * p - x * r, w * r + x * q - y * p, -(x * p + y * q + z * r)
    acceleration = plus(steady, up, lift)
    if drags:
        acceleration = plus(acceleration, drag_force(model, up, velocity), 1.0 / model.mass)
    p, q, r = rates
    return spin, acceleration, plus(turning, (coupling[X] * q * r, coupling[Y] * r * p, coupling[Z] * p * q), 1.0)


@light_kernel
def _turned(attitude: Quaternion, spin: Quaternion, dt: float) -> Quaternion:
    (x, y, z, w), (dx, dy, dz, dw) = attitude, spin
    return x + dt * dx, y + dt * dy, z + dt * dz, w + dt * dw


@light_kernel
def _runge_kutta(model: Record, forcing: Any, state: State, dt: float) -> State:
    """The classical method, of the fourth order."""
    position, attitude, velocity, rates = split(state)
    half, third, sixth = 0.5 * dt, dt * (1.0 / 3.0), dt * (1.0 / 6.0)
    q1, v1, w1 = _slopes(model, forcing, attitude, velocity, rates)
    q2, v2, w2 = _slopes(model, forcing, _turned(attitude, q1, half), plus(velocity, v1, half), plus(rates, w1, half))
    q3, v3, w3 = _slopes(model, forcing, _turned(attitude, q2, half), plus(velocity, v2, half), plus(rates, w2, half))
    q4, v4, w4 = _slopes(model, forcing, _turned(attitude, q3, dt), plus(velocity, v3, dt), plus(rates, w3, dt))
    middle = plus(v2, v3, 1.0)
    return join(
        plus(plus(position, velocity, dt), plus(v1, middle, 1.0), dt * sixth),
        normalised(_turned(_turned(attitude, _turned(q1, q4, 1.0), sixth), _turned(q2, q3, 1.0), third)),
        plus(plus(velocity, plus(v1, v4, 1.0), sixth), middle, third),
        plus(plus(rates, plus(w1, w4, 1.0), sixth), plus(w2, w3, 1.0), third),
    )


@light_kernel
def _bounded(a: Vector, limit: float) -> Vector:
    return clip(a[X], -limit, limit), clip(a[Y], -limit, limit), clip(a[Z], -limit, limit)


@light_kernel
def step(model: Record, state: State, thrusts: Any, dt: float) -> State:
    """The state `dt` seconds on, under four thrusts in N, which are clipped and then held."""
    thrust, torque = wrench(model, thrusts)
    light, (jx, jy, jz) = 1.0 / model.mass, (model.inertia[X], model.inertia[Y], model.inertia[Z])
    turning = torque[X] / jx, torque[Y] / jy, torque[Z] / jz
    coupling = (jy - jz) / jx, (jz - jx) / jy, (jx - jy) / jz  # Euler's equations
    steady = light * model.air[X], light * model.air[Y], light * model.air[Z] - model.gravity
    drags = model.drag + model.rotor_drag + model.frame_drag > 0.0
    _, _, velocity, rates = split(state)
    # 1/s. One step is accurate while this times dt is under 1, as it is in any sensible flight.
    ending = plus(rates, turning, dt)
    quickness = max(dot(rates, rates), dot(ending, ending))
    if drags:
        quickness += (light * (model.drag + model.rotor_drag + 2.0 * model.frame_drag * length(velocity))) ** 2
    if quickness * dt * dt < 1.0:
        return _runge_kutta(model, (light * thrust, steady, turning, coupling, drags), state, dt)
    parts = 1 + int(min(2.0 * dt * math.sqrt(quickness), MOST_PARTS - 1.0))
    forcing = light * thrust, steady, _bounded(turning, TOP_RATE / dt), coupling, drags
    for _ in range(parts):
        position, attitude, velocity, rates = split(_runge_kutta(model, forcing, state, dt / parts))
        state = join(position, attitude, velocity, _bounded(rates, TOP_RATE))
    return state
