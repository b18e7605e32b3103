"""The quadrotor's inner loops: from a wanted acceleration, through attitude and body rates, to four thrusts.

The attitude's error is a rotation, split into a tilt of the thrust axis and a twist about it. There are no Euler
angles, and no attitude from which it cannot recover.
"""

import math

from drone_controllers.control.allocation import allocate
from drone_controllers.control.attitude import aligned, most_spin, turn_rate
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import clip, wrap
from drone_sim.support.vectors import Quaternion, Vector, cross, length, plus, scaled, to_body, up_axis
from drone_sim.vehicles.model import hover_thrust
from drone_sim.vehicles.quadrotor.physics import drag_force, split
from drone_sim.vehicles.quadrotor.state import State, Thrusts, X, Y, Z

TOP_TILT_RATE = 25.0  # rad/s that is ever asked for; a race counts 60 as a crash
TOP_YAW_RATE = 4.0  # rad/s
HEADING_P = 6.0  # 1/s; wanted yaw rate for each radian to turn
FAST_SPIN = 20.0  # rad/s at the most


@light_kernel
def heading_of(attitude: Quaternion) -> float:
    """The angle in rad, anticlockwise from +x, at which the drone would face if it were levelled the short way."""
    _, _, z, w = attitude
    return wrap(2.0 * math.atan2(z, w))


@light_kernel
def felt_inertia(model: Record) -> float:
    """The inertia in kg·m² to plan a tilt with: the worse axis's, raised for the range that a hover leaves unused.

    A torque beyond that range changes the collective thrust, and a drone that tilts slowly would then climb away.
    """
    hover, low, high = hover_thrust(model), model.thrust_min, model.thrust_max
    usable = max(0.3, 2.0 * min(high - hover, hover - low) / (high - low))
    return max(model.inertia[X], model.inertia[Y]) / usable


@light_kernel
def fast_spin(model: Record) -> float:
    """The yaw rate, in rad/s, at which gyroscopic torque makes the drone hard to tilt."""
    return min(FAST_SPIN, math.sqrt(most_spin(model, max(model.inertia[X], model.inertia[Y]))))


@light_kernel
def _yaw_rate(model: Record, attitude: Quaternion, heading: float) -> float:
    """The rate in rad/s that turns toward `heading`. It fades with tilt, as an inverted drone has no heading."""
    if math.isnan(heading):
        return 0.0
    _, _, z, w = attitude
    error = wrap(heading - heading_of(attitude))
    # At a hover the rotors may have little room, and yaw gets only what is left.
    hover = hover_thrust(model)
    room = max(0.0, min(model.thrust_max - hover, hover - model.thrust_min), 0.02 * model.thrust_max)
    top = min(TOP_YAW_RATE, math.sqrt(4.0 * room * model.torque_ratio / model.inertia[Z] * abs(error)))
    return (z * z + w * w) * clip(HEADING_P * error, -top, top)


@light_kernel
def thrusts_for(model: Record, state: State, acceleration: Vector, heading: float, gains: Vector) -> Thrusts:
    """Tilt toward the force that gives `acceleration` in m/s², the short way round, and push as far as it is lined up.

    `heading` is in rad; with NaN, any will do. `gains` is `attitude_p`, `rate_p` and `alignment`, as for the planar
    drone.
    """
    attitude_p, rate_p, alignment = gains
    _, attitude, velocity, rates = split(state)
    resisted = plus((model.air[X], model.air[Y], model.air[Z]), drag_force(model, up_axis(attitude), velocity), 1.0)
    force = plus(scaled(plus(acceleration, (0.0, 0.0, model.gravity), 1.0), model.mass), resisted, -1.0)
    forward, left, up = to_body(attitude, force)
    across = math.sqrt(forward * forward + left * left)
    error = math.atan2(across, up)
    # Exactly inverted, every axis is as good, and it rolls.
    about_x, about_y = (-left / across, forward / across) if across > 0.0 else (1.0, 0.0)
    jx, jy, jz = model.inertia[X], model.inertia[Y], model.inertia[Z]
    p, q, r = rates
    # Yaw is the first to yield, so a fast spin would never stop unless tilt and collective left room for it.
    spinning = min(1.0, (r / fast_spin(model)) ** 4)
    rate = (1.0 - spinning) * min(turn_rate(model, felt_inertia(model), error, attitude_p), TOP_TILT_RATE)
    turning = jx * (rate * about_x - p), jy * (rate * about_y - q), jz * (_yaw_rate(model, attitude, heading) - r)
    roll, pitch, yaw = plus(cross(rates, (jx * p, jy * q, jz * r)), turning, rate_p)
    low, high = 4.0 * model.thrust_min, 4.0 * model.thrust_max
    room = min(abs(yaw) / model.torque_ratio, 0.35 * (high - low) * spinning)  # N, over all four rotors
    most, asked = (0.5 * (high - low) - room) * model.arm * math.sqrt(0.5), abs(roll) + abs(pitch)  # N·m
    kept = most / asked if asked > most else 1.0
    thrust = clip(aligned(min(length(force), high), error, alignment), low + room, high - room)
    return allocate(model, thrust, (kept * roll, kept * pitch, yaw))
