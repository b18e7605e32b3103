"""Many ticks of the shared physics in one step, so that a planner can look seconds ahead cheaply.

A long step holds two thrusts for a duration that need not be a whole number of ticks. One long `physics.step`
would be biased, since semi-implicit Euler moves at its final velocity throughout. A long step instead sums
the ticks that it spans by two-point Gauss quadrature, which in still air is exact for one tick and for two.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import acceleration, integrate
from drone_sim.vehicles.planar.state import (
    LEFT,
    PITCH,
    PITCH_RATE,
    RIGHT,
    ROTOR_NAMES,
    STATE_NAMES,
    VX,
    VZ,
    State,
    X,
    Z,
)

# A step's inputs are the rotors' thrusts, at LEFT and RIGHT, and then its duration.
DURATION = len(ROTOR_NAMES)
STATES, INPUTS = len(STATE_NAMES), DURATION + 1
EPSILON = 1e-6  # the step of the finite differences


@kernel
def long_step(state: State, left: float, right: float, duration: float, model: Record) -> State:
    """The state `duration` seconds on, under thrusts (N) that are already within range."""
    x, z, pitch, vx, vz, rate = state
    _, _, spin = acceleration(state, left, right, model)
    middle, spread = 0.5 * (duration - TICK), math.sqrt(max(duration**2 - TICK**2, 0.0) / 12.0)
    early, late = middle - spread, middle + spread
    early_pitch = pitch + early * (rate + 0.5 * spin * (early + TICK))
    late_pitch = pitch + late * (rate + 0.5 * spin * (late + TICK))
    early_x, early_z, _ = acceleration((x, z, early_pitch, vx, vz, rate), left, right, model)
    late_x, late_z, _ = acceleration((x, z, late_pitch, vx, vz, rate), left, right, model)
    mean = 0.5 * (early_x + late_x), 0.5 * (early_z + late_z), spin
    x, z, pitch, vx, vz, rate = integrate(state, mean, duration)
    # `integrate` applied each acceleration from the start. Subtract the distance due to the time before it acts.
    x -= 0.5 * duration * (early * early_x + late * late_x)
    z -= 0.5 * duration * (early * early_z + late * late_z)
    return x, z, pitch - duration * middle * spin, vx, vz, rate


@kernel
def differentiate(
    state: State, left: float, right: float, duration: float, model: Record, jacobian: np.ndarray
) -> None:
    """Fill a long step's (STATES, STATES + INPUTS) `jacobian`, by forward differences."""
    x, z, pitch, vx, vz, rate = state
    following = long_step(state, left, right, duration, model)
    for row in range(STATES):
        jacobian[row, X], jacobian[row, Z] = row == X, row == Z  # the dynamics do not depend on position
    for column in range(PITCH, STATES + INPUTS):
        perturbed = long_step(
            (
                x,
                z,
                pitch + EPSILON * (column == PITCH),
                vx + EPSILON * (column == VX),
                vz + EPSILON * (column == VZ),
                rate + EPSILON * (column == PITCH_RATE),
            ),
            left + EPSILON * (column == STATES + LEFT),
            right + EPSILON * (column == STATES + RIGHT),
            duration + EPSILON * (column == STATES + DURATION),
            model,
        )
        for row in range(STATES):
            jacobian[row, column] = (perturbed[row] - following[row]) * (1.0 / EPSILON)
