"""The race as an optimal control problem, with its cost in seconds, and iLQR iterations on it.

Every step is a long step whose duration is an input, so the cost is mostly the sum of those inputs. Gates are
held in their discs by an augmented Lagrangian, and the walls by a penalty. A cost on the final state stands
in for the balloons that are not yet visible.
"""

import math

import numpy as np

from drone_controllers.control.guard import CEILING, FLOOR, HALF_WIDTH
from drone_controllers.ilqr import adopt, backward_pass, judge, searching, steer
from drone_controllers.race.mpc.long_step import DURATION, INPUTS, STATES, differentiate, long_step
from drone_controllers.race.mpc.walls import reach
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, VX, VZ, X, Z

EVENNESS = 1.0  # 1/s; the weight on squared durations, which shares a leg's time among its steps
WALL_WEIGHT = 0.2  # s/m²; on an emergency stop's reach into the wall clearance
SPIN_WEIGHT = 5e-4  # s³, on the final pitch rate
HOME_LEAD = 0.4  # s of coasting before the distance from home is taken
HOME_REACH = 8.0  # m, beyond which that distance costs linearly
OVERHANG = 0.003  # how far outside an input's bounds its barrier stands, as a share of their span
FIRST_MULTIPLIER, MOST_MULTIPLIER = 0.1, 2.0  # s/m
MULTIPLIER_RATE = 0.3  # of the textbook update, which assumes a converged solve


@kernel
def _square(knot: Record, weight: float, error: float, i: int, j: int, share: float, expand: bool) -> float:
    """The cost `weight * error**2 / 2`, of an error whose slope is 1 by state `i` and `share` by state `j`."""
    if expand:
        knot.gradient[i] += weight * error
        knot.gradient[j] += weight * error * share
        knot.hessian[i, i] += weight
        knot.hessian[i, j] += weight * share
        knot.hessian[j, i] += weight * share
        knot.hessian[j, j] += weight * share * share
    return 0.5 * weight * error * error


@kernel
def shortfall(gate: Record) -> float:
    """How many metres outside its disc a gate lies; negative inside."""
    return math.sqrt((gate.state[X] - gate.goal_x) ** 2 + (gate.state[Z] - gate.goal_z) ** 2) - gate.radius


@kernel
def _gate_cost(gate: Record, expand: bool) -> float:
    dx, dz = gate.trial_state[X] - gate.goal_x, gate.trial_state[Z] - gate.goal_z
    distance = math.sqrt(dx * dx + dz * dz) + 1e-9
    pull = max(0.0, gate.multiplier + gate.weight * (distance - gate.radius))
    if expand and pull > 0.0:
        out_x, out_z, bend = dx / distance, dz / distance, pull / distance
        gate.gradient[X] += pull * out_x
        gate.gradient[Z] += pull * out_z
        gate.hessian[X, X] += bend + (gate.weight - bend) * out_x * out_x
        gate.hessian[Z, Z] += bend + (gate.weight - bend) * out_z * out_z
        gate.hessian[X, Z] += (gate.weight - bend) * out_x * out_z
        gate.hessian[Z, X] += (gate.weight - bend) * out_x * out_z
    return (pull * pull - gate.multiplier**2) / (2.0 * gate.weight)


@kernel
def _wall_cost(plan: Record, knot: Record, expand: bool) -> float:
    x, z = reach(knot, load(knot.trial_state))
    clearance, cost = plan.wall_clearance, 0.0
    beyond_x = x - clip(x, clearance - plan.box[HALF_WIDTH], plan.box[HALF_WIDTH] - clearance)
    beyond_z = z - clip(z, plan.box[FLOOR] + clearance, plan.box[CEILING] - clearance)
    if beyond_x != 0.0:
        cost += _square(knot, WALL_WEIGHT, beyond_x, X, VX, knot.lead_x, expand)
    if beyond_z != 0.0:
        cost += _square(knot, WALL_WEIGHT, beyond_z, Z, VZ, knot.lead_z, expand)
    return cost


@kernel
def _final_cost(plan: Record, knot: Record, expand: bool) -> float:
    x, z, _, vx, vz, rate = load(knot.trial_state)
    away_x, away_z = x + HOME_LEAD * vx - plan.home_x, z + HOME_LEAD * vz - plan.home_z
    softening = math.sqrt(1.0 + (away_x**2 + away_z**2) / HOME_REACH**2)
    # These two give the pseudo-Huber cost below its gradient, and a Hessian that bounds its own.
    _square(knot, plan.home_weight / softening, away_x, X, VX, HOME_LEAD, expand)
    _square(knot, plan.home_weight / softening, away_z, Z, VZ, HOME_LEAD, expand)
    return (
        plan.home_weight * HOME_REACH**2 * (softening - 1.0)
        + _square(knot, plan.speed_weight, vx, VX, VX, 0.0, expand)
        + _square(knot, plan.speed_weight, vz, VZ, VZ, 0.0, expand)
        + _square(knot, SPIN_WEIGHT, rate, PITCH_RATE, PITCH_RATE, 0.0, expand)
    )


