"""Iterative LQR with bounds on the inputs, for any model and cost with n states and m inputs.

A trajectory is an array of knots, one for each step and one for the final state. The model and the cost
stay with the caller, because numba cannot cache a kernel that is handed another. One iteration is:

    (fill in `jacobian`, `gradient` and `hessian` of every knot)
    backward_pass(solver, knots)
    while searching(solver):
        (from `knots[0].trial_state`, call `steer` on each knot and step the model, adding up the cost)
        judge(solver, knots, cost)

Derivatives are with respect to the state and the input side by side, n + m values. Of the last knot's,
only the state's part is read. Sizes are part of the record types, so the loops compile unrolled.
"""

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip

SMALLEST_FRACTION = 0.03  # of the full step, where the line search gives up
SUFFICIENT = 0.05  # the share of the predicted gain that a step must deliver
LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e6


def knot_fields(states: int, inputs: int) -> list[tuple]:
    """The fields of a knot, for these numbers of states and inputs. A caller may add its own."""
    variables = states + inputs
    return [
        ("state", float, (states,)),  # at the start of the step
        ("trial_state", float, (states,)),  # the same, in the line search's trial
        ("costate", float, (states,)),  # the gradient of the cost to go, by the state
        ("input", float, (inputs,)),  # held over the step
        ("trial_input", float, (inputs,)),  # the same, in the trial
        ("low", float, (inputs,)),  # the input's lower bound
        ("high", float, (inputs,)),  # its upper bound
        ("change", float, (inputs,)),  # the feedforward term: what a full step adds to the input
        ("gain", float, (inputs, states)),  # feedback on the trial state less the state
        ("jacobian", float, (states, variables)),  # of the next state
        ("gradient", float, (variables,)),  # of this knot's cost
        ("hessian", float, (variables, variables)),  # of this knot's cost
    ]


def solver_fields(states: int, inputs: int) -> list[tuple]:
    """The fields of a solver, for these numbers of states and inputs. Those after `stiffness` are work space."""
    variables = states + inputs
    return [
        ("cost", float),  # of the trajectory
        ("damping", float),  # the Levenberg-Marquardt factor
        ("fraction", float),  # of the full step, for the next trial; 0 when no line search is open
        ("slope", float),  # the predicted cost's first derivative by `fraction`
        ("curvature", float),  # its second derivative
        ("stiffness", float, (inputs,)),  # a change of input i is damped by `damping * stiffness[i]`
        ("value_hessian", float, (states, states)),  # of the cost to go
        ("product", float, (states, variables)),  # `value_hessian` times a knot's Jacobian
        ("q_gradient", float, (variables,)),  # of Q, which is one step's cost plus the cost to go after it
        ("q_hessian", float, (variables, variables)),  # of Q, damped
        ("inverse", float, (inputs, inputs)),  # of Q's Hessian among the free inputs
        ("held", float, (inputs,)),  # -1 for an input held at its lower bound, +1 at its upper, 0 if free
        ("residual", float, (inputs,)),  # Q's gradient by the input, after the knot's `change`
        ("direction", float, (inputs,)),  # the Newton step of the free inputs
    ]


@kernel
def _invert_free(solver: Record) -> bool:
    """Invert the input Hessian among the inputs not held at a bound. False unless it is positive definite."""
    inverse, held = solver.inverse, solver.held
    n, m = len(solver.value_hessian), len(held)
    for i in range(m):
        for j in range(m):
            inverse[i, j] = solver.q_hessian[n + i, n + j] if held[i] == 0.0 and held[j] == 0.0 else 0.0
    for pivot in range(m):
        if held[pivot] != 0.0:
            continue
        if not inverse[pivot, pivot] > 0.0:
            return False
        scale, inverse[pivot, pivot] = 1.0 / inverse[pivot, pivot], 1.0
        for j in range(m):
            inverse[pivot, j] *= scale
        for i in range(m):
            if i != pivot:
                factor, inverse[i, pivot] = inverse[i, pivot], 0.0
                for j in range(m):
                    inverse[i, j] -= factor * inverse[pivot, j]
    return True


@kernel
def _best_change(solver: Record, knot: Record) -> bool:
    """Set `knot.change` to minimise Q within the bounds, by the active-set method. False if Q is not convex."""
    change, held, residual, direction = knot.change, solver.held, solver.residual, solver.direction
    n, m = len(knot.state), len(change)
    for i in range(m):
        change[i], residual[i], held[i] = 0.0, solver.q_gradient[n + i], 0.0
        if knot.input[i] <= knot.low[i] and residual[i] >= 0.0:
            held[i] = -1.0
        elif knot.input[i] >= knot.high[i] and residual[i] <= 0.0:
            held[i] = 1.0
    for _ in range(4 * m):
        if not _invert_free(solver):
            return False
        reach, blocked = 1.0, -1
        for i in range(m):
            total = 0.0
            for j in range(m):
                total -= solver.inverse[i, j] * residual[j]
            direction[i] = total
            room = (knot.high[i] if total > 0.0 else knot.low[i]) - knot.input[i] - change[i]
            if total != 0.0 and abs(room) < reach * abs(total):
                reach, blocked = abs(room / total), i
        for i in range(m):
            change[i] += reach * direction[i]
            for j in range(m):
                residual[j] += solver.q_hessian[n + j, n + i] * reach * direction[i]
        if blocked >= 0:
            held[blocked] = 1.0 if direction[blocked] > 0.0 else -1.0
            continue
        pull, released = 1e-12, -1
        for i in range(m):
            if held[i] * residual[i] > pull and knot.low[i] < knot.high[i]:
                pull, released = held[i] * residual[i], i
        if released < 0:
            return True
        held[released] = 0.0
    return _invert_free(solver)


