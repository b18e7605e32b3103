"""A state estimator that makes up for noise, delay and lag, and learns the wind and the drone's build.

An extended Kalman filter runs at the time of the measurement, on ten values: the state, the wind force,
the mass and the imbalance of the rotors. The commands still on their way then carry that estimate
forward to the moment at which the next command takes effect. In calm conditions it changes nothing.
"""

from typing import NamedTuple

import numpy as np

from drone_sim.controller import Briefing
from drone_sim.simulation.world import kept_per_tick, noise_levels
from drone_sim.support.jit import Record, kernel, light_kernel
from drone_sim.support.maths import clip, lagged, wrap
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import (
    MODEL_FIELDS,
    acceleration,
    clip_thrust,
    integrate,
    load,
    nominal_models,
    step,
    store,
)
from drone_sim.vehicles.planar.state import LEFT, PITCH, RIGHT, STATE_NAMES, State, Thrusts

STATES = len(STATE_NAMES)
WIND_X, WIND_Z, MASS, IMBALANCE, SIZE = range(STATES, STATES + 5)  # what the filter holds after the state
NUDGE = 1e-6  # the step of the Jacobian's finite differences

BELIEF = np.dtype(
    [
        *MODEL_FIELDS,  # the drone and the air as estimated, for planners to call `step` with
        ("left", float),  # N that the rotor gave at the time of the measurement
        ("right", float),
        ("hover", float),  # N from each rotor at a spawn
        ("nominal_mass", float),  # kg; the first guess
        ("nominal_imbalance", float),  # the first guess at the left rotor's gain less 1; the right's mirrors it
        ("thrust_kept", float),  # the share of a rotor's distance from its command that is left after a tick
        ("age", int),  # ticks since the spawn
        ("observation_delay", int),  # ticks
        ("mean", float, SIZE),
        ("covariance", float, (SIZE, SIZE)),
        ("jacobian", float, (STATES, SIZE)),  # of the next state, by the filter's values
        ("scratch", float, (STATES, SIZE)),
        ("prior", float, SIZE),  # variances at a spawn
        ("drift", float, SIZE),  # variances that each tick adds
        ("noise", float, STATES),  # variances of a measurement
        ("outlook", float, STATES + 2),  # the state and the two thrusts when the next command takes effect
    ]
)


class Filters(NamedTuple):
    """N estimators, as kernels take them."""

    beliefs: np.ndarray  # (N,) of BELIEF
    sent: np.ndarray  # (N, delays + 1, 2) N; the commands that no measurement has shown yet, oldest first


