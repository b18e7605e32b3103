"""What race policies see and do. Training and flight both call this.

Change the meaning of any value, and `FEATURES` must change too, so that older policies are refused.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.support.maths import clip, put, wrap
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import LEFT, RIGHT, State, Thrusts, X, Z

FEATURES = "race/1"
SIZE = 32
# Where each group of features starts.
ATTITUDE = 0  # the pitch's sine, cosine and rate
POSITION = 3  # in the field
VELOCITY = 5  # in the world's frame, then in the body's
OFFSET = 9  # to the balloon, in both frames
DIRECTION = 13  # to the balloon, in both frames
APPROACH = 17  # the distance, the closing speed, and the speed across the line to the balloon
LEGS, LEG_SIZE = 20, 5  # each later leg: its x and z, whether it is visible, and its parts along and across that line
BODY_LEG = 30  # the next leg in the body's frame
CLASSIC_SIZE = 7
LONGEST_LEG = 12.0  # m
WALL_GAP = 4.0  # m between a far balloon's stand-in and the walls
LOOK_AHEAD = 3  # a fourth waypoint is worth under 1% even to a perfect pilot

# Discrete actions as (left, right), from -1 for the least thrust to 1 for the most. 0 is hover.
_NUDGE = 0.367875 / 5.272875
_CLIMB = 4.905 / 5.272875
ACTION_SETS = {
    "keyboard": [(0, 0), (_CLIMB, _CLIMB), (-_CLIMB, -_CLIMB), (-_NUDGE, _NUDGE), (_NUDGE, -_NUDGE)],
    "full": [(1, 1), (-1, -1), (0, 0), (-1, 1), (1, -1), (0, 1), (1, 0), (0.6, 1), (1, 0.6)],
}


@light_kernel
def fold_side(state: State, waypoints: np.ndarray) -> float:
    """-1 where the balloon is to the left. Mirroring those cases leaves a policy half as much to learn."""
    return -1.0 if waypoints[0, X] < state[X] else 1.0


@light_kernel
def to_thrusts(model: Record, first: float, second: float, side: float) -> Thrusts:
    """An action in [-1, 1]² as two thrusts. In the mirror, the rotors trade places."""
    middle, reach = 0.5 * (model.thrust_max + model.thrust_min), 0.5 * (model.thrust_max - model.thrust_min)
    if side < 0.0:
        first, second = second, first
    return middle + reach * first, middle + reach * second


@light_kernel
def write_features(
    out: np.ndarray, state: State, waypoints: np.ndarray, visible: int, side: float, arena: Record
) -> None:
    """Fill the (SIZE,) `out` with the state and the route, each scaled to about ±1.

    Vectors come in the world's frame, the body's, and that of the line to the balloon. Of the (P, 2) waypoints, the
    first `visible` are shown. `side` is -1 to mirror it all, and `arena` has the field's `half_width` and `height`.
    """
    x, z, pitch, vx, vz, rate = state
    sin, cos, vx, vz = side * math.sin(pitch), math.cos(pitch), 0.125 * side * vx, 0.125 * vz
    dx, dz = 0.2 * side * (waypoints[0, X] - x), 0.2 * (waypoints[0, Z] - z)
    distance = math.sqrt(dx * dx + dz * dz)
    to_x, to_z = dx / (distance + 1e-9), dz / (distance + 1e-9)
    put(out, ATTITUDE, (sin, cos, 0.125 * side * rate))
    put(out, POSITION, (side * x / arena.half_width, 2.0 * z / arena.height - 1.0))
    put(out, VELOCITY, (vx, vz, cos * vx - sin * vz, sin * vx + cos * vz))
    put(out, OFFSET, (dx, dz, cos * dx - sin * dz, sin * dx + cos * dz))
    put(out, DIRECTION, (to_x, to_z, cos * to_x - sin * to_z, sin * to_x + cos * to_z))
    put(out, APPROACH, (distance - 1.0, vx * to_x + vz * to_z, 2.0 * (vx * to_z - vz * to_x)))
    for k in range(1, LOOK_AHEAD):
        leg_x = leg_z = 0.0
        if k < visible:
            leg_x = 0.15 * side * (waypoints[k, X] - waypoints[k - 1, X])
            leg_z = 0.15 * (waypoints[k, Z] - waypoints[k - 1, Z])
        along, across = leg_x * to_x + leg_z * to_z, leg_x * to_z - leg_z * to_x
        put(out, LEGS + LEG_SIZE * (k - 1), (leg_x, leg_z, 1.0 if k < visible else 0.0, along, across))
        if k == 1:
            put(out, BODY_LEG, (cos * leg_x - sin * leg_z, sin * leg_x + cos * leg_z))


@light_kernel
def write_classic(out: np.ndarray, state: State, waypoints: np.ndarray, side: float) -> None:
    """The original game's seven values, in SI units, with bearings from +x toward +z."""
    x, z, pitch, vx, vz, rate = state
    dx, dz = side * (waypoints[0, X] - x), waypoints[0, Z] - z
    bearing = math.atan2(dz, dx)
    speed, distance = math.sqrt(vx * vx + vz * vz), math.sqrt(dx * dx + dz * dz)
    off_course = wrap(bearing - math.atan2(vz, side * vx))
    put(out, 0, (wrap(side * pitch), speed, side * rate, distance, bearing, off_course, distance))


@kernel
def _shortened(state: State, waypoints: np.ndarray, arena: Record) -> np.ndarray:
    """The route with each leg cut to `LONGEST_LEG`. Longer ones are too rare in training to be flown well."""
    route = waypoints[:LOOK_AHEAD].copy()
    from_x, from_z, shift_x, shift_z = state[X], state[Z], 0.0, 0.0
    for k in range(len(route)):
        leg_x, leg_z = waypoints[k, X] - from_x, waypoints[k, Z] - from_z
        excess = max(0.0, 1.0 - LONGEST_LEG / (math.sqrt(leg_x**2 + leg_z**2) + 1e-9))
        if k == 0 and excess > 0.0:  # a stand-in, clear of the walls, at which the drone will not turn
            gap = min(WALL_GAP, 0.5 * arena.half_width, 0.25 * arena.height)
            route[0, X] = clip(waypoints[0, X] - excess * leg_x, gap - arena.half_width, arena.half_width - gap)
            route[0, Z] = clip(waypoints[0, Z] - excess * leg_z, gap, arena.height - gap)
            return route[:1]
        shift_x, shift_z = shift_x + excess * leg_x, shift_z + excess * leg_z
        from_x, from_z = waypoints[k, X], waypoints[k, Z]
        route[k, X], route[k, Z] = from_x - shift_x, from_z - shift_z
    return route


@kernel
def folded_features(states: np.ndarray, waypoints: np.ndarray, arenas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In flight: (N, SIZE) features and (N,) sides, for (N, 6) states and (N, P, 2) waypoints."""
    features, sides = np.empty((len(states), SIZE), np.float32), np.empty(len(states))
    for i in range(len(states)):
        state = load(states[i])
        route = _shortened(state, waypoints[i], arenas[0])
        sides[i] = fold_side(state, route)
        write_features(features[i], state, route, len(route), sides[i], arenas[0])
    return features, sides


@kernel
def unfolded_thrusts(models: np.ndarray, actions: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """In flight: (N, 2) thrusts in N, for (N, 2) actions that were chosen on the (N,) sides."""
    thrusts = np.empty((len(actions), 2))
    for i in range(len(actions)):
        thrusts[i, LEFT], thrusts[i, RIGHT] = to_thrusts(models[i], actions[i, LEFT], actions[i, RIGHT], sides[i])
    return thrusts