@kernel
def _expand_q(solver: Record, knot: Record, following: Record) -> None:
    """Fill in the quadratic model of Q: one step's cost plus the cost to go after it."""
    jacobian, product, q_hessian = knot.jacobian, solver.product, solver.q_hessian
    n, variables = jacobian.shape
    for i in range(n):
        for j in range(variables):
            total = 0.0
            for k in range(n):
                total += solver.value_hessian[i, k] * jacobian[k, j]
            product[i, j] = total
    for i in range(variables):
        total = knot.gradient[i]
        for k in range(n):
            total += jacobian[k, i] * following.costate[k]
        solver.q_gradient[i] = total
        for j in range(i + 1):
            total = knot.hessian[i, j]
            for k in range(n):
                total += jacobian[k, i] * product[k, j]
            q_hessian[i, j] = q_hessian[j, i] = total
    for i in range(n, variables):
        q_hessian[i, i] += solver.damping * solver.stiffness[i - n]


@kernel
def _close_loop(solver: Record, knot: Record) -> None:
    """The step's feedback gain, and the cost to go from its state."""
    gain, q_hessian = knot.gain, solver.q_hessian
    m, n = gain.shape
    for i in range(m):
        solver.slope += knot.change[i] * solver.q_gradient[n + i]
        solver.curvature += knot.change[i] * (solver.residual[i] - solver.q_gradient[n + i])
        for j in range(n):
            total = 0.0
            for k in range(m):
                total -= solver.inverse[i, k] * q_hessian[n + k, j]
            gain[i, j] = total
    for i in range(n):
        total = solver.q_gradient[i]
        for k in range(m):
            total += q_hessian[n + k, i] * knot.change[k]
        knot.costate[i] = total
        for j in range(i + 1):
            total = q_hessian[i, j]
            for k in range(m):
                total += q_hessian[n + k, i] * gain[k, j]
            solver.value_hessian[i, j] = solver.value_hessian[j, i] = total


@kernel
def _damp(solver: Record, factor: float) -> None:
    solver.damping = clip(solver.damping * factor, LEAST_DAMPING, MOST_DAMPING)


@kernel
def backward_pass(solver: Record, knots: np.ndarray) -> None:
    """Find each knot's `change`, `gain` and `costate`, and open a line search.

    If the model is not convex, no search opens and the damping rises for the next try.
    """
    if len(knots) == 0:
        raise ValueError("a trajectory needs at least the knot of its final state")
    last = knots[len(knots) - 1]
    if len(last.state) != len(solver.value_hessian) or len(last.input) != len(solver.held):
        raise ValueError("knot_fields and solver_fields must be given the same numbers of states and inputs")
    for i in range(len(last.state)):
        last.costate[i] = last.gradient[i]
        for j in range(len(last.state)):
            solver.value_hessian[i, j] = last.hessian[i, j]
    solver.slope = solver.curvature = solver.fraction = 0.0
    for k in range(len(knots) - 2, -1, -1):
        _expand_q(solver, knots[k], knots[k + 1])
        if not _best_change(solver, knots[k]):
            _damp(solver, 10.0)
            return
        _close_loop(solver, knots[k])
    solver.fraction = 1.0


@kernel
def searching(solver: Record) -> bool:
    """Whether the line search wants another trial. When it does not, `steer` applies feedback alone."""
    return solver.fraction > 0.0


@kernel
def steer(solver: Record, knot: Record) -> None:
    """Set the knot's `trial_input` for its `trial_state`."""
    for i in range(len(knot.input)):
        total = knot.input[i] + solver.fraction * knot.change[i]
        for j in range(len(knot.state)):
            total += knot.gain[i, j] * (knot.trial_state[j] - knot.state[j])
        knot.trial_input[i] = clip(total, knot.low[i], knot.high[i])


@kernel
def adopt(solver: Record, knots: np.ndarray, cost: float) -> None:
    """Make the trial, whose total cost is `cost`, the trajectory. This closes the line search."""
    solver.cost, solver.fraction = cost, 0.0
    for k in range(len(knots)):
        knot = knots[k]
        for i in range(len(knot.state)):
            knot.state[i] = knot.trial_state[i]
        for i in range(len(knot.input)):
            knot.input[i] = knot.trial_input[i]


@kernel
def judge(solver: Record, knots: np.ndarray, cost: float) -> None:
    """Adopt the trial if its total `cost` is low enough, or else shorten the step.

    The damping falls after a full step, and rises the more that a step had to be shortened.
    """
    fraction = solver.fraction
    predicted = fraction * (solver.slope + 0.5 * fraction * solver.curvature)
    if cost - solver.cost <= SUFFICIENT * min(predicted, 0.0):  # never true of NaN
        _damp(solver, 0.6 if fraction == 1.0 else 1.0 / np.sqrt(fraction))
        adopt(solver, knots, cost)
    elif 0.4 * fraction >= SMALLEST_FRACTION:
        solver.fraction = 0.4 * fraction
    else:
        _damp(solver, 8.0)
        solver.fraction = 0.0
