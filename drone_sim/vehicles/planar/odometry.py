"""A state as `nav_msgs/Odometry` carries it: a quaternion, and a twist in the body frame.

The trip there and back wraps the pitch and changes the last bits, and closed loops amplify that.
In-process runs take the same trip, which is why they equal runs over ROS.
"""

import math

import numpy as np

from drone_sim.support.jit import kernel
from drone_sim.support.maths import wrap
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import State, pitch_of

# x and z in m, the quaternion's y and w, the forward and upward velocity in m/s, the pitch rate in rad/s.
Wire = tuple[float, float, float, float, float, float, float]
WIRE_SIZE = 7
_pitch_of = kernel(pitch_of)


@kernel
def encode(state: State) -> Wire:
    x, z, pitch, vx, vz, rate = state
    sin, cos = math.sin(pitch), math.cos(pitch)
    return x, z, math.sin(pitch / 2), math.cos(pitch / 2), cos * vx - sin * vz, sin * vx + cos * vz, rate


@kernel
def decode(wire: Wire) -> State:
    x, z, qy, qw, forward, upward, rate = wire
    sin, cos = 2.0 * qy * qw, qw * qw - qy * qy
    pitch = wrap(_pitch_of(qy, qw))
    return x, z, pitch, cos * forward + sin * upward, cos * upward - sin * forward, rate


@kernel
def as_received(states: np.ndarray) -> np.ndarray:
    """(N, 6) states as a subscriber would decode them."""
    received = np.empty_like(states)
    for i in range(len(states)):
        store(received[i], decode(encode(load(states[i]))))
    return received


def load_compiler() -> None:
    """The first call of any kernel takes a third of a second. A node can spend that while it waits for the others."""
    decode((0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0))
