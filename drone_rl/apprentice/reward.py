"""Inverse reinforcement learning: weights under which the controller's features match the pilot's.

Features are counted in units of the pilot's own, so a weight is a share of the pilot's cost. The controller
step designs a controller for the weights and flies it in the learned model. The max-margin step finds the
weights under which the pilot beats every controller so far by the most, near to the last weights.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize
from scipy.signal import lfilter

from drone_controllers.aerobatics.apprentice import LearnedModelAndCost
from drone_controllers.aerobatics.cost import ERRORS, FEATURES, emphasis, targets
from drone_controllers.aerobatics.model import INTEGRAL, INTEGRAL_KEPT, Model, PriorKnowledge
from drone_rl.apprentice.model_rollouts import draw_winds, roll_out_in_model
from drone_rl.apprentice.segments import Demonstration, FlightSegment
from drone_sim.support.maths import wrap
from drone_sim.tasks.aerobatics.manoeuvre import Ideal, idealise
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import PITCH

ROLLOUTS = 5  # simulated flights for each demonstration, in each round
MATCHED = 0.03  # the relative mismatch at which the search stops
STEP_SIZE = 2.0  # how far a margin pulls the weights, against their divergence from the last ones
MOST_FACTOR = 2.0  # by which one step may change a weight
LEAST_SHARE = 1e-3  # no feature becomes free, which keeps the controller's problem well posed
LEAST_FEATURE = 1e-12  # added to each expectation, so that their ratios are finite


@dataclass(frozen=True)
class Inference:
    """The result of one round."""

    weights: np.ndarray  # (F,), one for each of `FEATURES`
    pilot: np.ndarray  # (F,); the pilot's feature expectations
    apprentice: np.ndarray  # (F,); those of the controller designed for `weights`

    @property
    def mismatch(self) -> float:
        """The RMS over the features of the log of their ratio."""
        return float(np.sqrt(np.mean(np.log(self.apprentice / self.pilot) ** 2)))


def features(ideal: Ideal, model: Model, segment: FlightSegment) -> np.ndarray:
    """(T, F): each feature on each tick of a segment, as far as the manoeuvre goes."""
    wanted = targets(ideal, model)[segment.start :][: len(segment.commands)]
    count, commands = len(wanted), segment.commands + model.offset
    last = np.r_[commands[:1], commands[: count - 1]]
    # The rotors' thrusts are not measured, and no feature reads them.
    errors = np.c_[segment.states[:count], last, last, np.zeros(count), commands[:count]] - wanted
    errors[:, PITCH] = wrap(errors[:, PITCH].copy())
    errors[:, INTEGRAL] = lfilter([0.0, TICK], [1.0, -INTEGRAL_KEPT], errors[:, PITCH])
    return (errors @ ERRORS.T) ** 2 * emphasis(ideal)[segment.start :][:count]


class DemonstratedManoeuvre:
    """The demonstrations of one manoeuvre, and the same flights for a controller to try."""

    def __init__(
        self, prior: PriorKnowledge, model: Model, layout: dict | None, shown: list[FlightSegment], seed: int
    ) -> None:
        self.prior, self.layout, self.shown = prior, layout, shown
        self.ideal = idealise(layout, prior.arena)
        self.pilot = [features(self.ideal, model, segment) for segment in shown]
        length = len(self.ideal.states) + prior.conditions.observation_delay + 1
        random = np.random.default_rng(seed)
        self.winds = np.hstack([draw_winds(prior, model, each, length, ROLLOUTS, random) for each in shown])
        self.seeds = range(seed, seed + self.winds.shape[1])

    def attempt(self, model_and_cost: LearnedModelAndCost) -> list[np.ndarray]:
        """For each demonstration, the controller's (T, F) features on the same ticks, as a mean over its rollouts."""
        flown = roll_out_in_model(self.prior, model_and_cost, self.layout, self.winds, self.seeds)
        each = np.array([features(self.ideal, model_and_cost.model, segment) for segment in flown])
        means = each.reshape(len(self.shown), ROLLOUTS, -1, len(FEATURES)).mean(axis=1)
        return [
            mean[segment.start - flown[0].start :][: len(ticks)]
            for mean, segment, ticks in zip(means, self.shown, self.pilot, strict=True)
        ]


def _expectation(per_manoeuvre: Iterable[list[np.ndarray]]) -> np.ndarray:
    return np.concatenate(list(chain(*per_manoeuvre))).mean(axis=0) + LEAST_FEATURE


def max_margin_step(shares: np.ndarray, excesses: np.ndarray) -> np.ndarray:
    """Maximise t - KL(w, `shares`) / STEP_SIZE over shares w, such that w . excess >= t for each row.

    A row of `excesses` is one controller's features over the pilot's, less one. Without the divergence, early
    weights fall on a few features, and their controllers fly too badly to be learned from.
    """

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = np.log(point[:-1] / shares)
        return point[:-1] @ logs / STEP_SIZE - point[-1], np.r_[(logs + 1.0) / STEP_SIZE, -1.0]

    low = np.minimum(np.maximum(shares / MOST_FACTOR, LEAST_SHARE), shares)
    best = minimize(
        loss,
        np.r_[shares, (excesses @ shares).min()],
        jac=True,
        method="SLSQP",
        bounds=Bounds(np.r_[low, -np.inf], np.r_[shares * MOST_FACTOR, np.inf]),
        constraints=[
            LinearConstraint(np.c_[excesses, -np.ones(len(excesses))], lb=0.0),
            LinearConstraint(np.r_[np.ones(len(shares)), 0.0], 1.0, 1.0),
        ],
        tol=1e-10,
    ).x[:-1]
    return best / best.sum()


def infer_weights(
    prior: PriorKnowledge,
    model: Model,
    demonstrations: Sequence[Demonstration],
    rounds: int,
    first_seed: int,
    progress: Callable[[], None] = lambda: None,
) -> Inference:
    """Alternate the two steps from equal shares for at most `rounds`, and return the closest match.

    The rollouts' seeds count up from `first_seed`. `progress` is called after each round.
    """
    layouts = {repr(each.layout): each.layout for each in demonstrations}.values()
    manoeuvres = [
        DemonstratedManoeuvre(
            prior, model, layout, [d.segment for d in demonstrations if d.layout == layout], first_seed
        )
        for layout in layouts
    ]
    pilot = _expectation(manoeuvre.pilot for manoeuvre in manoeuvres)
    shares, tried = np.full(len(FEATURES), 1.0 / len(FEATURES)), []
    for _ in range(rounds):
        model_and_cost = LearnedModelAndCost(model, shares / pilot)
        tried.append(
            Inference(model_and_cost.weights, pilot, _expectation(each.attempt(model_and_cost) for each in manoeuvres))
        )
        progress()
        if tried[-1].mismatch < MATCHED:
            break
        shares = max_margin_step(shares, np.array([each.apprentice / pilot - 1.0 for each in tried]))
    return min(tried, key=lambda each: each.mismatch)
