"""A state estimator that makes up for noise, delay and lag, and learns the wind and the drone's build.

An extended Kalman filter runs at the time of the measurement, on ten values: the state, the wind force,
the mass and the imbalance of the rotors. The commands still on their way then carry that estimate
forward to the moment at which the next command will bite. In calm conditions it changes nothing.
"""

import numpy as np

from drone_sim.controller import Briefing
from drone_sim.simulation.world import kept_per_tick, noise_levels
from drone_sim.support.jit import Record, fields, kernel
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
from drone_sim.vehicles.planar.state import PITCH, State

WIND_X, WIND_Z, MASS, IMBALANCE, SIZE = 6, 7, 8, 9, 10
NUDGE = 1e-6

BELIEF = np.dtype(
    [
        *MODEL_FIELDS,  # the drone and the air as estimated, for planners to call `step` with
        *fields(float, "left right hover nominal_mass nominal_imbalance thrust_kept"),
        *fields(int, "age observation_delay"),
        ("mean", float, SIZE),
        ("covariance", float, (SIZE, SIZE)),
        ("jacobian", float, (6, SIZE)),
        ("scratch", float, (6, SIZE)),
        ("prior", float, SIZE),
        ("drift", float, SIZE),
        ("noise", float, 6),
        ("outlook", float, 8),  # the state and the rotors' thrusts, for planners that model the lag
    ]
)


class Estimator:
    """Each tick: `estimate` with the measurement, then `commit` the thrusts that were sent."""

    def __init__(self, briefing: Briefing) -> None:
        conditions, drone = briefing.conditions, briefing.drone
        self.active = not conditions.calm
        self.models = beliefs = nominal_models(drone, briefing.count, BELIEF)
        beliefs["nominal_mass"], beliefs["hover"] = drone.mass, drone.mass * drone.gravity / 2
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
        self.sent = np.zeros((briefing.count, conditions.observation_delay + conditions.command_delay + 1, 2))

    def reset(self, which: np.ndarray) -> None:
        self.models["age"][which] = 0

    def estimate(self, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
        """The (N, 6) states that the next commands will act on."""
        return _estimate_all(self.models, self.sent, measured, flying) if self.active else measured

    def commit(self, thrusts: np.ndarray) -> None:
        if self.active:
            _commit_all(self.models, self.sent, thrusts)


@kernel
def _adopt(belief: Record) -> None:
    """Make the record's model agree with its mean."""
    mean = belief.mean
    belief.wind_x, belief.wind_z = mean[WIND_X], mean[WIND_Z]
    belief.mass = clip(mean[MASS], 0.05 * belief.nominal_mass, 20.0 * belief.nominal_mass)
    belief.left_gain, belief.right_gain = 1.0 + mean[IMBALANCE], 1.0 - mean[IMBALANCE]


@kernel
def _begin(belief: Record, sent: np.ndarray, i: int, measured: State) -> None:
    for row in range(SIZE):
        belief.mean[row] = 0.0
        for column in range(SIZE):
            belief.covariance[row, column] = belief.prior[row] if row == column else 0.0
    store(belief.mean, measured)
    belief.mean[MASS], belief.mean[IMBALANCE] = belief.nominal_mass, belief.nominal_imbalance
    belief.left = belief.right = belief.hover
    for slot in range(sent.shape[1]):
        sent[i, slot, 0] = sent[i, slot, 1] = belief.hover


@kernel
def _predict(belief: Record, left: float, right: float) -> None:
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
        for row in range(6):
            jacobian[row, column] = (nudged[row] - following[row]) / NUDGE
    store(mean, following)
    # Only the state's rows of the transition differ from the identity.
    for row in range(6):
        for column in range(SIZE):
            total = 0.0
            for k in range(SIZE):
                total += jacobian[row, k] * covariance[k, column]
            scratch[row, column] = total
    for row in range(6):
        for column in range(row + 1):
            total = 0.0
            for k in range(SIZE):
                total += scratch[row, k] * jacobian[column, k]
            covariance[row, column] = covariance[column, row] = total
        for column in range(6, SIZE):
            covariance[row, column] = covariance[column, row] = scratch[row, column]
    for row in range(SIZE):
        covariance[row, row] += belief.drift[row]


@kernel
def _correct(belief: Record, measured: State) -> None:
    """The six noises are independent, so one scalar update each is exact."""
    mean, covariance, scratch = belief.mean, belief.covariance, belief.scratch
    for seen in range(6):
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


@kernel
def estimate(belief: Record, sent: np.ndarray, i: int, measured: State) -> State:
    if belief.age == 0:
        _begin(belief, sent, i, measured)
    else:
        if belief.age > belief.observation_delay:  # until then the sensors still report the spawn
            _predict(belief, sent[i, 0, 0], sent[i, 0, 1])
        _correct(belief, measured)
    _adopt(belief)
    state, left, right = load(belief.mean), belief.left, belief.right
    for slot in range(1 + max(0, belief.observation_delay - belief.age), sent.shape[1]):
        left = lagged(left, sent[i, slot, 0], belief.thrust_kept)
        right = lagged(right, sent[i, slot, 1], belief.thrust_kept)
        state = step(state, left, right, belief, TICK)
    belief.age += 1
    store(belief.outlook, state)
    belief.outlook[6], belief.outlook[7] = left, right
    # Seen one mean lag ahead, a drone with lagging rotors moves like one with instant rotors.
    lag = TICK * belief.thrust_kept / (1.0 - belief.thrust_kept)
    x, z, pitch, vx, vz, rate = integrate(state, acceleration(state, left, right, belief), lag)
    return x, z, wrap(pitch), vx, vz, rate


@kernel
def commit(belief: Record, sent: np.ndarray, i: int, left: float, right: float) -> None:
    last = sent.shape[1] - 1
    for slot in range(last):
        sent[i, slot, 0], sent[i, slot, 1] = sent[i, slot + 1, 0], sent[i, slot + 1, 1]
    sent[i, last, 0], sent[i, last, 1] = clip_thrust(left, belief), clip_thrust(right, belief)


@kernel
def _estimate_all(beliefs: np.ndarray, sent: np.ndarray, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
    states = measured.copy()
    for i in range(len(beliefs)):
        if flying[i]:
            store(states[i], estimate(beliefs[i], sent, i, load(measured[i])))
    return states


@kernel
def _commit_all(beliefs: np.ndarray, sent: np.ndarray, thrusts: np.ndarray) -> None:
    for i in range(len(beliefs)):
        commit(beliefs[i], sent, i, thrusts[i, 0], thrusts[i, 1])
