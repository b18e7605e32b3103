"""A state estimator that makes up for noise, delay and lag, and learns the wind and the drone's build.

An extended Kalman filter runs at the time of the measurement. Its values are the state, the wind's force, the mass, and
the rotors' imbalance about each axis. The commands still on their way then carry that estimate forward to the moment
at which the next command takes effect. In calm conditions it changes nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from drone_sim.controller import Briefing
from drone_sim.simulation.world import kept_per_tick
from drone_sim.support.jit import Record, kernel, light_kernel, looping_kernel
from drone_sim.support.maths import clip, lagged, put, wrap
from drone_sim.units import TICK
from drone_sim.vehicles.kernels import by_vehicle, load, step
from drone_sim.vehicles.model import State, clip_thrust
from drone_sim.vehicles.planar import physics as planar
from drone_sim.vehicles.planar.state import LEFT, PITCH, RIGHT
from drone_sim.vehicles.quadrotor import physics as quadrotor
from drone_sim.vehicles.quadrotor.state import QW, QX
from drone_sim.vehicles.vehicle import Vehicle, nominal_models, vehicle_of

NUDGE = 1e-6  # the step of the Jacobian's finite differences


def _belief_fields(vehicle: Vehicle) -> list[tuple]:
    """What a belief has besides a model's fields, which hold the drone and the air as estimated."""
    states, rotors, turns = len(vehicle.state_names), len(vehicle.rotor_names), len(vehicle.torque_signs)
    size = states + len(vehicle.axes) + 1 + turns
    return [
        ("thrusts", float, rotors),  # N that each rotor gave at the time of the measurement
        ("hover", float),  # N from each rotor at a spawn
        ("nominal_mass", float),  # kg; the first guess
        ("nominal_imbalance", float),  # the first guess at the imbalance about the first axis
        ("torque_signs", float, (turns, rotors)),  # an imbalance adds these times itself to the rotors' gains
        ("thrust_kept", float),  # the share of a rotor's distance from its command that is left after a tick
        ("age", int),  # ticks since the spawn
        ("observation_delay", int),  # ticks
        ("mean", float, size),
        ("covariance", float, (size, size)),
        ("jacobian", float, (states, size)),  # of the next state, by the filter's values
        ("scratch", float, (states, size)),
        ("prior", float, size),  # variances at a spawn
        ("drift", float, size),  # variances that each tick adds
        ("noise", float, states),  # variances of a measurement
        ("outlook", float, states + rotors),  # the state and the thrusts when the next command takes effect
    ]


class Filters(NamedTuple):
    """N estimators, as kernels take them."""

    beliefs: np.ndarray  # (N,) records; each is a model too
    sent: np.ndarray  # (N, delays + 1, rotors) N; the commands that no measurement has shown yet, oldest first


