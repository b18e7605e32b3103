"""The planar drone's dynamics. Nodes, environments, estimators and planners all call `step`.

A model is any record that has the `MODEL_FIELDS`.
"""

import math

import numpy as np

from drone_sim.settings.schema import Drone
from drone_sim.support.jit import Record, kernel, records
from drone_sim.support.maths import clip
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, VX, VZ, State, X, Z

MODEL_FIELDS = [
    ("gravity", float),  # m/s²
    ("mass", float),  # kg
    ("arm", float),  # m from the centre to a rotor
    ("inertia", float),  # kg·m²
    ("thrust_min", float),  # N, for one rotor
    ("thrust_max", float),  # N
    ("left_gain", float),  # the share of its commanded thrust that the rotor gives
    ("right_gain", float),
    ("drag", float),  # N·s/m
    ("wind_x", float),  # N; the air's force on the drone
    ("wind_z", float),  # N
]
MODEL = np.dtype(MODEL_FIELDS[::-1])  # reversed, since numba warns about a record that is a prefix of another
Accelerations = tuple[float, float, float]  # along x and z in m/s², and of the pitch in rad/s²


def nominal_models(drone: Drone, count: int = 1, dtype: np.dtype = MODEL) -> np.ndarray:
    """`count` models of the drone as specified, in still air. `dtype` may have more fields, which are zeroed."""
    return records(count, dtype, left_gain=1.0, right_gain=1.0, **drone.model_dump())


@kernel
def load(row: np.ndarray) -> State:
    """The state at the start of a row, as a tuple, which costs a kernel no allocation."""
    return row[X], row[Z], row[PITCH], row[VX], row[VZ], row[PITCH_RATE]


@kernel
def store(row: np.ndarray, state: State) -> None:
    """Write a state at the start of a row."""
    row[X], row[Z], row[PITCH], row[VX], row[VZ], row[PITCH_RATE] = state


@kernel
def clip_thrust(thrust: float, model: Record) -> float:
    return clip(thrust, model.thrust_min, model.thrust_max)


@kernel
def hover_thrust(model: Record) -> float:
    """N that each rotor gives to hold the drone still."""
    return 0.5 * model.mass * model.gravity


@kernel
def acceleration(state: State, left: float, right: float, model: Record) -> Accelerations:
    """Under thrusts, in N, that are already within range."""
    _, _, pitch, vx, vz, _ = state
    left, right = left * model.left_gain, right * model.right_gain
    ax = ((left + right) * math.sin(pitch) + model.wind_x - model.drag * vx) / model.mass
    az = ((left + right) * math.cos(pitch) + model.wind_z - model.drag * vz) / model.mass - model.gravity
    return ax, az, (left - right) * model.arm / model.inertia


@kernel
def integrate(state: State, accelerations: Accelerations, dt: float) -> State:
    """Semi-implicit Euler over `dt` seconds: velocities first, then positions with the new velocities."""
    x, z, pitch, vx, vz, rate = state
    ax, az, turn = accelerations
    vx, vz, rate = vx + ax * dt, vz + az * dt, rate + turn * dt
    return x + vx * dt, z + vz * dt, pitch + rate * dt, vx, vz, rate


@kernel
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
