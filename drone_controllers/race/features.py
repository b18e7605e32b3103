"""What the planar drone's race policies see and do. Training and flight both call this.

Change the meaning of any value, and `FEATURES` must change too, so that older policies are refused.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import put, wrap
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
def to_thrust(model: Record, level: float) -> float:
    """N from a rotor, for a level from -1, its least, to 1, its most."""
    return 0.5 * (model.thrust_max + model.thrust_min) + 0.5 * (model.thrust_max - model.thrust_min) * level


@light_kernel
def to_thrusts(model: Record, pilot: Record, action: np.ndarray, state: State) -> Thrusts:
    """A (2,) action as two thrusts. In the mirror, the rotors trade places."""
    left, right = to_thrust(model, action[LEFT]), to_thrust(model, action[RIGHT])
    return (right, left) if pilot.side < 0.0 else (left, right)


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


@light_kernel
def observe(model: Record, pilot: Record, out: np.ndarray, state: State, waypoints: np.ndarray, arena: Record) -> None:
    pilot.side = fold_side(state, waypoints) if pilot.folded else 1.0
    if pilot.classic:
        write_classic(out, state, waypoints, pilot.side)
    else:
        write_features(out, state, waypoints, pilot.visible, pilot.side, arena)
