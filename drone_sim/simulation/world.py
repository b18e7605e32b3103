"""A batch of true drones under the conditions: wind, build errors, lag, delays and noise."""

import math
from collections.abc import Sequence

import numpy as np

from drone_sim.settings.schema import Conditions, Settings
from drone_sim.support import streams
from drone_sim.support.jit import Record, fields, kernel
from drone_sim.support.maths import lagged
from drone_sim.support.rng import normal_pair, signed, uniform
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import MODEL_FIELDS, clip_thrust, hover_thrust, load, nominal_models, step, store
from drone_sim.vehicles.planar.state import State

LIE_STILL = 2  # any wait above 1 holds a drone where it is

BODY = np.dtype(
    [
        *MODEL_FIELDS,
        *fields(float, "left right steady_x steady_z gust_x gust_z spawn_x spawn_z"),
        *fields(float, "nominal_mass hover wind gust gust_kept mass_error gain_error thrust_kept"),
        *fields(float, "position_noise velocity_noise pitch_noise pitch_rate_noise"),
        *fields(int, "seed airframe tick observation_delay command_delay"),
    ]
)


def kept_per_tick(time_constant: float) -> float:
    """The share of its old value that a first-order lag keeps over one tick."""
    return math.exp(-TICK / time_constant) if time_constant > 0 else 0.0


def noise_levels(conditions: Conditions) -> np.ndarray:
    """The standard deviation of each entry of a measured state."""
    position, velocity = conditions.position_noise, conditions.velocity_noise
    pitch, rate = math.radians(conditions.pitch_noise_deg), math.radians(conditions.pitch_rate_noise_deg)
    return np.array([position, position, pitch, velocity, velocity, rate])


class World:
    """`states` (N, 6) is the truth. Each drone draws its air and its build from its own seed."""

    def __init__(self, settings: Settings, seeds: Sequence[int] | np.ndarray, spawn: Sequence[float]) -> None:
        conditions, count = settings.conditions, len(seeds)
        self.bodies = bodies = nominal_models(settings.drone, count, BODY)
        for name in (
            "wind",
            "gust",
            "drag",
            "mass_error",
            "gain_error",
            "observation_delay",
            "command_delay",
        ):
            bodies[name] = getattr(conditions, name)
        position, _, pitch, velocity, _, rate = noise_levels(conditions)
        bodies["position_noise"], bodies["velocity_noise"] = position, velocity
        bodies["pitch_noise"], bodies["pitch_rate_noise"] = pitch, rate
        bodies["gust_kept"] = kept_per_tick(conditions.gust_time)
        bodies["thrust_kept"] = kept_per_tick(conditions.motor_lag)
        bodies["airframe"] = -1 if conditions.airframe is None else conditions.airframe
        bodies["nominal_mass"] = settings.drone.mass
        bodies["spawn_x"], bodies["spawn_z"] = spawn
        self.states = np.zeros((count, 6))
        # One ring for both delays: each slot has a past state, then a past command.
        self.past = np.zeros((count, max(conditions.observation_delay, conditions.command_delay) + 1, 8))
        _begin_all(bodies, self.states, self.past, np.asarray(seeds, np.int64))

    def step(self, commands: np.ndarray, waits: np.ndarray) -> None:
        """One tick under (N, 2) thrusts. `waits` is the referee's count of ticks to each respawn."""
        _step_all(self.bodies, self.states, self.past, commands, waits)

    def measure(self) -> np.ndarray:
        """The (N, 6) states as the drones' sensors report them: late and noisy."""
        return _measure_all(self.bodies, self.past)


@kernel
def begin(body: Record, seed: int) -> None:
    """Draw one drone's wind and build for a new episode."""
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


@kernel
def place(body: Record, states: np.ndarray, past: np.ndarray, i: int, state: State) -> None:
    """Put drone `i` somewhere with its rotors at hover thrust, and nothing older in its delay lines."""
    store(states[i], state)
    body.left = body.right = body.hover
    for slot in range(past.shape[1]):
        store(past[i, slot], state)
        past[i, slot, 6] = past[i, slot, 7] = body.hover


@kernel
def spawn_state(body: Record) -> State:
    return body.spawn_x, body.spawn_z, 0.0, 0.0, 0.0, 0.0


@kernel
def _slot(past: np.ndarray, tick: int) -> int:
    return tick % past.shape[1] if past.shape[1] > 1 else 0


@kernel
def advance(body: Record, states: np.ndarray, past: np.ndarray, i: int, left: float, right: float, wait: int) -> None:
    """One tick of drone `i`. A crashed one lies still until its wait runs out, while the air moves on."""
    body.wind_x, body.wind_z = body.steady_x + body.gust_x, body.steady_z + body.gust_z
    if wait == 0:
        now, due = _slot(past, body.tick), _slot(past, body.tick - body.command_delay)
        past[i, now, 6], past[i, now, 7] = clip_thrust(left, body), clip_thrust(right, body)
        body.left = lagged(body.left, past[i, due, 6], body.thrust_kept)
        body.right = lagged(body.right, past[i, due, 7], body.thrust_kept)
        store(states[i], step(load(states[i]), body.left, body.right, body, TICK))
    elif wait == 1:
        place(body, states, past, i, spawn_state(body))
    body.tick += 1
    store(past[i, _slot(past, body.tick)], load(states[i]))
    if body.gust > 0.0:
        push_x, push_z = normal_pair(body.seed, streams.GUST, body.tick)
        scale = body.gust * math.sqrt(1.0 - body.gust_kept**2)
        body.gust_x = body.gust_kept * body.gust_x + scale * push_x
        body.gust_z = body.gust_kept * body.gust_z + scale * push_z


@kernel
def measure(body: Record, past: np.ndarray, i: int) -> State:
    x, z, pitch, vx, vz, rate = load(past[i, _slot(past, body.tick - body.observation_delay)])
    if body.position_noise + body.velocity_noise + body.pitch_noise + body.pitch_rate_noise > 0.0:
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick)
        x, z = x + body.position_noise * a, z + body.position_noise * b
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 1)
        vx, vz = vx + body.velocity_noise * a, vz + body.velocity_noise * b
        a, b = normal_pair(body.seed, streams.NOISE, 3 * body.tick + 2)
        pitch, rate = pitch + body.pitch_noise * a, rate + body.pitch_rate_noise * b
    return x, z, pitch, vx, vz, rate


@kernel
def _begin_all(bodies: np.ndarray, states: np.ndarray, past: np.ndarray, seeds: np.ndarray) -> None:
    for i in range(len(bodies)):
        begin(bodies[i], seeds[i])
        place(bodies[i], states, past, i, spawn_state(bodies[i]))


@kernel
def _step_all(
    bodies: np.ndarray, states: np.ndarray, past: np.ndarray, commands: np.ndarray, waits: np.ndarray
) -> None:
    for i in range(len(bodies)):
        advance(bodies[i], states, past, i, commands[i, 0], commands[i, 1], waits[i])


@kernel
def _measure_all(bodies: np.ndarray, past: np.ndarray) -> np.ndarray:
    measured = np.empty((len(bodies), 6))
    for i in range(len(bodies)):
        store(measured[i], measure(bodies[i], past, i))
    return measured
