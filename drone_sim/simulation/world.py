"""A batch of true drones under the conditions: wind, build errors, lag, delays and noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drone_sim.settings.schema import Conditions, Settings
from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.support.maths import lagged
from drone_sim.support.rng import normal_pair, signed, uniform
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import MODEL_FIELDS, clip_thrust, hover_thrust, load, nominal_models, step, store
from drone_sim.vehicles.planar.state import LEFT, RIGHT, ROTOR_NAMES, STATE_NAMES, State, Thrusts

RESPAWN, LIE_STILL = 1, 2  # a wait of 1 puts a drone back at its spawn, and any longer one holds it where it is
COMMAND = len(STATE_NAMES)  # the column of `past` at which the command follows the state

BODY = np.dtype(
    [
        *MODEL_FIELDS,  # the true build, and the air on this tick
        ("left", float),  # N that the rotor gives now, before its gain
        ("right", float),
        ("steady_x", float),  # N of steady wind
        ("steady_z", float),
        ("gust_x", float),  # N of gust on this tick
        ("gust_z", float),
        ("spawn_x", float),  # m
        ("spawn_z", float),
        ("nominal_mass", float),  # kg, as specified
        ("hover", float),  # N from each rotor that hold the nominal drone still
        ("wind", float),  # N; the strongest steady wind that a seed may draw
        ("gust", float),  # N; standard deviation on each axis
        ("gust_kept", float),  # the share of a gust that is left after a tick
        ("mass_error", float),  # the mass is uniform within ± this share
        ("gain_error", float),  # and so is each rotor's gain
        ("thrust_kept", float),  # the share of a rotor's distance from its command that is left after a tick
        ("position_noise", float),  # m; standard deviation
        ("velocity_noise", float),  # m/s
        ("pitch_noise", float),  # rad
        ("pitch_rate_noise", float),  # rad/s
        ("seed", int),  # the episode's
        ("airframe", int),  # the seed of the build, or -1 for the episode's
        ("tick", int),  # ticks since the episode began
        ("observation_delay", int),  # ticks
        ("command_delay", int),  # ticks
    ]
)


class Drones(NamedTuple):
    """N drones, as kernels take them."""

    bodies: np.ndarray  # (N,) of BODY
    states: np.ndarray  # (N, 6); the truth
    past: np.ndarray  # (N, slots, 8); a ring for both delays, with a state and then a command in each slot


def kept_per_tick(time_constant: float) -> float:
    """The share of its old value that a first-order lag keeps over one tick. The time constant is in seconds."""
    return math.exp(-TICK / time_constant) if time_constant > 0 else 0.0


def noise_levels(conditions: Conditions) -> np.ndarray:
    """(6,) the standard deviation of each column of a measured state."""
    position, velocity = conditions.position_noise, conditions.velocity_noise
    pitch, rate = math.radians(conditions.pitch_noise_deg), math.radians(conditions.pitch_rate_noise_deg)
    return np.array([position, position, pitch, velocity, velocity, rate])


class World:
    """Each drone draws its air and its build from its own seed."""

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, spawn: Sequence[float]) -> None:
        """`spawn` is where the drones start and come back, in metres."""
        conditions, count = settings.conditions, len(seeds)
        bodies = nominal_models(settings.drone, count, BODY)
        for name in ("wind", "gust", "drag", "mass_error", "gain_error", "observation_delay", "command_delay"):
            bodies[name] = getattr(conditions, name)
        position, _, pitch, velocity, _, rate = noise_levels(conditions)
        bodies["position_noise"], bodies["velocity_noise"] = position, velocity
        bodies["pitch_noise"], bodies["pitch_rate_noise"] = pitch, rate
        bodies["gust_kept"] = kept_per_tick(conditions.gust_time)
        bodies["thrust_kept"] = kept_per_tick(conditions.motor_lag)
        bodies["airframe"] = -1 if conditions.airframe is None else conditions.airframe
        bodies["nominal_mass"] = settings.drone.mass
        bodies["spawn_x"], bodies["spawn_z"] = spawn
        slots = max(conditions.observation_delay, conditions.command_delay) + 1
        past = np.zeros((count, slots, COMMAND + len(ROTOR_NAMES)))
        self.drones = Drones(bodies, np.zeros((count, len(STATE_NAMES))), past)
        self.bodies, self.states, self.past = self.drones
        _begin_all(self.drones, np.asarray(seeds, np.int64))

    def step(self, commands: np.ndarray, waits: np.ndarray) -> None:
        """One tick with no referee, under (N, 2) thrusts in N. `waits` (N,) is the ticks until each respawn."""
        _advance_all(self.drones, commands, waits)

    def measure(self) -> np.ndarray:
        """The (N, 6) states as the drones' sensors report them: late and noisy."""
        return _measure_all(self.drones)


