"""What race policies see and do. Training and flight both call this.

Change the meaning of any value, and `FEATURES` must change too, so that older policies are refused.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip, wrap
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import State

FEATURES = "race/1"
SIZE = 32
CLASSIC_SIZE = 7
LONGEST_LEG, WALL_GAP = 12.0, 4.0  # m
LOOK_AHEAD = 3  # a fourth waypoint is worth under 1% even to a perfect pilot

# Discrete actions as (left, right), from -1 for the least thrust to 1 for the most. 0 is hover.
_NUDGE = 0.367875 / 5.272875
_CLIMB = 4.905 / 5.272875
ACTION_SETS = {
    "keyboard": [(0, 0), (_CLIMB, _CLIMB), (-_CLIMB, -_CLIMB), (-_NUDGE, _NUDGE), (_NUDGE, -_NUDGE)],
    "full": [(1, 1), (-1, -1), (0, 0), (-1, 1), (1, -1), (0, 1), (1, 0), (0.6, 1), (1, 0.6)],
}


@kernel
def fold_side(state: State, waypoints: np.ndarray) -> float:
    """-1 where the balloon is to the left. Mirroring those cases leaves a policy half as much to learn."""
    return -1.0 if waypoints[0, 0] < state[0] else 1.0


@kernel
def to_thrusts(model: Record, first: float, second: float, side: float) -> tuple[float, float]:
    """An action in [-1, 1]² as two thrusts. In the mirror, the rotors trade places."""
    middle, reach = 0.5 * (model.thrust_max + model.thrust_min), 0.5 * (model.thrust_max - model.thrust_min)
    if side < 0.0:
        first, second = second, first
    return middle + reach * first, middle + reach * second


@kernel
def write_features(
    out: np.ndarray, state: State, waypoints: np.ndarray, visible: int, side: float, arena: Record
) -> None:
    """The state and the route in the world's frame, the body's, and that of the line to the balloon."""
    x, z, pitch, vx, vz, rate = state
    sin, cos, vx, vz = side * math.sin(pitch), math.cos(pitch), 0.125 * side * vx, 0.125 * vz
    dx, dz = 0.2 * side * (waypoints[0, 0] - x), 0.2 * (waypoints[0, 1] - z)
    distance = math.sqrt(dx * dx + dz * dz)
    to_x, to_z = dx / (distance + 1e-9), dz / (distance + 1e-9)
    out[0], out[1], out[2] = sin, cos, 0.125 * side * rate
    out[3], out[4] = side * x / arena.half_width, 2.0 * z / arena.height - 1.0
    out[5], out[6], out[7], out[8] = vx, vz, cos * vx - sin * vz, sin * vx + cos * vz
    out[9], out[10], out[11], out[12] = dx, dz, cos * dx - sin * dz, sin * dx + cos * dz
    out[13], out[14], out[15], out[16] = to_x, to_z, cos * to_x - sin * to_z, sin * to_x + cos * to_z
    out[17], out[18], out[19] = distance - 1.0, vx * to_x + vz * to_z, 2.0 * (vx * to_z - vz * to_x)
    for k in range(1, LOOK_AHEAD):
        leg_x = leg_z = 0.0
        if k < visible:
            leg_x = 0.15 * side * (waypoints[k, 0] - waypoints[k - 1, 0])
            leg_z = 0.15 * (waypoints[k, 1] - waypoints[k - 1, 1])
        at = 15 + 5 * k
        out[at], out[at + 1], out[at + 2] = leg_x, leg_z, 1.0 if k < visible else 0.0
        out[at + 3], out[at + 4] = leg_x * to_x + leg_z * to_z, leg_x * to_z - leg_z * to_x
        if k == 1:
            out[30], out[31] = cos * leg_x - sin * leg_z, sin * leg_x + cos * leg_z


@kernel
def write_classic(out: np.ndarray, state: State, waypoints: np.ndarray, side: float) -> None:
    """The original game's seven values, in SI units, with bearings from +x toward +z."""
    x, z, pitch, vx, vz, rate = state
    dx, dz = side * (waypoints[0, 0] - x), waypoints[0, 1] - z
    bearing = math.atan2(dz, dx)
    out[0], out[1], out[2] = wrap(side * pitch), math.sqrt(vx * vx + vz * vz), side * rate
    out[3] = out[6] = math.sqrt(dx * dx + dz * dz)
    out[4], out[5] = bearing, wrap(bearing - math.atan2(vz, side * vx))


@kernel
def _shortened(state: State, waypoints: np.ndarray, arena: Record) -> np.ndarray:
    """The route with each leg cut to `LONGEST_LEG`. Longer ones are too rare in training to be flown well."""
    route = waypoints[:LOOK_AHEAD].copy()
    from_x, from_z, shift_x, shift_z = state[0], state[1], 0.0, 0.0
    for k in range(len(route)):
        leg_x, leg_z = waypoints[k, 0] - from_x, waypoints[k, 1] - from_z
        excess = max(0.0, 1.0 - LONGEST_LEG / (math.sqrt(leg_x**2 + leg_z**2) + 1e-9))
        if k == 0 and excess > 0.0:  # a stand-in, clear of the walls, at which the drone will not turn
            gap = min(WALL_GAP, 0.5 * arena.half_width, 0.25 * arena.height)
            route[0, 0] = clip(waypoints[0, 0] - excess * leg_x, gap - arena.half_width, arena.half_width - gap)
            route[0, 1] = clip(waypoints[0, 1] - excess * leg_z, gap, arena.height - gap)
            return route[:1]
        shift_x, shift_z = shift_x + excess * leg_x, shift_z + excess * leg_z
        from_x, from_z = waypoints[k, 0], waypoints[k, 1]
        route[k, 0], route[k, 1] = from_x - shift_x, from_z - shift_z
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
    thrusts = np.empty((len(actions), 2))
    for i in range(len(actions)):
        thrusts[i, 0], thrusts[i, 1] = to_thrusts(models[i], actions[i, 0], actions[i, 1], sides[i])
    return thrusts
