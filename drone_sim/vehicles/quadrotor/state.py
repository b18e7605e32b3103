"""The layout of the quadrotor's state, and its rotors. Nothing here needs the compiler.

Frames follow REP 103: the body has x forward, y left and z along the thrust.
"""

import math
from typing import Any

import numpy as np

# The position in m, the attitude, the velocity in the world's frame in m/s, and the rates in the body's in rad/s.
STATE_NAMES = ("x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "roll_rate", "pitch_rate", "yaw_rate")
X, Y, Z, QX, QY, QZ, QW, VX, VY, VZ, ROLL_RATE, PITCH_RATE, YAW_RATE = range(len(STATE_NAMES))
State = tuple[float, ...]  # inside kernels; outside, a row of an (N, 13) array

ROTOR_NAMES = ("front_right", "rear_left", "front_left", "rear_right")  # the first two turn anticlockwise from above
FRONT_RIGHT, REAR_LEFT, FRONT_LEFT, REAR_RIGHT = range(len(ROTOR_NAMES))
Thrusts = tuple[float, float, float, float]  # N
TORQUE_SIGNS = ((-1, 1, 1, -1), (-1, 1, -1, 1), (-1, -1, 1, 1))  # of each rotor's torque about x, y and z


def roll_pitch_yaw(x: Any, y: Any, z: Any, w: Any) -> tuple[Any, Any, Any]:
    """The ZYX angles, in rad, of a quaternion or of arrays of them."""
    atan2: Any = math.atan2 if isinstance(w, float) else np.arctan2  # numpy takes far longer over one number
    up_x, up_y, up_z = 2 * (x * z - w * y), 2 * (w * x + y * z), w * w - x * x - y * y + z * z  # in the body's frame
    pitch = atan2(-up_x, (up_y * up_y + up_z * up_z) ** 0.5)
    return atan2(up_y, up_z), pitch, atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