@light_kernel
def begin(drones: Drones, i: int, seed: int) -> None:
    """Start a new episode for drone `i`: draw its wind and its build, and put it at its spawn."""
    body = drones.bodies[i]
    body.seed, body.tick = seed, 0
    body.mass = body.nominal_mass
    body.hover = hover_thrust(body)
    airframe = seed if body.airframe < 0 else body.airframe
    body.mass *= 1.0 + body.mass_error * signed(airframe, streams.AIRFRAME, 0)
    body.left_gain = 1.0 + body.gain_error * signed(airframe, streams.AIRFRAME, 1)
    body.right_gain = 1.0 + body.gain_error * signed(airframe, streams.AIRFRAME, 2)
    force, direction = body.wind * uniform(seed, streams.AIRFRAME, 3), math.pi * signed(seed, streams.AIRFRAME, 4)
    body.steady_x, body.steady_z = force * math.cos(direction), force * math.sin(direction)
    gust_x, gust_z = normal_pair(seed, streams.GUST, 0)
    body.gust_x, body.gust_z = body.gust * gust_x, body.gust * gust_z
    place(drones, i, _spawn_state(body))


@light_kernel
def place(drones: Drones, i: int, state: State) -> None:
    """Put drone `i` in a state, with its rotors at hover thrust and nothing older in its delays."""
    body, past = drones.bodies[i], drones.past
    store(drones.states[i], state)
    body.left = body.right = body.hover
    for slot in range(past.shape[1]):
        store(past[i, slot], state)
        past[i, slot, COMMAND + LEFT] = past[i, slot, COMMAND + RIGHT] = body.hover


@light_kernel
def _spawn_state(body: Record) -> State:
    return body.spawn_x, body.spawn_z, 0.0, 0.0, 0.0, 0.0


@light_kernel
def _slot(past: np.ndarray, tick: int) -> int:
    return tick % past.shape[1] if past.shape[1] > 1 else 0


@light_kernel
def advance(drones: Drones, i: int, thrusts: Thrusts, wait: int) -> None:
    """Move drone `i` on by a tick. With a `wait`, the ticks until its respawn, it lies still while the air moves on."""
    body, states, past = drones.bodies[i], drones.states, drones.past
    body.wind_x, body.wind_z = body.steady_x + body.gust_x, body.steady_z + body.gust_z
    if wait == 0:
        now, due = _slot(past, body.tick), _slot(past, body.tick - body.command_delay)
        past[i, now, COMMAND + LEFT] = clip_thrust(thrusts[LEFT], body)
        past[i, now, COMMAND + RIGHT] = clip_thrust(thrusts[RIGHT], body)
        body.left = lagged(body.left, past[i, due, COMMAND + LEFT], body.thrust_kept)
        body.right = lagged(body.right, past[i, due, COMMAND + RIGHT], body.thrust_kept)
        store(states[i], step(load(states[i]), body.left, body.right, body, TICK))
    elif wait == RESPAWN:
        place(drones, i, _spawn_state(body))
    body.tick += 1
    store(past[i, _slot(past, body.tick)], load(states[i]))
    if body.gust > 0.0:
        push_x, push_z = normal_pair(body.seed, streams.GUST, body.tick)
        scale = body.gust * math.sqrt(1.0 - body.gust_kept**2)
        body.gust_x = body.gust_kept * body.gust_x + scale * push_x
        body.gust_z = body.gust_kept * body.gust_z + scale * push_z


@light_kernel
def measure(drones: Drones, i: int) -> State:
    """The state of drone `i` as its sensors report it: late and noisy."""
    body, past = drones.bodies[i], drones.past
    x, z, pitch, vx, vz, rate = load(past[i, _slot(past, body.tick - body.observation_delay)])
    if body.position_noise + body.velocity_noise + body.pitch_noise + body.pitch_rate_noise > 0.0:
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick)
        x, z = x + body.position_noise * a, z + body.position_noise * b
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 1)
        vx, vz = vx + body.velocity_noise * a, vz + body.velocity_noise * b
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 2)
        pitch, rate = pitch + body.pitch_noise * a, rate + body.pitch_rate_noise * b
    return x, z, pitch, vx, vz, rate


@light_kernel
def _begin_all(drones: Drones, seeds: np.ndarray) -> None:
    for i in range(len(seeds)):
        begin(drones, i, seeds[i])


@light_kernel
def _advance_all(drones: Drones, commands: np.ndarray, waits: np.ndarray) -> None:
    for i in range(len(waits)):
        advance(drones, i, (commands[i, LEFT], commands[i, RIGHT]), waits[i])


@kernel
def _measure_all(drones: Drones) -> np.ndarray:
    measured = np.empty_like(drones.states)
    for i in range(len(measured)):
        store(measured[i], measure(drones, i))
    return measured
