"""How the planar drone's state is measured, and carried by `nav_msgs/Odometry`, which wraps its pitch."""

import math

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import wrap
from drone_sim.support.rng import normal_pair, signed
from drone_sim.vehicles.model import Wire
from drone_sim.vehicles.planar.state import State, pitch_of

_pitch_of = kernel(pitch_of)


@kernel
def encode(state: State) -> Wire:
    x, z, pitch, vx, vz, rate = state
    sin, cos = math.sin(pitch), math.cos(pitch)
    forward, upward = cos * vx - sin * vz, sin * vx + cos * vz
    return x, 0.0, z, 0.0, math.sin(pitch / 2), 0.0, math.cos(pitch / 2), forward, 0.0, upward, 0.0, rate, 0.0


@kernel
def decode(wire: Wire) -> State:
    x, _, z, _, qy, _, qw, forward, _, upward, _, rate, _ = wire
    sin, cos = 2.0 * qy * qw, qw * qw - qy * qy
    pitch = wrap(_pitch_of(qy, qw))
    return x, z, pitch, cos * forward + sin * upward, cos * upward - sin * forward, rate


@kernel
def add_noise(body: Record, state: State) -> State:
    """As the sensors report it on this tick."""
    x, z, pitch, vx, vz, rate = state
    a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick)
    x, z = x + body.position_noise * a, z + body.position_noise * b
    a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 1)
    vx, vz = vx + body.velocity_noise * a, vz + body.velocity_noise * b
    a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 2)
    return x, z, pitch + body.pitch_noise * a, vx, vz, rate + body.pitch_rate_noise * b


@kernel
def draw_direction(model: Record, seed: int, index: int) -> tuple[float, float]:
    """A unit vector, uniform on the circle, from the draw `index` of the airframe's stream."""
    direction = math.pi * signed(seed, streams.AIRFRAME, index)
    return math.cos(direction), math.sin(direction)


def noise_levels(position: float, angle: float, velocity: float, rate: float) -> np.ndarray:
    """(6,) standard deviations."""
    return np.array([position, position, angle, velocity, velocity, rate])
