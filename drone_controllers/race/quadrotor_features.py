"""What the quadrotor's race policies see and do. Training and flight both call this.

Change the meaning of any value, and `FEATURES` must change too, so that older policies are refused.
"""

import numpy as np

from drone_controllers.learned.rate_loop import follow_rates
from drone_controllers.race.features import LOOK_AHEAD, to_thrust
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import clip, put
from drone_sim.support.vectors import Quaternion, Vector, cross, dot, length, plus, scaled, up_axis
from drone_sim.vehicles.quadrotor.physics import drag_force, split
from drone_sim.vehicles.quadrotor.state import State, Thrusts, X, Y, Z

FEATURES = "quadrotor_race/1"
SIZE = 50
# Where each group of features starts. Every vector is in the body's frame.
UP = 0  # the world's z axis
VELOCITY = 3
RATES = 6
OFFSET = 9  # to the balloon
DIRECTION = 12  # to the balloon
SLIP = 15  # the velocity across the line to the balloon
MISS = 18  # from where the drone would pass the balloon if it coasted, to the balloon; half a unit long at its edge
APPROACH = 21  # the distance, the nearness, the closing speed, the rate of climb, and the slope of that line
TERMS = 26  # the capture radius, and the weight as a share of the whole thrust
AIR = 28  # the acceleration by wind and drag, as far as they are known
WALLS = 31  # toward the walls that are near the drone, near where it is heading, and near the balloon
LEGS, LEG_SIZE = 40, 5  # each later leg: its vector, whether it is visible, and its part along the line to the balloon
LONGEST_LEG = 18.0  # m
RADII = 0.15, 3.0  # m; the capture radii that training varies over
WALL_SIGHT = 5.0  # m from which a wall shows
WALL_TIME = 0.3  # s by which it looks ahead for them
TILT_RATE, YAW_RATE = 15.0, 3.0  # rad/s that an action of 1 asks for

# Discrete actions as collective thrust and three rates: no turn at three thrusts, then gentle and hard turns.
_TURNS = ((1, 0), (-1, 0), (0, 1), (0, -1))
ACTION_SETS = {
    "full": [
        *((thrust, 0, 0, 0) for thrust in (1, 0, -1)),
        *((thrust, size * roll, size * pitch, 0) for thrust, size in ((1, 0.3), (0, 1)) for roll, pitch in _TURNS),
    ]
}

Axes = tuple[Vector, Vector, Vector]  # a frame's x, y and z, in the world's


@light_kernel
def _body_axes(attitude: Quaternion) -> Axes:
    x, y, z, w = attitude
    forward, up = (w * w + x * x - y * y - z * z, 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)), up_axis(attitude)
    return forward, cross(up, forward), up


@light_kernel
def _within(axes: Axes, a: Vector, scale: float) -> Vector:
    return scale * dot(axes[X], a), scale * dot(axes[Y], a), scale * dot(axes[Z], a)


@light_kernel
def _point(waypoints: np.ndarray, k: int) -> Vector:
    return waypoints[k, X], waypoints[k, Y], waypoints[k, Z]


@light_kernel
def _closeness(gap: float) -> float:
    """From 0, for a wall that is out of sight, to 1 at it, and on to 4 beyond it. The `gap` is in m."""
    return clip(1.0 - gap * (1.0 / WALL_SIGHT), 0.0, 2.0) ** 2


@light_kernel
def _walls_near(point: Vector, arena: Record) -> Vector:
    """Toward the walls that are close to a point, in the world's frame."""
    x, y, z = point
    return (
        _closeness(arena.half_width - x) - _closeness(arena.half_width + x),
        _closeness(arena.half_width - y) - _closeness(arena.half_width + y),
        _closeness(arena.height - z) - _closeness(z),
    )


@light_kernel
def observe(model: Record, pilot: Record, out: np.ndarray, state: State, waypoints: np.ndarray, arena: Record) -> None:
    """Fill the (SIZE,) `out` with the state and the route, each scaled to about ±1."""
    position, attitude, velocity, rates = split(state)
    forward, left, up = axes = _body_axes(attitude)
    balloon = _point(waypoints, 0)
    offset = plus(balloon, position, -1.0)
    distance, radius = length(offset), arena.capture_radius
    line = scaled(offset, 1.0 / (distance + 1e-9))
    closing, squared_speed = dot(velocity, line), dot(velocity, velocity)
    direction, motion = _within(axes, line, 1.0), _within(axes, velocity, 1.0)
    miss = plus(direction, motion, -max(closing, 0.0) / (squared_speed + 1e-3))  # for each metre of the distance
    weight = model.mass * model.gravity / (4.0 * model.thrust_max)
    air = plus((model.air[X], model.air[Y], model.air[Z]), drag_force(model, up, velocity), 1.0)
    put(out, UP, (forward[Z], left[Z], up[Z]))
    put(out, VELOCITY, scaled(motion, 0.1))
    put(out, RATES, scaled(rates, 0.1))
    put(out, OFFSET, scaled(direction, 0.15 * distance))
    put(out, DIRECTION, direction)
    put(out, SLIP, scaled(plus(motion, direction, -closing), 0.2))
    put(out, MISS, scaled(miss, distance / (distance * length(miss) + radius)))
    nearness = 1.0 / (1.0 + max(0.0, distance - radius))
    put(out, APPROACH, (0.15 * distance - 1.0, 2.0 * nearness, 0.1 * closing, 0.1 * velocity[Z], line[Z]))
    put(out, TERMS, (radius - 1.5, 5.0 * weight - 1.5))
    put(out, AIR, _within(axes, air, 0.2 / model.mass))
    put(out, WALLS, _within(axes, _walls_near(position, arena), 1.5))
    put(out, WALLS + 3, _within(axes, _walls_near(plus(position, velocity, WALL_TIME), arena), 1.0))
    put(out, WALLS + 6, _within(axes, _walls_near(balloon, arena), 1.5))
    for k in range(1, LOOK_AHEAD):
        leg, shown = (0.0, 0.0, 0.0), 0.0
        if k < pilot.visible:
            leg, shown = _within(axes, plus(_point(waypoints, k), _point(waypoints, k - 1), -1.0), 0.15), 1.0
        put(out, LEGS + LEG_SIZE * (k - 1), (leg[X], leg[Y], leg[Z], shown, dot(leg, direction)))


@light_kernel
def to_thrusts(model: Record, pilot: Record, action: np.ndarray, state: State) -> Thrusts:
    """A (4,) action from -1 to 1 as thrusts. It is each rotor's, or the collective one and the three body rates."""
    first = to_thrust(model, action[0])
    if not pilot.rates:
        return first, to_thrust(model, action[1]), to_thrust(model, action[2]), to_thrust(model, action[3])
    roll, pitch, yaw = clip(action[1], -1.0, 1.0), clip(action[2], -1.0, 1.0), clip(action[3], -1.0, 1.0)
    wanted = TILT_RATE * roll, TILT_RATE * pitch, YAW_RATE * yaw
    return follow_rates(model, first, wanted, split(state)[3], pilot.rate_gain)