class Estimator:
    """Each tick: `estimate` with the measurement, then `commit` the thrusts that were sent."""

    def __init__(self, briefing: Briefing) -> None:
        conditions, drone, vehicle = briefing.conditions, briefing.drone, vehicle_of(briefing.drone)
        states, axes, turns = len(vehicle.state_names), len(vehicle.axes), len(vehicle.torque_signs)
        self.active = not conditions.calm
        self.mass_column = states + axes  # of the filter's values; the imbalances follow it
        self.models = beliefs = nominal_models(drone, briefing.count, _belief_fields(vehicle))
        beliefs["nominal_mass"], beliefs["hover"] = drone.mass, drone.hover_thrust
        beliefs["thrust_kept"], beliefs["torque_signs"] = kept_per_tick(conditions.motor_lag), vehicle.torque_signs
        for name in (*vehicle.drags, "observation_delay"):
            beliefs[name] = getattr(conditions, name)
        beliefs["noise"] = noise = vehicle.noise_levels(conditions) ** 2 + 1e-10
        wind = conditions.wind**2 / 4 + conditions.gust**2
        build = conditions.mass_error**2 + conditions.gain_error**2
        beliefs["prior"] = [*noise, *[wind] * axes, build * drone.mass**2 / 3, *[conditions.gain_error**2 / 3] * turns]
        drift = np.full(states, 1e-9)
        drift[vehicle.velocity] = 1e-7
        # The gain that all rotors share is not estimated, so it shows as torque noise.
        turning = drone.turning(conditions.gain_error * drone.thrust_max)
        drift[vehicle.rates] = [(each * TICK / 3) ** 2 + 1e-7 for each in turning]
        gust = conditions.gust**2 * (1 - kept_per_tick(conditions.gust_time) ** 2)
        beliefs["drift"] = [*drift, *[gust] * axes, 0.0, *[0.0] * turns]
        sent = np.zeros((briefing.count, conditions.observation_delay + conditions.command_delay + 1, drone.rotors))
        self.filters = Filters(beliefs, sent)

    def reset(self, which: np.ndarray) -> None:
        """Start afresh for the drones in the (N,) mask."""
        self.models["age"][which] = 0

    def estimate(self, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
        """The (N, columns) states that the next commands will act on, from measurements and the (N,) mask."""
        return _estimate_all(*self.filters, measured, flying) if self.active else measured

    def commit(self, commands: np.ndarray) -> None:
        """Remember the commands that were sent. Their first columns are the thrusts, in N."""
        if self.active:
            _commit_all(*self.filters, commands)


@light_kernel
def _planar_innovation(belief: Record, measured: State, column: int) -> float:
    difference = measured[column] - belief.mean[column]
    return wrap(difference) if column == PITCH else difference


@light_kernel
def _quadrotor_innovation(belief: Record, measured: State, column: int) -> float:
    agreement = 0.0
    if QX <= column <= QW:  # a quaternion and its negative are one attitude
        for each in range(QX, QW + 1):
            agreement += measured[each] * belief.mean[each]
    return (-measured[column] if agreement < 0.0 else measured[column]) - belief.mean[column]


@light_kernel
def _planar_lead(belief: Record, state: Any, thrusts: np.ndarray, seconds: float) -> State:
    accelerations = planar.acceleration(state, thrusts[LEFT], thrusts[RIGHT], belief)
    x, z, pitch, vx, vz, rate = planar.integrate(state, accelerations, seconds)
    return x, z, wrap(pitch), vx, vz, rate


# How far one column of a measurement is from the mean, the short way round.
_innovation = by_vehicle(planar=_planar_innovation, quadrotor=_quadrotor_innovation)
# The state some seconds on, in the form in which a measurement gives it.
_lead = by_vehicle(planar=_planar_lead, quadrotor=quadrotor.step)


@light_kernel
def _adopt(belief: Record) -> None:
    """Make the record's model agree with its mean."""
    mean, wind = belief.mean, len(belief.noise)
    mass = wind + len(belief.air)
    for axis in range(len(belief.air)):
        belief.air[axis] = mean[wind + axis]
    belief.mass = clip(mean[mass], 0.05 * belief.nominal_mass, 20.0 * belief.nominal_mass)
    for rotor in range(len(belief.gains)):
        gain = 1.0
        for turn in range(len(belief.torque_signs)):
            gain += belief.torque_signs[turn, rotor] * mean[mass + 1 + turn]
        belief.gains[rotor] = gain


@light_kernel
def _begin(belief: Record, sent: np.ndarray, measured: State) -> None:
    size, mass = len(belief.mean), len(measured) + len(belief.air)
    for row in range(size):
        belief.mean[row] = 0.0
        for column in range(size):
            belief.covariance[row, column] = belief.prior[row] if row == column else 0.0
    put(belief.mean, 0, measured)
    put(belief.mean, mass, (belief.nominal_mass, belief.nominal_imbalance))
    for slot in range(len(sent)):
        for rotor in range(len(belief.thrusts)):
            belief.thrusts[rotor] = sent[slot, rotor] = belief.hover


@looping_kernel
def _predict(belief: Record, command: np.ndarray) -> None:
    """Carry the filter one tick on, under the command in N that reached the rotors then."""
    mean, covariance, jacobian, scratch = belief.mean, belief.covariance, belief.jacobian, belief.scratch
    states, size = len(belief.noise), len(mean)
    for rotor in range(len(belief.thrusts)):
        belief.thrusts[rotor] = lagged(belief.thrusts[rotor], command[rotor], belief.thrust_kept)
    following = step(belief, load(belief, mean), belief.thrusts, TICK)
    for column in range(size):
        kept = mean[column]
        mean[column] += NUDGE
        _adopt(belief)
        nudged = step(belief, load(belief, mean), belief.thrusts, TICK)
        mean[column] = kept
        for row in range(states):
            jacobian[row, column] = (nudged[row] - following[row]) / NUDGE
    put(mean, 0, following)
    # Only the state's rows of the transition differ from the identity.
    for row in range(states):
        for column in range(size):
            total = 0.0
            for k in range(size):
                total += jacobian[row, k] * covariance[k, column]
            scratch[row, column] = total
    for row in range(states):
        for column in range(row + 1):
            total = 0.0
            for k in range(size):
                total += scratch[row, k] * jacobian[column, k]
            covariance[row, column] = covariance[column, row] = total
        for column in range(states, size):
            covariance[row, column] = covariance[column, row] = scratch[row, column]
    for row in range(size):
        covariance[row, row] += belief.drift[row]


@looping_kernel
def _correct(belief: Record, measured: State) -> None:
    """The columns' noises are taken as independent, so each gets a scalar update of its own."""
    mean, covariance, scratch = belief.mean, belief.covariance, belief.scratch
    for seen in range(len(measured)):
        innovation = _innovation(belief, measured, seen)
        weight = 1.0 / (covariance[seen, seen] + belief.noise[seen])
        for row in range(len(mean)):
            scratch[0, row] = covariance[seen, row]
        for row in range(len(mean)):
            mean[row] += scratch[0, row] * weight * innovation
            for column in range(len(mean)):
                covariance[row, column] -= scratch[0, row] * scratch[0, column] * weight


@light_kernel
def estimate(filters: Filters, i: int, measured: State) -> State:
    """Take in a measurement of drone `i`. Returns the state that its next command will act on."""
    belief, sent = filters.beliefs[i], filters.sent[i]
    if belief.age == 0:
        _begin(belief, sent, measured)
    else:
        if belief.age > belief.observation_delay:  # until then the sensors still report the spawn
            _predict(belief, sent[0])
        _correct(belief, measured)
    _adopt(belief)
    state, thrusts = load(belief, belief.mean), belief.outlook[len(measured) :]
    put(thrusts, 0, belief.thrusts)
    for slot in range(1 + max(0, belief.observation_delay - belief.age), len(sent)):
        for rotor in range(len(belief.thrusts)):
            thrusts[rotor] = lagged(thrusts[rotor], sent[slot, rotor], belief.thrust_kept)
        state = step(belief, state, thrusts, TICK)
    belief.age += 1
    put(belief.outlook, 0, state)
    # Seen one mean lag ahead, a drone with lagging rotors moves like one with instant rotors.
    return _lead(belief, state, thrusts, TICK * belief.thrust_kept / (1.0 - belief.thrust_kept))


@light_kernel
def _commit(filters: Filters, i: int, thrusts: Any) -> None:
    belief, sent, last = filters.beliefs[i], filters.sent, filters.sent.shape[1] - 1
    for rotor in range(len(belief.thrusts)):
        for slot in range(last):
            sent[i, slot, rotor] = sent[i, slot + 1, rotor]
        sent[i, last, rotor] = clip_thrust(thrusts[rotor], belief)


@light_kernel
def first_estimate(filters: Filters | None, i: int, measured: State) -> State:
    """For an environment: start drone i's episode. With no filters, the measurement is the estimate."""
    if filters is None:
        return measured
    filters.beliefs[i].age = 0
    return estimate(filters, i, measured)


@light_kernel
def next_estimate(filters: Filters | None, i: int, thrusts: Any, measured: State) -> State:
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
            put(states[i], 0, estimate(Filters(beliefs, sent), i, load(beliefs[i], measured[i])))
    return states


@light_kernel
def _commit_all(beliefs: np.ndarray, sent: np.ndarray, commands: np.ndarray) -> None:
    for i in range(len(beliefs)):
        _commit(Filters(beliefs, sent), i, commands[i])
