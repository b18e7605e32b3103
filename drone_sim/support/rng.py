"""Counter-based random numbers: a draw is a pure function of (seed, stream, index).

So an episode is the same alone or in any batch, every racer meets the same gust on the same tick,
and switching one effect on never shifts another's draws. The mixer is SplitMix64's (Steele, Lea, Flood).
"""

import math

import numpy as np

from drone_sim.support.jit import kernel


@kernel
def _mix(bits: np.uint64) -> np.uint64:
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(seed: int, stream: int, index: int) -> float:
    """Uniform on [0, 1)."""
    bits = _mix(_mix(_mix(np.uint64(seed)) ^ np.uint64(stream)) ^ np.uint64(index))
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def signed(seed: int, stream: int, index: int) -> float:
    """Uniform on [-1, 1)."""
    return 2.0 * uniform(seed, stream, index) - 1.0


@kernel
def normal_pair(seed: int, stream: int, index: int) -> tuple[float, float]:
    """Two independent standard normals, by Box and Muller."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(seed, stream, 2 * index)))
    angle = 2.0 * math.pi * uniform(seed, stream, 2 * index + 1)
    return radius * math.cos(angle), radius * math.sin(angle)
