"""The quadrotor as lines, for RViz."""

from collections.abc import Sequence

from drone_sim.scene import Point
from drone_sim.support.vectors import plus, to_world
from drone_sim.vehicles.quadrotor.physics import split

# In the body's frame, in m and larger than life: the two arms, a mast along the thrust, and a nose.
_ENDS = (
    *((0.42, -0.42, 0.0), (-0.42, 0.42, 0.0), (0.42, 0.42, 0.0), (-0.42, -0.42, 0.0)),
    *((0.0, 0.0, 0.0), (0.0, 0.0, 0.4), (0.0, 0.0, 0.0), (0.6, 0.0, 0.0)),
)


def outline(state: Sequence[float]) -> tuple[Point, ...]:
    """For a shape of `lines`."""
    position, attitude, _, _ = split(tuple(state))
    return tuple(plus(position, to_world(attitude, end), 1.0) for end in _ENDS)
