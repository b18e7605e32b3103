"""Small scalar functions for kernels."""

import math

import numpy as np

from drone_sim.support.jit import kernel, light_kernel


@kernel
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def wrap(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    return angle - 2.0 * math.pi * np.floor(angle / (2.0 * math.pi) + 0.5)


@kernel
def lagged(value: float, target: float, kept: float) -> float:
    """One step of a first-order lag: `value` keeps the share `kept` of its distance from `target`."""
    return target + kept * (value - target)


@light_kernel
def put(row: np.ndarray, start: int, values: tuple[float, ...]) -> None:
    """Write `values` into `row` from the column `start` on."""
    for k in range(len(values)):
        row[start + k] = values[k]