@kernel
def _input_cost(plan: Record, knot: Record, expand: bool) -> float:
    """Time, and a faint log barrier just outside the bounds.

    Without the barrier the solver counts on feedback from inputs that have no room left, and its steps fail.
    """
    product = 1.0
    for i in range(INPUTS):
        span, entry = knot.high[i] - knot.low[i], STATES + i
        if span > 0.0:
            below = (knot.trial_input[i] - knot.low[i]) / span + OVERHANG
            above = 1.0 + 2.0 * OVERHANG - below
            product *= below * above
            if expand:
                knot.gradient[entry] += plan.barrier * (1.0 / above - 1.0 / below) / span
                knot.hessian[entry, entry] += plan.barrier * (1.0 / above**2 + 1.0 / below**2) / span**2
    duration, entry = knot.trial_input[DURATION], STATES + DURATION
    if expand:
        knot.gradient[entry] += 1.0 + EVENNESS * duration
        knot.hessian[entry, entry] += EVENNESS
    return duration + 0.5 * EVENNESS * duration**2 - plan.barrier * math.log(product)


@kernel
def knot_cost(plan: Record, knot: Record, final: bool, expand: bool) -> float:
    """The cost, in seconds, of a knot's trial state and input. `final` says that it is the plan's last.

    With `expand`, the cost's derivatives are added to the knot's `gradient` and `hessian`.
    """
    cost = _final_cost(plan, knot, expand) if final else _input_cost(plan, knot, expand)
    if knot.gate:
        cost += _gate_cost(knot, expand)
    return cost + _wall_cost(plan, knot, expand)


@kernel
def _expand(plan: Record, knots: np.ndarray, model: Record) -> None:
    """Set the trajectory's cost, and the derivatives at each knot."""
    plan.cost = 0.0
    for k in range(len(knots)):
        knot, final = knots[k], k == len(knots) - 1
        left, right, duration = knot.input[LEFT], knot.input[RIGHT], knot.input[DURATION]
        store(knot.trial_state, load(knot.state))
        knot.trial_input[LEFT], knot.trial_input[RIGHT], knot.trial_input[DURATION] = left, right, duration
        for i in range(STATES + INPUTS):
            knot.gradient[i] = 0.0
            for j in range(STATES + INPUTS):
                knot.hessian[i, j] = 0.0
        plan.cost += knot_cost(plan, knot, final, True)
        if not final:
            differentiate(load(knot.state), left, right, duration, model, knot.jacobian)
            # The cost is nearly linear, so add the one second-order term of the dynamics that matters:
            # thrust that is turned from its best direction helps only by the cosine of the angle.
            costate_size = math.sqrt(knot.costate[VX] ** 2 + knot.costate[VZ] ** 2)
            knot.hessian[PITCH, PITCH] += costate_size * duration * abs(left + right) / model.mass


@kernel
def _roll_out(plan: Record, knots: np.ndarray, model: Record) -> float:
    """Fly the trial from the first knot's trial state, and return its cost."""
    state, cost = load(knots[0].trial_state), 0.0
    for k in range(len(knots)):
        knot, final = knots[k], k == len(knots) - 1
        store(knot.trial_state, state)
        if not final:
            steer(plan, knot)
            inputs = knot.trial_input
            state = long_step(state, inputs[LEFT], inputs[RIGHT], inputs[DURATION], model)
        cost += knot_cost(plan, knot, final, False)
    return cost


@kernel
def apply_feedback(plan: Record, knots: np.ndarray, model: Record) -> None:
    """Move the trajectory to where its own feedback leads from the first knot's trial state."""
    adopt(plan, knots, _roll_out(plan, knots, model))


@kernel
def improve(plan: Record, knots: np.ndarray, model: Record, iterations: int) -> None:
    """Iterate on any stretch of knots that runs to the end of the plan. Its first state stays as it is."""
    for _ in range(iterations):
        _expand(plan, knots, model)
        backward_pass(plan, knots)
        while searching(plan):
            judge(plan, knots, _roll_out(plan, knots, model))


@kernel
def update_multipliers(knots: np.ndarray) -> None:
    """Move each gate's multiplier toward the value at which the plan just touches its disc."""
    for k in range(len(knots)):
        gate = knots[k]
        if gate.gate:
            multiplier = gate.multiplier + MULTIPLIER_RATE * gate.weight * shortfall(gate)
            gate.multiplier = clip(multiplier, 0.0, MOST_MULTIPLIER)
            gate.stuck = gate.stuck + 1 if multiplier > MOST_MULTIPLIER and shortfall(gate) > gate.depth else 0
