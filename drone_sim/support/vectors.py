"""Vectors and quaternions as tuples, which cost a kernel no allocation.

A quaternion is (x, y, z, w), as in ROS and SciPy, and turns the body's frame into the world's.
"""

import math

from drone_sim.support.jit import kernel

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


@kernel
def plus(a: Vector, b: Vector, scale: float) -> Vector:
    """a + scale b."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@kernel
def scaled(a: Vector, scale: float) -> Vector:
    return scale * a[0], scale * a[1], scale * a[2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def length(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def to_world(attitude: Quaternion, a: Vector) -> Vector:
    """A vector of the body's frame, in the world's."""
    x, y, z, w = attitude
    twice = scaled(cross((x, y, z), a), 2.0)
    return plus(plus(a, twice, w), cross((x, y, z), twice), 1.0)


@kernel
def to_body(attitude: Quaternion, a: Vector) -> Vector:
    """A vector of the world's frame, in the body's."""
    x, y, z, w = attitude
    return to_world((x, y, z, -w), a)


@kernel
def up_axis(attitude: Quaternion) -> Vector:
    """The body's z axis, in the world's frame."""
    x, y, z, w = attitude
    return 2.0 * (x * z + w * y), 2.0 * (y * z - w * x), w * w - x * x - y * y + z * z


@kernel
def product(p: Quaternion, q: Quaternion) -> Quaternion:
    """The attitude `p`, turned on by `q` about the body's own axes."""
    px, py, pz, pw = p
    qx, qy, qz, qw = q
    return (
        pw * qx + px * qw + py * qz - pz * qy,
        pw * qy - px * qz + py * qw + pz * qx,
        pw * qz + px * qy - py * qx + pz * qw,
        pw * qw - px * qx - py * qy - pz * qz,
    )


@kernel
def normalised(q: Quaternion) -> Quaternion:
    x, y, z, w = q
    scale = 1.0 / math.sqrt(x * x + y * y + z * z + w * w)
    return scale * x, scale * y, scale * z, scale * w


@kernel
def from_rotation_vector(turn: Vector) -> Quaternion:
    """The turn about the vector's direction, by its length in rad."""
    angle = length(turn)
    x, y, z = scaled(turn, math.sin(0.5 * angle) / angle if angle > 0.0 else 0.5)
    return x, y, z, math.cos(0.5 * angle)
