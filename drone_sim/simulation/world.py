"""A batch of true drones under the conditions: wind, build errors, lag, delays and noise."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from drone_sim.settings.schema import Settings
from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.support.maths import lagged, put
from drone_sim.support.rng import normal_pair, signed, uniform
from drone_sim.units import TICK
from drone_sim.vehicles.kernels import add_noise, at_rest, draw_direction, load, step
from drone_sim.vehicles.model import State, clip_thrust, hover_thrust
from drone_sim.vehicles.vehicle import Vehicle, nominal_models, vehicle_of

RESPAWN, LIE_STILL = 1, 2  # a wait of 1 puts a drone back at its spawn, and any longer one holds it where it is
# The draws of the airframe's stream. Rotors after the second come last, so that they leave the wind's draws alone.
MASS_DRAW, GAIN_DRAWS, FORCE_DRAW, DIRECTION_DRAWS = 0, (1, 2, 6, 7), 3, 4


def _body_fields(vehicle: Vehicle) -> list[tuple]:
    """What a body has besides a model's fields, which hold its true build and the air on this tick."""
    axes = len(vehicle.axes)
    return [
        ("thrusts", float, len(vehicle.rotor_names)),  # N that each rotor gives now, before its gain
        ("steady", float, axes),  # N of steady wind
        ("gusting", float, axes),  # N of gust on this tick
        ("spawn", float, axes),  # m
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


class Drones(NamedTuple):
    """N drones, as kernels take them."""

    bodies: np.ndarray  # (N,) records; each is a model too
    states: np.ndarray  # (N, columns); the truth
    past: (
        np.ndarray
    )  # (N, slots, columns + rotors); a ring for both delays, with a state and then a command in each slot


def kept_per_tick(time_constant: float) -> float:
    """The share of its old value that a first-order lag keeps over one tick. The time constant is in seconds."""
    return math.exp(-TICK / time_constant) if time_constant > 0 else 0.0


class World:
    """Each drone draws its air and its build from its own seed."""

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, spawn: ArrayLike) -> None:
        """`spawn` is where the drones start and come back, in metres: one point for all, or one for each."""
        conditions, count, vehicle = settings.conditions, len(seeds), vehicle_of(settings.drone)
        bodies = nominal_models(settings.drone, count, _body_fields(vehicle))
        copied = ("wind", "gust", "mass_error", "gain_error", "position_noise", "velocity_noise", *vehicle.drags)
        for name in (*copied, "observation_delay", "command_delay"):
            bodies[name] = getattr(conditions, name)
        bodies["pitch_noise"] = math.radians(conditions.pitch_noise_deg)
        bodies["pitch_rate_noise"] = math.radians(conditions.pitch_rate_noise_deg)
        bodies["gust_kept"] = kept_per_tick(conditions.gust_time)
        bodies["thrust_kept"] = kept_per_tick(conditions.motor_lag)
        bodies["airframe"] = -1 if conditions.airframe is None else conditions.airframe
        bodies["nominal_mass"], bodies["spawn"] = settings.drone.mass, spawn
        slots, columns = max(conditions.observation_delay, conditions.command_delay) + 1, len(vehicle.state_names)
        past = np.zeros((count, slots, columns + len(vehicle.rotor_names)))
        self.drones = Drones(bodies, np.zeros((count, columns)), past)
        self.bodies, self.states, self.past = self.drones
        _begin_all(self.drones, np.asarray(seeds, np.int64))

    def step(self, commands: np.ndarray, waits: np.ndarray) -> None:
        """One tick with no referee, under (N, rotors) thrusts in N. `waits` (N,) is the ticks until each respawn."""
        _advance_all(self.drones, commands, waits)

    def measure(self) -> np.ndarray:
        """The (N, columns) states as the drones' sensors report them: late and noisy."""
        return _measure_all(self.drones)


