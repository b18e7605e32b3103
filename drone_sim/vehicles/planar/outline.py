"""The planar drone as lines, for RViz."""

import math

from drone_sim.scene import Point


def drone_outline(x: float, z: float, pitch: float) -> tuple[Point, ...]:
    """For a shape of `lines`: a bar, with a mast along the thrust."""
    sin, cos = 0.6 * math.sin(pitch), 0.6 * math.cos(pitch)
    return (x - cos, z + sin), (x + cos, z - sin), (x, z), (x + sin, z + cos)
