"""Fitting the model: least squares on accelerations, then the lagged criterion on simulated velocities."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import least_squares, minimize_scalar
from scipy.signal import lfilter

from drone_controllers.aerobatics.model import INPUTS, Model, PriorKnowledge
from drone_rl.apprentice.segments import FlightSegment, seconds
from drone_sim.errors import InputError
from drone_sim.simulation.world import kept_per_tick
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.planar.physics import step_batch
from drone_sim.vehicles.planar.state import PITCH, PITCH_RATE, STATE_NAMES, VX, VZ
from drone_sim.vehicles.vehicle import PLANAR

HORIZON = ticks(0.5)  # ticks that the lagged criterion simulates
SETTLING = ticks(0.4)  # ticks left out at the start of each segment, since the rotors' thrust there is unknown
MAX_LAG = 0.5  # s
LEAST_SECONDS = 2.0  # of usable flight
LEAST_VARIETY = 1e-3  # of a rotor's range; commands that vary less say nothing about the drone
RATES = [VX, VZ, PITCH_RATE]
# Floors that keep the weighting finite in calm air: noise on a rate, and force or torque left unexplained.
LEAST_NOISE, LEAST_PUSH = 1e-3, 0.05


def fit_model(prior: PriorKnowledge, segments: list[FlightSegment]) -> Model:
    """The lagged fit, started from the one-step fit."""
    return fit_lagged(prior, segments, fit_one_step(prior, segments))


def lagged_commands(segment: FlightSegment, lag: float) -> np.ndarray:
    """(T, 2): the segment's commands after a first-order lag with a time constant of `lag` seconds."""
    kept, first = kept_per_tick(lag), segment.commands[0]
    return first + lfilter([1.0 - kept], [1.0, -kept], segment.commands - first, axis=0)


def long_enough(segments: list[FlightSegment]) -> list[FlightSegment]:
    """The segments that hold at least one window of `HORIZON` ticks after `SETTLING`."""
    return [segment for segment in segments if len(segment.commands) >= SETTLING + HORIZON]


def _check_informative(prior: PriorKnowledge, segments: list[FlightSegment]) -> None:
    if (usable := seconds(segments)) < LEAST_SECONDS:
        raise InputError(f"a fit needs {LEAST_SECONDS:g} s of flight, and these bags have {usable:.1f} s")
    left, right = np.concatenate([segment.commands for segment in segments]).T
    for name, values in (("turns", left - right), ("climbs or sinks", left + right)):
        if values.std() < LEAST_VARIETY * (prior.thrust_max - prior.thrust_min):
            raise InputError(f"the drone never {name} in these bags, so no model can be fitted to them")


def fit_one_step(prior: PriorKnowledge, segments: list[FlightSegment]) -> Model:
    """Linear least squares on each tick's acceleration. The lag is the one that best explains the turning."""
    segments = long_enough(segments)
    _check_informative(prior, segments)
    before = np.concatenate([segment.states[SETTLING:-1] for segment in segments])
    after = np.concatenate([segment.states[SETTLING + 1 :] for segment in segments])
    sin, cos = np.sin(before[:, PITCH]), np.cos(before[:, PITCH])

    def in_body_frame(across: np.ndarray, up: np.ndarray) -> np.ndarray:
        return np.r_[cos * across - sin * up, sin * across + cos * up]  # all forward values, then all upward

    def thrusts(lag: float) -> np.ndarray:
        return np.concatenate([lagged_commands(segment, lag)[SETTLING:] for segment in segments])

    def turning_error(lag: float) -> float:
        return float(np.linalg.lstsq(thrusts(lag), alpha, rcond=None)[1].sum())

    ax, az, alpha = (after - before)[:, RATES].T / TICK
    # The noise of the mean velocity, unlike that of either end, is independent of the difference's.
    speeds = in_body_frame(*((before + after)[:, [VX, VZ]].T / 2))
    lag = minimize_scalar(turning_error, bounds=(0.0, MAX_LAG), method="bounded").x
    rotors = thrusts(lag)
    upward = np.c_[rotors, np.ones(len(rotors))]
    regressors = np.c_[np.r_[np.zeros_like(upward), upward], -speeds]
    left, right, bias, drag = np.linalg.lstsq(regressors, in_body_frame(ax, az + prior.gravity), rcond=None)[0]
    mass, offset = 2.0 / (left + right), bias / (left + right)
    left, right = np.linalg.lstsq((rotors + offset) * [1.0, -1.0], alpha, rcond=None)[0]
    values = mass, (left - right) / (left + right), (left + right) / 2, max(drag * mass, 0.0), offset, lag
    return _checked(Model(*map(float, (*values, prior.gravity))))