@light_kernel
def begin(drones: Drones, i: int, seed: int) -> None:
    """Start a new episode for drone `i`: draw its wind and its build, and put it at its spawn."""
    body = drones.bodies[i]
    body.seed, body.tick = seed, 0
    body.mass = body.nominal_mass
    body.hover = hover_thrust(body)
    airframe = seed if body.airframe < 0 else body.airframe
    body.mass *= 1.0 + body.mass_error * signed(airframe, streams.AIRFRAME, MASS_DRAW)
    for rotor in range(len(body.gains)):
        body.gains[rotor] = 1.0 + body.gain_error * signed(airframe, streams.AIRFRAME, GAIN_DRAWS[rotor])
    force = body.wind * uniform(seed, streams.AIRFRAME, FORCE_DRAW)
    for axis, share in enumerate(draw_direction(body, seed, DIRECTION_DRAWS)):
        body.steady[axis], body.gusting[axis] = force * share, 0.0
    if body.gust > 0.0:
        _renew_gust(body, 0.0, body.gust)
    place(drones, i, at_rest(body, body.spawn))


@light_kernel
def _renew_gust(body: Record, kept: float, scale: float) -> None:
    """Keep a share of the gust, and add this tick's draw with a standard deviation of `scale` N."""
    gusting, pairs = body.gusting, (len(body.gusting) + 1) // 2
    for pair in range(pairs):
        draws = normal_pair(body.seed, streams.GUST, pairs * body.tick + pair)
        for axis in range(2 * pair, min(2 * pair + 2, len(gusting))):
            gusting[axis] = kept * gusting[axis] + scale * draws[axis % 2]


@light_kernel
def place(drones: Drones, i: int, state: State) -> None:
    """Put drone `i` in a state, with its rotors at hover thrust and nothing older in its delays."""
    body, past = drones.bodies[i], drones.past
    put(drones.states[i], 0, state)
    for slot in range(past.shape[1]):
        put(past[i, slot], 0, state)
        for rotor in range(len(body.thrusts)):
            body.thrusts[rotor] = past[i, slot, len(state) + rotor] = body.hover


@light_kernel
def _slot(past: np.ndarray, tick: int) -> int:
    return tick % past.shape[1] if past.shape[1] > 1 else 0


@light_kernel
def advance(drones: Drones, i: int, thrusts: Any, wait: int) -> None:
    """Move drone `i` on by a tick, under a thrust in N for each rotor.

    With a `wait`, the ticks until its respawn, it lies still while the air moves on.
    """
    body, past = drones.bodies[i], drones.past
    state = load(body, drones.states[i])
    for axis in range(len(body.air)):
        body.air[axis] = body.steady[axis] + body.gusting[axis]
    if wait == 0:
        now, due = _slot(past, body.tick), _slot(past, body.tick - body.command_delay)
        for rotor in range(len(body.thrusts)):
            past[i, now, len(state) + rotor] = clip_thrust(thrusts[rotor], body)
            body.thrusts[rotor] = lagged(body.thrusts[rotor], past[i, due, len(state) + rotor], body.thrust_kept)
        state = step(body, state, body.thrusts, TICK)
        put(drones.states[i], 0, state)
    elif wait == RESPAWN:
        state = at_rest(body, body.spawn)
        place(drones, i, state)
    body.tick += 1
    put(past[i, _slot(past, body.tick)], 0, state)
    if body.gust > 0.0:
        _renew_gust(body, body.gust_kept, body.gust * math.sqrt(1.0 - body.gust_kept**2))


@light_kernel
def true_state(drones: Drones, i: int) -> State:
    return load(drones.bodies[i], drones.states[i])


@light_kernel
def measure(drones: Drones, i: int) -> State:
    """The state of drone `i` as its sensors report it: late and noisy."""
    body, past = drones.bodies[i], drones.past
    state = load(body, past[i, _slot(past, body.tick - body.observation_delay)])
    noisy = body.position_noise + body.velocity_noise + body.pitch_noise + body.pitch_rate_noise > 0.0
    return add_noise(body, state) if noisy else state


@light_kernel
def _begin_all(drones: Drones, seeds: np.ndarray) -> None:
    for i in range(len(seeds)):
        begin(drones, i, seeds[i])


@light_kernel
def _advance_all(drones: Drones, commands: np.ndarray, waits: np.ndarray) -> None:
    for i in range(len(waits)):
        advance(drones, i, commands[i], waits[i])


@kernel
def _measure_all(drones: Drones) -> np.ndarray:
    measured = np.empty_like(drones.states)
    for i in range(len(measured)):
        put(measured[i], 0, measure(drones, i))
    return measured
