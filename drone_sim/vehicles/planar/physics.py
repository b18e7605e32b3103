"""The drone's dynamics. Nodes, environments, estimators and planners all call `step`.

x points right, z up, and pitch is about +y, so positive pitch tilts thrust toward +x.
A state is (x, z, pitch, vx, vz, pitch_rate): a tuple inside kernels, a row of an (N, 6) array outside.
A model is any record that has the `MODEL_FIELDS`.
"""

import math

import numpy as np

from drone_sim.settings.schema import Drone
from drone_sim.support.jit import Record, fields, kernel, records
from drone_sim.support.maths import clip
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import State

MODEL_FIELDS = fields(float, "gravity mass arm inertia thrust_min thrust_max") + fields(
    float, "left_gain right_gain drag wind_x wind_z"
)
MODEL = np.dtype(MODEL_FIELDS[::-1])  # numba warns about a record that is a prefix of another


def nominal_models(drone: Drone, count: int = 1, dtype: np.dtype = MODEL) -> np.ndarray:
    """`count` models of the drone as specified, in still air."""
    return records(count, dtype, left_gain=1.0, right_gain=1.0, **drone.model_dump())


@kernel
def load(row: np.ndarray) -> State:
    return row[0], row[1], row[2], row[3], row[4], row[5]


@kernel
def store(row: np.ndarray, state: State) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5] = state


@kernel
def clip_thrust(thrust: float, model: Record) -> float:
    return clip(thrust, model.thrust_min, model.thrust_max)


@kernel
def hover_thrust(model: Record) -> float:
    """What each rotor gives to hold the drone still."""
    return 0.5 * model.mass * model.gravity


@kernel
def acceleration(state: State, left: float, right: float, model: Record) -> tuple[float, float, float]:
    """(ax, az, pitch acceleration) under thrusts that are already within range."""
    _, _, pitch, vx, vz, _ = state
    left, right = left * model.left_gain, right * model.right_gain
    ax = ((left + right) * math.sin(pitch) + model.wind_x - model.drag * vx) / model.mass
    az = ((left + right) * math.cos(pitch) + model.wind_z - model.drag * vz) / model.mass - model.gravity
    return ax, az, (left - right) * model.arm / model.inertia


@kernel
def integrate(state: State, accelerations: tuple[float, float, float], dt: float) -> State:
    """Semi-implicit Euler: velocities first, then positions with the new velocities."""
    x, z, pitch, vx, vz, rate = state
    vx, vz, rate = vx + accelerations[0] * dt, vz + accelerations[1] * dt, rate + accelerations[2] * dt
    return x + vx * dt, z + vz * dt, pitch + rate * dt, vx, vz, rate


@kernel
def step(state: State, left: float, right: float, model: Record, dt: float) -> State:
    """The state `dt` seconds on. The world's `dt` is always one `TICK`."""
    left, right = clip_thrust(left, model), clip_thrust(right, model)
    return integrate(state, acceleration(state, left, right, model), dt)


@kernel
def step_batch(states: np.ndarray, thrusts: np.ndarray, models: np.ndarray) -> np.ndarray:
    """One tick for (N, 6) states, (N, 2) thrusts and N models."""
    following = np.empty_like(states)
    for i in range(len(states)):
        store(following[i], step(load(states[i]), thrusts[i, 0], thrusts[i, 1], models[i], TICK))
    return following
