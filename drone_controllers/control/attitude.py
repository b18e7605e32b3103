"""The planar drone's inner loops: from a wanted acceleration, through attitude and rate, to two thrusts."""

import math

from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip, wrap
from drone_sim.vehicles.planar.state import LEFT, RIGHT, State, Thrusts, X, Z


@kernel
def mix(share: float, half: float, model: Record) -> Thrusts:
    """Thrusts of `share` ± `half`, in N. If a rotor cannot give that, the share yields, since turning comes first."""
    reach = 0.5 * (model.thrust_max - model.thrust_min)
    half = clip(half, -reach, reach)
    share = clip(share, model.thrust_min + abs(half), model.thrust_max - abs(half))
    return share + half, share - half


@kernel
def most_spin(model: Record, inertia: float) -> float:
    """The most angular acceleration, in rad/s², of a tilt about an axis with this `inertia` in kg·m²."""
    return (model.thrust_max - model.thrust_min) * model.arm / inertia


@kernel
def turn_rate(model: Record, inertia: float, error: float, attitude_p: float) -> float:
    """The rate in rad/s at which to close an `error` in rad, about an axis with this `inertia` in kg·m²."""
    span = model.thrust_max - model.thrust_min
    # No faster than the rotors can stop the turn in the angle that is left, with some to spare.
    stoppable = math.sqrt(1.5 * span * model.arm / inertia * abs(error))
    return clip(attitude_p * error, -stoppable, stoppable)


@kernel
def aligned(force: float, error: float, alignment: float) -> float:
    """The part of a wanted force to give while the thrust is still `error` rad off its direction."""
    return force * max(0.0, 1.0 - alignment * (1.0 - math.cos(error)))


@kernel
def thrusts_for(
    state: State, ax: float, az: float, model: Record, attitude_p: float, rate_p: float, alignment: float
) -> Thrusts:
    """Turn toward the force that gives (ax, az) in m/s², the short way round, and push as far as it is lined up.

    `attitude_p` is the pitch rate for each radian to turn, and `rate_p` the gain of the rate loop, both in 1/s.
    `alignment` is how fast thrust fades with the angle still to turn; at 1 it follows the cosine.
    """
    _, _, pitch, vx, vz, rate = state
    force_x = model.mass * ax - model.air[X] + model.drag * vx
    force_z = model.mass * (az + model.gravity) - model.air[Z] + model.drag * vz
    error = wrap(math.atan2(force_x, force_z) - pitch)
    wanted_rate = turn_rate(model, model.inertia, error, attitude_p)
    difference = rate_p * (wanted_rate - rate) * model.inertia / model.arm
    force = min(math.sqrt(force_x**2 + force_z**2), 2.0 * model.thrust_max)
    left, right = mix(0.5 * aligned(force, error, alignment), 0.5 * difference, model)
    return left / model.gains[LEFT], right / model.gains[RIGHT]
