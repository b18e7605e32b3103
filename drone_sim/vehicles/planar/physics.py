"""The planar drone's dynamics. Nodes, environments, estimators and planners all call `step`.

A model is any record that has the `MODEL_FIELDS`.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.units import TICK
from drone_sim.vehicles.model import COMMON_FIELDS, clip_thrust
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, VX, VZ, State, X, Z

MODEL_FIELDS = [
    *COMMON_FIELDS,
    ("inertia", float),  # kg·m²
    ("gains", float, 2),  # the share of its commanded thrust that each rotor gives
    ("air", float, 2),  # N; the wind's force on the drone
]
Accelerations = tuple[float, float, float]  # along x and z in m/s², and of the pitch in rad/s²


@kernel
def load(row: np.ndarray) -> State:
    """The state at the start of a row, as a tuple, which costs a kernel no allocation."""
    return row[X], row[Z], row[PITCH], row[VX], row[VZ], row[PITCH_RATE]


@kernel
def store(row: np.ndarray, state: State) -> None:
    """Write a state at the start of a row."""
    row[X], row[Z], row[PITCH], row[VX], row[VZ], row[PITCH_RATE] = state


@kernel
def at_rest(model: Record, point: np.ndarray) -> State:
    """Level and still at a (2,) point."""
    return point[X], point[Z], 0.0, 0.0, 0.0, 0.0


@light_kernel
def acceleration(state: State, left: float, right: float, model: Record) -> Accelerations:
    """Under thrusts, in N, that are already within range."""
    _, _, pitch, vx, vz, _ = state
    left, right = left * model.gains[LEFT], right * model.gains[RIGHT]
    ax = ((left + right) * math.sin(pitch) + model.air[X] - model.drag * vx) / model.mass
    az = ((left + right) * math.cos(pitch) + model.air[Z] - model.drag * vz) / model.mass - model.gravity
    return ax, az, (left - right) * model.arm / model.inertia


@kernel
def integrate(state: State, accelerations: Accelerations, dt: float) -> State:
    """Semi-implicit Euler over `dt` seconds: velocities first, then positions with the new velocities."""
    x, z, pitch, vx, vz, rate = state
    ax, az, turn = accelerations
    vx, vz, rate = vx + ax * dt, vz + az * dt, rate + turn * dt
    return x + vx * dt, z + vz * dt, pitch + rate * dt, vx, vz, rate


@light_kernel
def step(state: State, left: float, right: float, model: Record, dt: float) -> State:
    """The state `dt` seconds on, under thrusts in N, which are clipped. The world's `dt` is always one `TICK`."""
    left, right = clip_thrust(left, model), clip_thrust(right, model)
    return integrate(state, acceleration(state, left, right, model), dt)


@kernel
def step_batch(states: np.ndarray, thrusts: np.ndarray, models: np.ndarray) -> np.ndarray:
    """One tick for (N, 6) states, (N, 2) thrusts and N models."""
    following = np.empty_like(states)
    for i in range(len(states)):
        store(following[i], step(load(states[i]), thrusts[i, LEFT], thrusts[i, RIGHT], models[i], TICK))
    return following
