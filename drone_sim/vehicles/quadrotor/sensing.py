"""How the quadrotor's state is measured, and carried by `nav_msgs/Odometry`."""

import math

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.rng import normal_pair, signed
from drone_sim.support.vectors import Vector, from_rotation_vector, plus, product, scaled, to_body, to_world
from drone_sim.vehicles.model import Wire
from drone_sim.vehicles.quadrotor.physics import join, split
from drone_sim.vehicles.quadrotor.state import State

PAIRS = 6  # of normal draws in one measurement


@light_kernel
def encode(state: State) -> Wire:
    position, attitude, velocity, rates = split(state)
    return join(position, attitude, to_body(attitude, velocity), rates)


@light_kernel
def decode(wire: Wire) -> State:
    position, attitude, velocity, rates = split(wire)
    return join(position, attitude, to_world(attitude, velocity), rates)


@light_kernel
def _two_vectors(seed: int, index: int) -> tuple[Vector, Vector]:
    (a, b), (c, d) = normal_pair(seed, streams.NOISE, index), normal_pair(seed, streams.NOISE, index + 1)
    e, f = normal_pair(seed, streams.NOISE, index + 2)
    return (a, b, c), (d, e, f)


@light_kernel
def add_noise(body: Record, state: State) -> State:
    """As the sensors report it on this tick. The attitude is turned by a random angle about each of the body's axes."""
    position, attitude, velocity, rates = split(state)
    shift, slip = _two_vectors(body.seed, PAIRS * body.tick)
    turn, wobble = _two_vectors(body.seed, PAIRS * body.tick + PAIRS // 2)
    return join(
        plus(position, shift, body.position_noise),
        product(attitude, from_rotation_vector(scaled(turn, body.pitch_noise))),
        plus(velocity, slip, body.velocity_noise),
        plus(rates, wobble, body.pitch_rate_noise),
    )


@light_kernel
def draw_direction(model: Record, seed: int, index: int) -> Vector:
    """A unit vector, uniform on the sphere, from the draws `index` and `index + 1` of the airframe's stream."""
    bearing, up = math.pi * signed(seed, streams.AIRFRAME, index), signed(seed, streams.AIRFRAME, index + 1)
    level = math.sqrt(1.0 - up * up)
    return level * math.cos(bearing), level * math.sin(bearing), up


def noise_levels(position: float, angle: float, velocity: float, rate: float) -> np.ndarray:
    """(13,) standard deviations. A small turn moves each entry of a quaternion by half its angle at the most."""
    return np.repeat([position, angle / 2, velocity, rate], [3, 4, 3, 3])
