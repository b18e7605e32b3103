"""Many ticks of the shared physics in one step, so that a planner can look seconds ahead cheaply.

A stride holds two thrusts for a duration that need not be a whole number of ticks. One long `physics.step`
would be biased, since semi-implicit Euler moves at its final velocity throughout. A stride instead sums
the ticks that it spans by two-point Gauss quadrature, which in still air is exact for one tick and for two.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import acceleration, integrate
from drone_sim.vehicles.planar.state import State

LEFT, RIGHT, DURATION = range(3)  # a stride's inputs
NUDGE = 1e-6


@kernel
def stride(state: State, left: float, right: float, duration: float, model: Record) -> State:
    """The state `duration` seconds on, under thrusts that are already within range."""
    x, z, pitch, vx, vz, rate = state
    spin = acceleration(state, left, right, model)[2]
    middle, spread = 0.5 * (duration - TICK), math.sqrt(max(duration**2 - TICK**2, 0.0) / 12.0)
    early, late = middle - spread, middle + spread
    early_pitch = pitch + early * (rate + 0.5 * spin * (early + TICK))
    late_pitch = pitch + late * (rate + 0.5 * spin * (late + TICK))
    early_x, early_z, _ = acceleration((x, z, early_pitch, vx, vz, rate), left, right, model)
    late_x, late_z, _ = acceleration((x, z, late_pitch, vx, vz, rate), left, right, model)
    mean = 0.5 * (early_x + late_x), 0.5 * (early_z + late_z), spin
    x, z, pitch, vx, vz, rate = integrate(state, mean, duration)
    # Take back the distance that each acceleration was credited with before its tick came.
    x -= 0.5 * duration * (early * early_x + late * late_x)
    z -= 0.5 * duration * (early * early_z + late * late_z)
    return x, z, pitch - duration * middle * spin, vx, vz, rate


@kernel
def differentiate(
    state: State, left: float, right: float, duration: float, model: Record, jacobian: np.ndarray
) -> None:
    """Fill the (6, 9) `jacobian` of a stride by its state and its inputs, by forward differences."""
    x, z, pitch, vx, vz, rate = state
    following = stride(state, left, right, duration, model)
    for row in range(6):
        jacobian[row, 0], jacobian[row, 1] = row == 0, row == 1  # the air is the same everywhere
    for column in range(2, 9):
        nudged = stride(
            (
                x,
                z,
                pitch + NUDGE * (column == 2),
                vx + NUDGE * (column == 3),
                vz + NUDGE * (column == 4),
                rate + NUDGE * (column == 5),
            ),
            left + NUDGE * (column == 6),
            right + NUDGE * (column == 7),
            duration + NUDGE * (column == 8),
            model,
        )
        for row in range(6):
            jacobian[row, column] = (nudged[row] - following[row]) * (1.0 / NUDGE)