class Estimator:
    """Each tick: `estimate` with the measurement, then `commit` the thrusts that were sent."""

    def __init__(self, briefing: Briefing) -> None:
        conditions, drone = briefing.conditions, briefing.drone
        self.active = not conditions.calm
        self.models = beliefs = nominal_models(drone, briefing.count, BELIEF)
        beliefs["nominal_mass"], beliefs["hover"] = drone.mass, drone.hover_thrust
        beliefs["drag"], beliefs["thrust_kept"] = conditions.drag, kept_per_tick(conditions.motor_lag)
        beliefs["observation_delay"] = conditions.observation_delay
        noise = noise_levels(conditions) ** 2 + 1e-10
        wind = conditions.wind**2 / 4 + conditions.gust**2
        gust = conditions.gust**2 * (1 - kept_per_tick(conditions.gust_time) ** 2)
        build = conditions.mass_error**2 + conditions.gain_error**2
        # The gain that both rotors share is not estimated, so it shows as torque noise.
        torque = (conditions.gain_error * drone.thrust_max * drone.arm / drone.inertia * TICK / 3) ** 2
        beliefs["noise"] = noise
        beliefs["prior"] = [*noise, wind, wind, build * drone.mass**2 / 3, conditions.gain_error**2 / 3]
        beliefs["drift"] = [1e-9, 1e-9, 1e-9, 1e-7, 1e-7, torque + 1e-7, gust, gust, 0.0, 0.0]
        sent = np.zeros((briefing.count, conditions.observation_delay + conditions.command_delay + 1, 2))
        self.filters = Filters(beliefs, sent)

    def reset(self, which: np.ndarray) -> None:
        """Start afresh for the drones in the (N,) mask."""
        self.models["age"][which] = 0

    def estimate(self, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
        """The (N, 6) states that the next commands will act on, from (N, 6) measurements and the (N,) mask."""
        return _estimate_all(*self.filters, measured, flying) if self.active else measured

    def commit(self, commands: np.ndarray) -> None:
        """Remember the commands that were sent. Their first two columns are the thrusts, in N."""
        if self.active:
            _commit_all(*self.filters, commands)


@light_kernel
def _adopt(belief: Record) -> None:
    """Make the record's model agree with its mean."""
    mean = belief.mean
    belief.wind_x, belief.wind_z = mean[WIND_X], mean[WIND_Z]
    belief.mass = clip(mean[MASS], 0.05 * belief.nominal_mass, 20.0 * belief.nominal_mass)
    belief.left_gain, belief.right_gain = 1.0 + mean[IMBALANCE], 1.0 - mean[IMBALANCE]


@light_kernel
def _begin(belief: Record, sent: np.ndarray, i: int, measured: State) -> None:
    for row in range(SIZE):
        belief.mean[row] = 0.0
        for column in range(SIZE):
            belief.covariance[row, column] = belief.prior[row] if row == column else 0.0
    store(belief.mean, measured)
    belief.mean[MASS], belief.mean[IMBALANCE] = belief.nominal_mass, belief.nominal_imbalance
    belief.left = belief.right = belief.hover
    for slot in range(sent.shape[1]):
        sent[i, slot, LEFT] = sent[i, slot, RIGHT] = belief.hover


@light_kernel
def _predict(belief: Record, left: float, right: float) -> None:
    """Carry the filter one tick on, under the command in N that reached the rotors then."""
    belief.left = lagged(belief.left, left, belief.thrust_kept)
    belief.right = lagged(belief.right, right, belief.thrust_kept)
    mean, covariance, jacobian, scratch = belief.mean, belief.covariance, belief.jacobian, belief.scratch
    following = step(load(mean), belief.left, belief.right, belief, TICK)
    for column in range(SIZE):
        kept = mean[column]
        mean[column] += NUDGE
        _adopt(belief)
        nudged = step(load(mean), belief.left, belief.right, belief, TICK)
        mean[column] = kept
        for row in range(STATES):
            jacobian[row, column] = (nudged[row] - following[row]) / NUDGE
    store(mean, following)
    # Only the state's rows of the transition differ from the identity.
    for row in range(STATES):
        for column in range(SIZE):
            total = 0.0
            for k in range(SIZE):
                total += jacobian[row, k] * covariance[k, column]
            scratch[row, column] = total
    for row in range(STATES):
        for column in range(row + 1):
            total = 0.0
            for k in range(SIZE):
                total += scratch[row, k] * jacobian[column, k]
            covariance[row, column] = covariance[column, row] = total
        for column in range(STATES, SIZE):
            covariance[row, column] = covariance[column, row] = scratch[row, column]
    for row in range(SIZE):
        covariance[row, row] += belief.drift[row]


@light_kernel
def _correct(belief: Record, measured: State) -> None:
    """The six noises are independent, so one scalar update each is exact."""
    mean, covariance, scratch = belief.mean, belief.covariance, belief.scratch
    for seen in range(STATES):
        surprise = measured[seen] - mean[seen]
        if seen == PITCH:
            surprise = wrap(surprise)
        weight = 1.0 / (covariance[seen, seen] + belief.noise[seen])
        for row in range(SIZE):
            scratch[0, row] = covariance[seen, row]
        for row in range(SIZE):
            mean[row] += scratch[0, row] * weight * surprise
            for column in range(SIZE):
                covariance[row, column] -= scratch[0, row] * scratch[0, column] * weight


@light_kernel
def estimate(filters: Filters, i: int, measured: State) -> State:
    """Take in a measurement of drone `i`. Returns the state that its next command will act on."""
    belief, sent = filters.beliefs[i], filters.sent
    if belief.age == 0:
        _begin(belief, sent, i, measured)
    else:
        if belief.age > belief.observation_delay:  # until then the sensors still report the spawn
            _predict(belief, sent[i, 0, LEFT], sent[i, 0, RIGHT])
        _correct(belief, measured)
    _adopt(belief)
    state, left, right = load(belief.mean), belief.left, belief.right
    for slot in range(1 + max(0, belief.observation_delay - belief.age), sent.shape[1]):
        left = lagged(left, sent[i, slot, LEFT], belief.thrust_kept)
        right = lagged(right, sent[i, slot, RIGHT], belief.thrust_kept)
        state = step(state, left, right, belief, TICK)
    belief.age += 1
    store(belief.outlook, state)
    belief.outlook[STATES + LEFT], belief.outlook[STATES + RIGHT] = left, right
    # Seen one mean lag ahead, a drone with lagging rotors moves like one with instant rotors.
    lag = TICK * belief.thrust_kept / (1.0 - belief.thrust_kept)
    x, z, pitch, vx, vz, rate = integrate(state, acceleration(state, left, right, belief), lag)
    return x, z, wrap(pitch), vx, vz, rate


@light_kernel
def _commit(filters: Filters, i: int, thrusts: Thrusts) -> None:
    sent, last = filters.sent, filters.sent.shape[1] - 1
    for rotor in range(len(thrusts)):
        for slot in range(last):
            sent[i, slot, rotor] = sent[i, slot + 1, rotor]
        sent[i, last, rotor] = clip_thrust(thrusts[rotor], filters.beliefs[i])


@light_kernel
def first_estimate(filters: Filters | None, i: int, measured: State) -> State:
    """For an environment: start drone i's episode. With no filters, the measurement is the estimate."""
    if filters is None:
        return measured
    filters.beliefs[i].age = 0
    return estimate(filters, i, measured)


@light_kernel
def next_estimate(filters: Filters | None, i: int, thrusts: Thrusts, measured: State) -> State:
    """For `compile_tick`: take in drone i's command, and the measurement that followed it."""
    if filters is None:
        return measured
    _commit(filters, i, thrusts)
    return estimate(filters, i, measured)


@kernel
def _estimate_all(beliefs: np.ndarray, sent: np.ndarray, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
    states = measured.copy()
    for i in range(len(beliefs)):
        if flying[i]:
            store(states[i], estimate(Filters(beliefs, sent), i, load(measured[i])))
    return states


@light_kernel
def _commit_all(beliefs: np.ndarray, sent: np.ndarray, commands: np.ndarray) -> None:
    for i in range(len(beliefs)):
        _commit(Filters(beliefs, sent), i, (commands[i, LEFT], commands[i, RIGHT]))
