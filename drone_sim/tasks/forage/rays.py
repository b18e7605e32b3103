"""Ray casting against discs and the walls."""

import math

import numpy as np

from drone_sim.support.jit import kernel


@kernel
def to_disc(x: float, z: float, dx: float, dz: float, radius: float) -> float:
    """Metres along the unit direction (dx, dz) from the origin to a disc at (x, z): 0 inside, infinity on a miss."""
    along, outside = x * dx + z * dz, x * x + z * z - radius * radius
    if outside <= 0.0:
        return 0.0
    if along * along < outside or along <= 0.0:  # the usual miss is tested first, which helps branch prediction
        return np.inf
    return along - math.sqrt(along * along - outside)


@kernel
def to_wall(x: float, z: float, dx: float, dz: float, half_width: float, height: float) -> float:
    """How far the unit direction (dx, dz) runs from (x, z) to the edge of the field."""
    across = (math.copysign(half_width, dx) - x) / dx if dx != 0.0 else np.inf
    up = ((height if dz > 0.0 else 0.0) - z) / dz if dz != 0.0 else np.inf
    return max(0.0, min(across, up))
