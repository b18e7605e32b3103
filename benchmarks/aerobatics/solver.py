"""Phase one by our iLQR and by CasADi's solvers, each stopped as early as the same final cost allows."""

import time

import casadi
import numpy as np
from experiment import layout_of, pilot_settings, true_model_of

from drone_controllers.aerobatics.model import (
    INPUTS,
    INTEGRAL,
    INTEGRAL_KEPT,
    STATES,
    THRUSTS,
    VARIABLES,
    PriorKnowledge,
)
from drone_controllers.aerobatics.plan import Planner
from drone_controllers.aerobatics.synthetic import STYLES
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import PITCH, VX, VZ
from drone_sim.view.table import print_table

SAME_COST, FEASIBLE = 1e-3, 1e-3  # a share of the optimum, and the largest gap left in the dynamics
TOLERANCES = 10.0 ** np.arange(1, -7, -1)


def planner_for(course):
    settings = pilot_settings(course)
    return Planner(PriorKnowledge.of(settings), true_model_of(settings), layout_of(settings), STYLES["tight"])


def transcribe(planner):
    """The planner's problem by multiple shooting, written afresh from the equations, with our first guess."""
    model, knots = planner.model, planner.knots
    variables, level = casadi.SX.sym("variables", VARIABLES), casadi.SX.sym("level")
    command, pitch = variables[STATES:], variables[PITCH]
    rotors = command + planner.thrust_kept * (variables[THRUSTS : THRUSTS + INPUTS] - command)
    left, right = casadi.vertsplit(rotors * model.gains)
    force = (left + right) * casadi.vertcat(casadi.sin(pitch), casadi.cos(pitch)) - model.drag * variables[VX : VZ + 1]
    rates = variables[VX:THRUSTS] + TICK * casadi.vertcat(
        force / model.mass - [0, model.gravity], (left - right) * model.turn
    )
    integral = INTEGRAL_KEPT * variables[INTEGRAL] + TICK * (pitch - level)
    step = casadi.Function(
        "step", [variables, level], [casadi.vertcat(variables[:VX] + TICK * rates, rates, rotors, command, integral)]
    )

    count = len(knots) - 1
    unknowns = casadi.SX.sym("unknowns", count * VARIABLES + STATES)
    cost, gaps = 0, []
    for k, knot in enumerate(knots[:-1]):
        here = unknowns[k * VARIABLES : (k + 1) * VARIABLES]
        cost += casadi.bilin(casadi.sparsify(casadi.DM(knot["hessian"])), here - knot["ideal"]) / 2
        gaps.append(unknowns[(k + 1) * VARIABLES :][:STATES] - step(here, knot["ideal"][PITCH]))
    gaps.insert(1, unknowns[:STATES] - knots["ideal"][0, :STATES])  # where fatrop expects the first stage's
    planner.guess()
    free = np.full((len(knots), STATES), np.inf)
    columns = {"x0": (knots["state"], knots["input"]), "lbx": (-free, knots["low"]), "ubx": (free, knots["high"])}
    arguments = {name: np.hstack(pair).ravel()[:-INPUTS] for name, pair in columns.items()} | {"lbg": 0, "ubg": 0}
    return {"x": unknowns, "f": cost, "g": casadi.vertcat(*gaps)}, arguments


def casadi_solver(name, problem, tolerance, barrier=0.1, **more):
    options = {"print_level": 0, "tol": tolerance, "mu_init": barrier}
    if name == "fatrop":
        more |= {"structure_detection": "auto", "equality": [True] * problem["g"].numel()}
    else:
        options |= {"sb": "yes", "dual_inf_tol": 1e3, "compl_inf_tol": 1e3, "constr_viol_tol": FEASIBLE}
    return casadi.nlpsol(name, name, problem, {"print_time": False, "record_time": True, name: options} | more)


def timed(function, repeats):
    """The least CPU time of several calls, and the last one's result."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = function()
        times.append(time.process_time() - began)
    return min(times), result


def time_ours(planner, optimum):
    for tolerance in TOLERANCES:
        seconds, iterations = timed(lambda tolerance=tolerance: planner.solve(tolerance), 5)
        if planner.solver["cost"] <= optimum * (1 + SAME_COST):
            return seconds, seconds, iterations, planner.solver["cost"]
    raise SystemExit(f"iLQR ends at {planner.solver['cost']}, and CasADi at {optimum}")


def time_casadi(name, problem, arguments, optimum, barrier):
    """Also the time without CasADi's function evaluations, which compiling them to C could not beat."""
    for tolerance in TOLERANCES:
        solver = casadi_solver(name, problem, tolerance, barrier)
        found = solver(**arguments)
        if abs(float(found["f"]) / optimum - 1) <= SAME_COST and abs(found["g"].full()).max() <= FEASIBLE:
            seconds, _ = timed(lambda solver=solver: solver(**arguments), 3)
            stats = solver.stats()
            evaluating = sum(value for key, value in stats.items() if key.startswith("t_proc_nlp_"))
            share = evaluating / stats["t_proc_total"]
            return seconds, seconds * (1 - share), stats["iter_count"], float(found["f"])
    return np.inf, np.inf, 0, np.nan


def main():
    rows = []
    for course in ("flip", "flips"):
        planner = planner_for(course)
        problem, arguments = transcribe(planner)
        optimum = float(casadi_solver("ipopt", problem, 1e-8)(**arguments)["f"])
        planner.solve()
        print(f"{course}: the optimum is {optimum:.3f} by IPOPT and {planner.solver['cost']:.3f} by iLQR as shipped")
        results = {"iLQR": time_ours(planner, optimum)}
        for name in ("fatrop", "ipopt"):
            results[name] = min(time_casadi(name, problem, arguments, optimum, mu) for mu in (1e-1, 1e-3))
        for name, (seconds, bare, iterations, cost) in results.items():
            rows.append(
                {
                    "variant": f"{course}, {name}",
                    "cost": f"{cost:.2f}",
                    "iterations": str(iterations),
                    "CPU ms": f"{1e3 * seconds:.1f}",
                    "over iLQR": f"{seconds / results['iLQR'][0]:.1f}×",
                    "with free evaluations": f"{bare / results['iLQR'][0]:.1f}×",
                }
            )
    print_table(__doc__, rows)


if __name__ == "__main__":
    main()
