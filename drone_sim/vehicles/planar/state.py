"""The layout of the planar drone's state, and its rotors. Nothing here needs the compiler.

x points right and z up. Pitch is about +y, so positive pitch tilts the thrust toward +x.
"""

import math

STATE_NAMES = ("x", "z", "pitch", "vx", "vz", "pitch_rate")  # m, m, rad, m/s, m/s, rad/s
X, Z, PITCH, VX, VZ, PITCH_RATE = range(len(STATE_NAMES))
State = tuple[float, ...]  # inside kernels; outside, a row of an (N, 6) array

ROTOR_NAMES = ("left", "right")  # the left rotor is at -x when the drone is level
LEFT, RIGHT = range(len(ROTOR_NAMES))
Thrusts = tuple[float, float]  # N
TORQUE_SIGNS = ((1, -1),)  # of each rotor's torque about y


def pitch_of(qy: float, qw: float) -> float:
    """The pitch, in rad within ±2 pi, of a quaternion that turns about y alone."""
    return 2.0 * math.atan2(qy, qw)
