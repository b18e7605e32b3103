"""The iLQR core on models that have nothing to do with the drone, against SciPy and CasADi."""

import casadi
import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.optimize import lsq_linear

from drone_controllers.ilqr import adopt, backward_pass, judge, knot_fields, searching, solver_fields, steer

STATES, INPUTS = 4, 2
STATE, INPUT = casadi.SX.sym("state", STATES), casadi.SX.sym("input", INPUTS)
BOTH = casadi.vertcat(STATE, INPUT)


def workspace(steps, bound=np.inf):
    solver = np.zeros(1, solver_fields(STATES, INPUTS))[0]
    knots = np.zeros(steps + 1, knot_fields(STATES, INPUTS))
    knots["low"], knots["high"] = -bound, bound
    return solver, knots


def solve(solver, knots, start, following, running, final, iterations):
    """Iterate on a problem given as CasADi expressions. Returns the cost before and after each iteration."""
    model = casadi.Function("model", [BOTH], [following, casadi.jacobian(following, BOTH)])
    step_cost, final_cost = (
        casadi.Function("cost", [BOTH], [cost, *casadi.hessian(cost, BOTH)]) for cost in (running, final)
    )
    costs = [step_cost] * (len(knots) - 1) + [final_cost]

    def roll_out():
        state, total = start, 0.0
        for knot, cost in zip(knots, costs, strict=True):
            knot["trial_state"] = state
            steer(solver, knot)
            both = np.r_[state, knot["trial_input"]]
            state, total = model(both)[0].full().ravel(), total + float(cost(both)[0])
        return total

    adopt(solver, knots, roll_out())
    history = [solver["cost"]]
    for _ in range(iterations):
        for knot, cost in zip(knots, costs, strict=True):
            both = np.r_[knot["state"], knot["input"]]
            _, hessian, gradient = cost(both)
            knot["jacobian"], knot["hessian"] = model(both)[1].full(), hessian.full()
            knot["gradient"] = gradient.full().ravel()
        backward_pass(solver, knots)
        while searching(solver):
            judge(solver, knots, roll_out())
        history.append(solver["cost"])
    return history


def test_one_iteration_on_a_linear_problem_is_lqr():
    random = np.random.default_rng(0)
    a, b = np.eye(STATES) + 0.2 * random.normal(size=(STATES, STATES)), random.normal(size=(STATES, INPUTS))
    q, r, start = np.diag([1.0, 2.0, 3.0, 4.0]), np.diag([0.5, 2.0]), random.normal(size=STATES)
    riccati = solve_discrete_are(a, b, q, r)
    solver, knots = workspace(10)
    running = (casadi.bilin(q, STATE) + casadi.bilin(r, INPUT)) / 2
    costs = solve(solver, knots, start, np.c_[a, b] @ BOTH, running, casadi.bilin(riccati, STATE) / 2, 1)
    gain = -np.linalg.solve(r + b.T @ riccati @ b, b.T @ riccati @ a)
    assert costs[-1] == pytest.approx(start @ riccati @ start / 2)
    for knot in knots[:-1]:
        assert knot["gain"] == pytest.approx(gain)
        assert knot["input"] == pytest.approx(gain @ knot["state"])


def test_a_step_is_the_exact_bounded_minimum_and_held_inputs_get_no_feedback():
    random, held_counts = np.random.default_rng(1), set()
    for _ in range(100):
        solver, knots = workspace(1, bound=1.0)
        matrix, target = random.normal(size=(3, STATES + INPUTS)), 2.0 * random.normal(size=3)
        knot = knots[0]
        knot["input"] = random.choice([-1.0, 0.3, 1.0], INPUTS)
        knot["hessian"], knot["gradient"] = matrix.T @ matrix, -matrix.T @ target
        backward_pass(solver, knots)
        best = lsq_linear(matrix[:, STATES:], target, (-1.0 - knot["input"], 1.0 - knot["input"]), "bvls")
        assert knot["change"] == pytest.approx(best.x, abs=1e-9)
        assert list(knot["gain"].any(axis=1)) == list(best.active_mask == 0)
        held_counts.add(np.count_nonzero(best.active_mask))
    assert held_counts == {0, 1, 2}


def test_parking_a_car_with_bounded_inputs_agrees_with_casadi():
    heading, speed = STATE[2], STATE[3]
    rates = casadi.vertcat(speed * casadi.cos(heading), speed * casadi.sin(heading), speed * INPUT[0], INPUT[1])
    following, running = STATE + 0.2 * rates, 0.05 * casadi.sumsqr(INPUT)
    final, start, steps = (
        5.0 * casadi.sumsqr(STATE - [3.0, 2.0, 0.0, 0.0]),
        np.array([0.0, 0.0, 0.0, 1.0]),
        15,
    )
    solver, knots = workspace(steps, bound=0.8)
    solver["stiffness"], solver["damping"] = 1.0, 1.0
    costs = solve(solver, knots, start, following, running, final, 40)

    problem, model = casadi.Opti(), casadi.Function("model", [STATE, INPUT], [following, running, final])
    inputs, state, total = problem.variable(INPUTS, steps), start, 0.0
    for k in range(steps):
        state, cost, _ = model(state, inputs[:, k])
        total += cost
    problem.minimize(total + model(state, 0.0)[2])
    problem.subject_to(problem.bounded(-0.8, casadi.vec(inputs), 0.8))
    problem.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes"})
    assert costs[-1] == pytest.approx(problem.solve().value(problem.f), rel=1e-3)
    assert costs == sorted(costs, reverse=True)
    assert np.abs(knots["input"]).max() == 0.8


def test_damping_rises_until_a_concave_model_is_convex():
    solver, knots = workspace(1, bound=1.0)
    solver["stiffness"], solver["damping"] = 1.0, 1.0
    knots[0]["hessian"] = -5.0 * np.eye(STATES + INPUTS)
    backward_pass(solver, knots)
    assert not searching(solver)
    backward_pass(solver, knots)
    assert searching(solver)


@pytest.mark.parametrize("cost", [np.nan, np.inf, 1.5])
def test_a_search_that_finds_nothing_better_ends_and_keeps_the_trajectory(cost):
    solver, knots = workspace(1)
    solver["cost"], solver["damping"] = 1.0, 1.0
    knots["hessian"], knots["gradient"], knots["trial_input"] = np.eye(STATES + INPUTS), 1.0, 7.0
    backward_pass(solver, knots)
    for _ in range(10):
        if searching(solver):
            judge(solver, knots, cost)
    assert not searching(solver)
    assert solver["cost"] == 1.0
    assert solver["damping"] > 1.0
    assert not knots["input"].any()
