"""The two phases of the controller's design, both by the shared iLQR and on the learned model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drone_controllers.aerobatics.cost import hessians, targets, weigh
from drone_controllers.aerobatics.model import BOTH, STATES, Model, PriorKnowledge, advance, differentiate
from drone_controllers.ilqr import adopt, backward_pass, judge, knot_fields, searching, solver_fields, steer
from drone_sim.errors import InputError
from drone_sim.simulation.world import kept_per_tick
from drone_sim.support.jit import Record, kernel
from drone_sim.tasks.aerobatics.manoeuvre import idealise
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.planar.state import VX, VZ, X, Z

RUN_ON = ticks(0.6)  # planned beyond the end, so that the last repetition is flown like the others
RESERVE = 0.05  # the share of a rotor's range, at each end, that the plan leaves to feedback
TOLERANCE = 1e-4  # planning ends when a step promises less than this share of the cost
ITERATIONS = 200
WIND_KEPT = kept_per_tick(3.0)  # part of the wind is steady, and part is a gust that will pass

GUESS_WEIGHTS = weigh(x=1, z=3, pitch=30, vx=1, vz=1, pitch_rate=1, thrust=0.05, torque=0.05)

WIND, TRACKED = STATES, STATES + 2  # phase two's state also has the wind
KNOT = np.dtype([*knot_fields(STATES, 2), ("ideal", float, (BOTH,))])


@dataclass(frozen=True)
class Plan:
    states: np.ndarray  # (T + 1, STATES)
    inputs: np.ndarray  # (T + 1, 2)
    gains: np.ndarray  # (T + 1, 2, TRACKED), on the deviation from `states` and on the wind


class Planner:
    """Phase one: the cheapest flight in still air, within the thrust limits."""

    def __init__(self, told: PriorKnowledge, model: Model, layout: dict[str, Any] | None, weights: np.ndarray) -> None:
        self.model = model
        self.ideal = idealise(layout, told.arena, RUN_ON)
        self.record, self.thrust_kept = model.records(told)[0], kept_per_tick(model.lag)
        self.solver = np.zeros(1, solver_fields(STATES, 2))[0]
        self.knots = knots = np.zeros(len(self.ideal.states), KNOT)
        low, high = self.record["thrust_min"], self.record["thrust_max"]
        knots["low"], knots["high"] = low + RESERVE * (high - low), high - RESERVE * (high - low)
        knots["ideal"] = targets(self.ideal, model)
        knots["hessian"] = hessians(self.ideal, weights)
        self.solver["stiffness"] = knots["hessian"][0, -1, -1]

    def guess(self) -> None:
        """Start from feedback about the ideal trajectory, although no drone can fly that exactly.

        Position counts for little here, or the feedback would give up a turn half-way to stay in place.
        """
        knots, problem = self.knots, (self.solver, self.knots, self.record, self.thrust_kept)
        knots["state"] = knots["trial_state"] = knots["ideal"][:, :STATES]
        knots["input"] = np.clip(knots["ideal"][:, STATES:], knots["low"], knots["high"])
        true = knots["hessian"].copy()
        knots["hessian"] = hessians(self.ideal, GUESS_WEIGHTS)
        self.solver["damping"] = 0.0
        linearise(*problem[1:])
        backward_pass(self.solver, knots)
        knots["hessian"] = true
        adopt(self.solver, knots, roll_out(*problem))

    def solve(self, tolerance: float = TOLERANCE) -> int:
        """Returns the number of iterations."""
        self.guess()
        problem = self.solver, self.knots, self.record, self.thrust_kept
        for iteration in range(1, ITERATIONS + 1):
            linearise(*problem[1:])
            backward_pass(self.solver, self.knots)
            if searching(self.solver) and -self.solver["slope"] < tolerance * self.solver["cost"]:
                return iteration
            while searching(self.solver):
                judge(self.solver, self.knots, roll_out(*problem))
        return ITERATIONS

    def tracking_gains(self) -> np.ndarray:
        """Phase two: LQR on the deviation from the plan, with the wind as two more states.

        The last command is a state, so the weight on changes of input now falls on changes of the deviation,
        and the plan's own swift changes are free. Every rotor gets feedback, even where the plan has it at a limit.
        """
        planned = self.knots
        knots = np.zeros(len(planned), knot_fields(TRACKED, 2))
        knots["low"], knots["high"] = -np.inf, np.inf
        places = np.r_[:STATES, TRACKED : TRACKED + 2]
        knots["jacobian"][:, :STATES, places] = planned["jacobian"]
        knots["hessian"][:, places[:, None], places] = planned["hessian"]
        push = TICK / self.model.mass
        for wind, position, velocity in ((WIND, X, VX), (WIND + 1, Z, VZ)):
            knots["jacobian"][:, [wind, position, velocity], wind] = WIND_KEPT, TICK * push, push
        backward_pass(np.zeros(1, solver_fields(TRACKED, 2))[0], knots)
        return knots["gain"].copy()


def design(told: PriorKnowledge, model: Model, layout: dict[str, Any] | None, weights: np.ndarray) -> Plan:
    """Both phases, for a course's layout."""
    planner = Planner(told, model, layout, weights)
    planner.solve()
    plan = Plan(planner.knots["state"].copy(), planner.knots["input"].copy(), planner.tracking_gains())
    if not (np.isfinite(plan.states).all() and np.isfinite(plan.gains).all()):
        raise InputError(f"no plan for this manoeuvre can be found with {model}")
    return plan


@kernel
def linearise(knots: np.ndarray, model: Record, thrust_kept: float) -> None:
    error = np.empty(BOTH)
    for k in range(len(knots)):
        knot = knots[k]
        differentiate(knot, model, thrust_kept)
        _cost(knot, knot.state, knot.input, error, knot.gradient)


@kernel
def roll_out(solver: Record, knots: np.ndarray, model: Record, thrust_kept: float) -> float:
    """Fly the line search's next trial, and return its cost."""
    total, error, gradient = 0.0, np.empty(BOTH), np.empty(BOTH)
    for k in range(len(knots) - 1):
        knot = knots[k]
        steer(solver, knot)
        total += _cost(knot, knot.trial_state, knot.trial_input, error, gradient)
        advance(knot, knots[k + 1].trial_state, model, thrust_kept)
    return total


@kernel
def _cost(knot: Record, state: np.ndarray, inputs: np.ndarray, error: np.ndarray, gradient: np.ndarray) -> float:
    for i in range(BOTH):
        error[i] = (state[i] if i < STATES else inputs[i - STATES]) - knot.ideal[i]
    total = 0.0
    for i in range(BOTH):
        slope = 0.0
        for j in range(BOTH):
            slope += knot.hessian[i, j] * error[j]
        gradient[i] = slope
        total += 0.5 * slope * error[i]
    return total