def _checked(model: Model) -> Model:
    if not model.plausible:
        raise InputError(f"no drone explains these flights: the best fit is {model}; record livelier ones")
    return model


def predictions(prior: PriorKnowledge, model: Model, segments: list[FlightSegment]) -> tuple[np.ndarray, np.ndarray]:
    """Simulated and recorded states, each (W, HORIZON, 6), over windows that start from a recorded state."""
    starts, thrusts, recorded = [], [], []
    for segment in long_enough(segments):
        end = len(segment.commands) - (len(segment.commands) - SETTLING) % HORIZON
        starts.append(segment.states[SETTLING:end:HORIZON])
        thrusts.append(lagged_commands(segment, model.lag)[SETTLING:end].reshape(-1, HORIZON, INPUTS))
        recorded.append(segment.states[SETTLING + 1 : end + 1].reshape(-1, HORIZON, len(STATE_NAMES)))
    states, simulated = np.concatenate(starts), []
    models = model.records(prior, len(states))
    for commands in np.concatenate(thrusts).swapaxes(0, 1) + model.offset:
        states = step_batch(states, np.ascontiguousarray(commands), models)
        simulated.append(states)
    return np.stack(simulated, axis=1), np.concatenate(recorded)


def _error_factors(prior: PriorKnowledge, mass: float) -> list[np.ndarray]:
    """For each of `RATES`, the Cholesky factor of the errors that even a perfect model makes in a window.

    They come from the noise on each reading, the noise on the starting one, and the unknown wind.
    """
    conditions, clock = prior.conditions, np.arange(HORIZON)
    gusts = kept_per_tick(conditions.gust_time) ** abs(clock[:, None] - clock)
    wind = (conditions.wind**2 / 6 + conditions.gust**2 * gusts) / mass**2
    summed = TICK * np.tri(HORIZON)
    noises = np.maximum(PLANAR.noise_levels(conditions)[RATES], LEAST_NOISE)
    return [
        np.linalg.cholesky(noise**2 * (np.eye(HORIZON) + 1.0) + summed @ (push + LEAST_PUSH**2 * gusts) @ summed.T)
        for noise, push in zip(noises, (wind, wind, np.zeros_like(wind)), strict=True)
    ]


def fit_lagged(prior: PriorKnowledge, segments: list[FlightSegment], guess: Model) -> Model:
    """Minimise the error of simulating `HORIZON` ticks ahead, weighted so that wind is not taken for drag."""
    factors = _error_factors(prior, guess.mass)

    def errors(values: np.ndarray) -> np.ndarray:
        simulated, recorded = predictions(prior, Model._make([*values, guess.gravity]), segments)
        missed = (recorded - simulated)[..., RATES].T
        return np.ravel([solve_triangular(*pair, lower=True) for pair in zip(factors, missed, strict=True)])

    low = [1e-3 * guess.mass, -1.0, 0.0, 0.0, -np.inf, 0.0]
    high = [np.inf, 1.0, np.inf, np.inf, np.inf, MAX_LAG]
    best = least_squares(errors, guess[:-1], bounds=(low, high), x_scale="jac", max_nfev=50).x
    return _checked(Model._make([*best.tolist(), guess.gravity]))


def prediction_error(prior: PriorKnowledge, model: Model, segments: list[FlightSegment]) -> np.ndarray:
    """The RMS error in each of `RATES` after `HORIZON` ticks."""
    simulated, recorded = predictions(prior, model, segments)
    return np.sqrt(np.mean((recorded - simulated)[:, -1, RATES] ** 2, axis=0))
