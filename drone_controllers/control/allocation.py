"""The quadrotor's control allocation: from a thrust and a torque to four rotors that have limits.

The two rotors of a diagonal turn the same way. So the difference within each diagonal tilts the drone, the difference
between the diagonals yaws it, and their mean lifts it.
"""

import math

from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import clip
from drone_sim.support.vectors import Vector
from drone_sim.vehicles.quadrotor.state import FRONT_LEFT, FRONT_RIGHT, REAR_LEFT, REAR_RIGHT, Thrusts, X, Y, Z


@light_kernel
def _mean_range(model: Record, more: int, less: int, half: float) -> tuple[float, float]:
    """The least and the most, in N, of the mean of two rotors that give that mean plus and minus `half`."""
    low, high, gains = model.thrust_min, model.thrust_max, model.gains
    return (
        max(low * gains[more] - half, low * gains[less] + half),
        min(high * gains[more] - half, high * gains[less] + half),
    )


@light_kernel
def allocate(model: Record, thrust: float, torque: Vector) -> Thrusts:
    """Commands in N for a collective `thrust` in N and a `torque` in N·m about the body's axes.

    If the rotors cannot give it all, yaw yields first, down to none. The collective yields next. Tilt yields last, and
    keeps its direction.
    """
    gains, lever = model.gains, 4.0 * model.arm * math.sqrt(0.5)
    low, high = -math.inf, math.inf  # N; what every rotor can give
    for rotor in range(len(gains)):
        low, high = max(low, model.thrust_min * gains[rotor]), min(high, model.thrust_max * gains[rotor])
    # Half the difference within the first diagonal, which turns anticlockwise, and within the second.
    first, second = (torque[X] + torque[Y]) / lever, (torque[X] - torque[Y]) / lever
    reach, asked = max(0.0, 0.5 * (high - low)), max(abs(first), abs(second))
    if asked > reach:
        first, second = first * reach / asked, second * reach / asked
    first_low, first_high = _mean_range(model, REAR_LEFT, FRONT_RIGHT, first)
    second_low, second_high = _mean_range(model, FRONT_LEFT, REAR_RIGHT, second)
    # The diagonals' means are `mean - yaw` and `mean + yaw`. These two yaws leave the most room below and above.
    yaw = torque[Z] / (4.0 * model.torque_ratio)
    below = clip(0.5 * (second_low - first_low), min(yaw, 0.0), max(yaw, 0.0))
    above = clip(0.5 * (second_high - first_high), min(yaw, 0.0), max(yaw, 0.0))
    mean = clip(0.25 * thrust, max(first_low + below, second_low - below), min(first_high + above, second_high - above))
    yaw = clip(yaw, max(mean - first_high, second_low - mean), min(mean - first_low, second_high - mean))
    return (
        (mean - yaw - first) / gains[FRONT_RIGHT],
        (mean - yaw + first) / gains[REAR_LEFT],
        (mean + yaw + second) / gains[FRONT_LEFT],
        (mean + yaw - second) / gains[REAR_RIGHT],
    )
