"""The planar drone as lines, for RViz."""

import math
from collections.abc import Sequence

from drone_sim.scene import Point
from drone_sim.vehicles.planar.state import PITCH, X, Z


def drone_outline(x: float, z: float, pitch: float) -> tuple[Point, ...]:
    """For a shape of `lines`: a bar, with a mast along the thrust."""
    sin, cos = 0.6 * math.sin(pitch), 0.6 * math.cos(pitch)
    return (x - cos, z + sin), (x + cos, z - sin), (x, z), (x + sin, z + cos)


def outline(state: Sequence[float]) -> tuple[Point, ...]:
    return drone_outline(state[X], state[Z], state[PITCH])
