"""The two phases of the controller's design, both by the shared iLQR and on the learned model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drone_controllers.aerobatics.cost import hessians, targets, weigh
from drone_controllers.aerobatics.model import INPUTS, STATES, VARIABLES, Model, PriorKnowledge, advance, differentiate
from drone_controllers.ilqr import adopt, backward_pass, judge, knot_fields, searching, solver_fields, steer
from drone_sim.errors import InputError
from drone_sim.simulation.world import kept_per_tick
from drone_sim.support.jit import Record, kernel
from drone_sim.tasks.aerobatics.manoeuvre import idealise
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.planar.state import VX, VZ, X, Z

RUN_ON = ticks(0.6)  # ticks planned beyond the end, so that the last repetition is flown like the others
RESERVE = 0.05  # the share of a rotor's range, at each end, that the plan leaves to feedback
TOLERANCE = 1e-4  # planning ends when a step promises less than this share of the cost
ITERATIONS = 200  # at most
WIND_KEPT = kept_per_tick(3.0)  # part of the wind is steady, and part is a gust that will pass

GUESS_WEIGHTS = weigh(x=1, z=3, pitch=30, vx=1, vz=1, pitch_rate=1, thrust=0.05, torque=0.05)

# Phase two's state is the planner's and then the wind's force, in newtons. TRACKED is its length.
WIND_X, WIND_Z, TRACKED = range(STATES, STATES + 3)
KNOT = np.dtype(
    [
        *knot_fields(STATES, INPUTS),
        ("ideal", float, (VARIABLES,)),  # the state and input that would cost nothing
    ]
)


@dataclass(frozen=True)
class Plan:
    """A whole manoeuvre, with a row for each tick."""

    states: np.ndarray  # (T + 1, STATES)
    inputs: np.ndarray  # (T + 1, INPUTS); N, with the model's offset added
    gains: np.ndarray  # (T + 1, INPUTS, TRACKED), on the deviation from `states` and on the wind


class Planner:
    """Phase one: the cheapest flight in still air, within the thrust limits."""

    def __init__(self, prior: PriorKnowledge, model: Model, layout: dict[str, Any] | None, weights: np.ndarray) -> None:
        self.model = model
        self.ideal = idealise(layout, prior.arena, RUN_ON)
        self.record, self.thrust_kept = model.records(prior)[0], kept_per_tick(model.lag)
        self.solver = np.zeros(1, solver_fields(STATES, INPUTS))[0]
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
        """Iterate until a step promises less than `tolerance` of the cost. Returns the number of iterations."""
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
        knots = np.zeros(len(planned), knot_fields(TRACKED, INPUTS))
        knots["low"], knots["high"] = -np.inf, np.inf
        places = np.r_[:STATES, TRACKED : TRACKED + INPUTS]
        knots["jacobian"][:, :STATES, places] = planned["jacobian"]
        knots["hessian"][:, places[:, None], places] = planned["hessian"]
        push = TICK / self.model.mass
        for wind, position, velocity in ((WIND_X, X, VX), (WIND_Z, Z, VZ)):
            knots["jacobian"][:, [wind, position, velocity], wind] = WIND_KEPT, TICK * push, push
        backward_pass(np.zeros(1, solver_fields(TRACKED, INPUTS))[0], knots)
        return knots["gain"].copy()


def design(prior: PriorKnowledge, model: Model, layout: dict[str, Any] | None, weights: np.ndarray) -> Plan:
    """Run both phases for the manoeuvre of a course's `layout`, with one of `weights` for each feature."""
    planner = Planner(prior, model, layout, weights)
    planner.solve()
    plan = Plan(planner.knots["state"].copy(), planner.knots["input"].copy(), planner.tracking_gains())
    if not (np.isfinite(plan.states).all() and np.isfinite(plan.gains).all()):
        raise InputError(f"no plan for this manoeuvre can be found with {model}")
    return plan


@kernel
def linearise(knots: np.ndarray, model: Record, thrust_kept: float) -> None:
    """Fill each knot's `jacobian` and `gradient`. The cost is quadratic, so its `hessian` never changes."""
    error = np.empty(VARIABLES)
    for k in range(len(knots)):
        knot = knots[k]
        differentiate(knot, model, thrust_kept)
        _cost(knot, knot.state, knot.input, error, knot.gradient)


@kernel
def roll_out(solver: Record, knots: np.ndarray, model: Record, thrust_kept: float) -> float:
    """Fly the line search's next trial, and return its cost."""
    total, error, gradient = 0.0, np.empty(VARIABLES), np.empty(VARIABLES)
    for k in range(len(knots) - 1):
        knot = knots[k]
        steer(solver, knot)
        total += _cost(knot, knot.trial_state, knot.trial_input, error, gradient)
        advance(knot, knots[k + 1].trial_state, model, thrust_kept)
    return total


@kernel
def _cost(knot: Record, state: np.ndarray, inputs: np.ndarray, error: np.ndarray, gradient: np.ndarray) -> float:
    """A knot's cost at `state` and `inputs`. It also fills the (VARIABLES,) `error` and `gradient`."""
    for i in range(VARIABLES):
        error[i] = (state[i] if i < STATES else inputs[i - STATES]) - knot.ideal[i]
    total = 0.0
    for i in range(VARIABLES):
        slope = 0.0
        for j in range(VARIABLES):
            slope += knot.hessian[i, j] * error[j]
        gradient[i] = slope
        total += 0.5 * slope * error[i]
    return total
