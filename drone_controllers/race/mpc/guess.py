"""First guesses for the solver: new legs flown by a simple law, and a leg's turn made the other way round."""

import math

import numpy as np

from drone_controllers.control.attitude import mix, thrusts_for
from drone_controllers.race.mpc.long_step import DURATION, long_step
from drone_controllers.race.mpc.problem import FIRST_MULTIPLIER
from drone_controllers.race.mpc.walls import fit_stop
from drone_sim.support.jit import Record, kernel
from drone_sim.units import TICK
from drone_sim.vehicles.model import clip_thrust
from drone_sim.vehicles.planar.physics import load, step, store
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, VX, VZ, State, X, Z

LEG_STEPS = 60  # the most steps that a new leg may take
GUESS_STEP = 1.6  # in units of `plan.stride`; long, because the solver will shorten the leg
RUN_OUT, RUN_OUT_STEPS = 0.2, 4  # s, and the steps that share them
USUAL_COSTATE = (0.0, 0.0, 0.0, 0.05, 0.0, 0.0)  # a stand-in until the first backward pass; only its size is read
SETTLING = 0.08  # s; the time scale on which a reversed turn rejoins its reference


@kernel
def _chase(state: State, x: float, z: float, model: Record) -> tuple[float, float]:
    """Thrusts that head for (x, z) no faster than the drone could stop there."""
    dx, dz = x - state[X], z - state[Z]
    distance = math.sqrt(dx * dx + dz * dz) + 1e-9
    most = 2.0 * model.thrust_max / model.mass
    braking = max(most - model.gravity, 0.05 * most)
    spin = (model.thrust_max - model.thrust_min) * model.arm / model.inertia
    gain = min(4.0, 0.35 * math.sqrt(spin))  # a drone that is slow to turn needs a gentler loop
    speed = min(math.sqrt(1.5 * braking * distance), gain * distance)
    ax, az = gain * (speed * dx / distance - state[VX]), gain * (speed * dz / distance - state[VZ])
    scale = min(1.0, 2.0 * braking / (math.sqrt(ax * ax + az * az) + 1e-9))
    return thrusts_for(state, scale * ax, scale * az, model, 10.0, 30.0, 1.0)


@kernel
def _add_step(plan: Record, knots: np.ndarray, model: Record, x: float, z: float, duration: float) -> None:
    """Extend the plan by one long step with the mean thrusts that `_chase` would use over it."""
    knot, following = knots[plan.count - 1], knots[plan.count]
    state, ticks, mean_left, mean_right = load(knot.state), max(1, int(duration / TICK + 0.5)), 0.0, 0.0
    for _ in range(ticks):
        left, right = _chase(state, x, z, model)
        state = step(state, left, right, model, TICK)
        mean_left += left / ticks
        mean_right += right / ticks
    left, right = clip_thrust(mean_left, model), clip_thrust(mean_right, model)
    knot.input[LEFT], knot.input[RIGHT], knot.input[DURATION] = left, right, duration
    for i in range(len(knot.input)):
        knot.change[i] = 0.0
        for j in range(len(knot.state)):
            knot.gain[i, j] = 0.0
    store(knot.costate, USUAL_COSTATE)
    store(following.state, long_step(load(knot.state), left, right, duration, model))
    following.gate = 0
    fit_stop(plan, following, model)
    plan.count += 1


@kernel
def add_leg(plan: Record, knots: np.ndarray, model: Record, x: float, z: float) -> None:
    """Extend the plan to a gate for the balloon at (x, z), or as far toward it as one leg may go."""
    reached = False
    for _ in range(LEG_STEPS):
        _add_step(plan, knots, model, x, z, GUESS_STEP * plan.stride)
        state = knots[plan.count - 1].state
        reached = (state[X] - x) ** 2 + (state[Z] - z) ** 2 < plan.capture_radius**2
        if reached:
            break
    gate = knots[plan.count - 1]
    gate.gate, gate.partial, gate.waypoint_x, gate.waypoint_z = 1, not reached, x, z
    gate.multiplier, gate.firmness, gate.stuck = FIRST_MULTIPLIER, 1.0, 0
    gate.goal_x, gate.goal_z = (x, z) if reached else (gate.state[X], gate.state[Z])


@kernel
def add_run_out(plan: Record, knots: np.ndarray, model: Record) -> None:
    """Extend the plan by `RUN_OUT` seconds of braking, at whose end the final cost is charged."""
    x, z = knots[plan.count - 1].state[X], knots[plan.count - 1].state[Z]
    for _ in range(RUN_OUT_STEPS):
        _add_step(plan, knots, model, x, z, RUN_OUT / RUN_OUT_STEPS)


@kernel
def reverse_turn(knots: np.ndarray, model: Record, gate: int) -> None:
    """Reach the attitude of `knots[gate]` by turning the other way from the first knot, and fly on as before."""
    state = load(knots[0].state)
    start, turn = state[PITCH], knots[gate].state[PITCH] - state[PITCH]
    other = turn - math.copysign(2.0 * math.pi, turn)
    for k in range(len(knots) - 1):
        knot = knots[k]
        left, right, duration = knot.input[LEFT], knot.input[RIGHT], knot.input[DURATION]
        scale = other / turn if k < gate else 1.0
        pitch = start + scale * (knot.state[PITCH] - start) + (0.0 if k < gate else other - turn)
        settling = max(duration, SETTLING)
        spin = (pitch - state[PITCH]) / settling + 1.5 * (scale * knot.state[PITCH_RATE] - state[PITCH_RATE])
        difference = scale * (left - right) + spin / settling * model.inertia / model.arm
        left, right = mix(0.5 * (left + right), 0.5 * difference, model)
        knot.input[LEFT], knot.input[RIGHT] = clip_thrust(left, model), clip_thrust(right, model)
        store(knot.state, state)
        state = long_step(state, knot.input[LEFT], knot.input[RIGHT], duration, model)
    store(knots[len(knots) - 1].state, state)
