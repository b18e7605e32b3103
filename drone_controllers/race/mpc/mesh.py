"""The plan's knots in time: moving on by a tick, and keeping the steps near their wanted length."""

import numpy as np

from drone_controllers.race.mpc.long_step import DURATION, long_step
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import LEFT, RIGHT

# Lengths of steps, in units of `plan.stride`.
LONGEST, SPLIT_ABOVE = 2.2, 2.0
JOIN_BELOW, FIRST_LEG_JOIN_BELOW = 1.8, 0.8  # for two steps together

GATE_WEIGHT = 3.0  # s/m²; the penalty on a distant gate that lies outside its disc
DEPTH_GROWTH, DEPTH_GROWS_FOR = 5.0, 0.5  # 1/s and s; a gate that is further off aims deeper


@kernel
def next_gate(plan: Record, knots: np.ndarray, after: int) -> int:
    """The index of the first gate beyond knot `after`, or 0 if there is none."""
    for k in range(after + 1, plan.count):
        if knots[k].gate:
            return k
    return 0


@kernel
def _absorb(knot: Record, following: Record, time: float) -> None:
    """Lengthen a step by the first `time` seconds of the next, keeping each rotor's impulse."""
    knot.input[DURATION] += time
    share = time / max(knot.input[DURATION], 1e-12)
    for rotor in (LEFT, RIGHT):
        knot.input[rotor] += share * (following.input[rotor] - knot.input[rotor])


@kernel
def _begin_later(knot: Record, model: Record, time: float) -> None:
    """Cut the first `time` seconds off a step."""
    store(knot.state, long_step(load(knot.state), knot.input[LEFT], knot.input[RIGHT], time, model))
    knot.input[DURATION] -= time


@kernel
def _join(plan: Record, knots: np.ndarray, index: int) -> None:
    """Merge step `index` with the next."""
    _absorb(knots[index], knots[index + 1], knots[index + 1].input[DURATION])
    plan.count -= 1
    for k in range(index + 1, plan.count):
        knots[k] = knots[k + 1]


@kernel
def _split(plan: Record, knots: np.ndarray, model: Record, index: int) -> None:
    """Cut step `index` into halves."""
    for k in range(plan.count, index, -1):
        knots[k] = knots[k - 1]
    plan.count += 1
    knots[index].input[DURATION] *= 0.5
    knots[index + 1].gate = 0
    _begin_later(knots[index + 1], model, knots[index].input[DURATION])


@kernel
def pass_tick(plan: Record, knots: np.ndarray, model: Record) -> bool:
    """Take the tick just flown off the plan, and make the first step last a tick or more.

    True if the first gate fell due on that tick. It is then put off by one.
    """
    first = knots[0]
    first.input[DURATION] -= TICK
    due = knots[1].gate != 0 and first.input[DURATION] < 0.5 * TICK
    while first.input[DURATION] < TICK and not knots[1].gate and plan.count > 2:
        wanted = TICK - first.input[DURATION]
        if knots[1].input[DURATION] > wanted + 0.5 * TICK:
            _absorb(first, knots[1], wanted)
            _begin_later(knots[1], model, wanted)
            break
        _join(plan, knots, 0)
    first.input[DURATION] = max(first.input[DURATION], TICK)
    return due


@kernel
def remesh(plan: Record, knots: np.ndarray, model: Record) -> None:
    """In each leg, split a step that has grown long, or else join the two short ones that are most alike."""
    start, gate = 0, next_gate(plan, knots, 0)
    while gate:
        limit = plan.stride * (JOIN_BELOW if start else FIRST_LEG_JOIN_BELOW)
        joined, least, longest = -1, np.inf, start
        for k in range(start, gate):
            a, b = knots[k].input, knots[k + 1].input
            if a[DURATION] > knots[longest].input[DURATION]:
                longest = k
            error = (abs(a[LEFT] - b[LEFT]) + abs(a[RIGHT] - b[RIGHT])) * a[DURATION] * b[DURATION]
            if k + 1 < gate and a[DURATION] + b[DURATION] < limit and error < least:
                joined, least = k, error
        if knots[longest].input[DURATION] > SPLIT_ABOVE * plan.stride and plan.count < len(knots):
            _split(plan, knots, model, longest)
            gate += 1
        elif joined >= 0:
            _join(plan, knots, joined)
            gate -= 1
        start, gate = gate, next_gate(plan, knots, gate)


@kernel
def constrain(plan: Record, knots: np.ndarray, model: Record) -> None:
    """Set each step's bounds, and each gate's radius and weight, which depend on how soon it comes."""
    last_gate, time = 0, 0.0
    for k in range(plan.count):
        if knots[k].gate:
            last_gate = k
    for k in range(plan.count - 1):
        knot, following = knots[k], knots[k + 1]
        knot.low[LEFT] = knot.low[RIGHT] = model.thrust_min
        knot.high[LEFT] = knot.high[RIGHT] = model.thrust_max
        # The first step is flown for a whole tick. Pops are judged once a tick, so a leg's first step takes two.
        knot.low[DURATION] = TICK if k == 0 else 2.0 * TICK if knot.gate else 0.0
        knot.high[DURATION] = LONGEST * plan.stride
        duration = knot.input[DURATION] = clip(knot.input[DURATION], knot.low[DURATION], knot.high[DURATION])
        if k >= last_gate:
            knot.low[DURATION] = knot.high[DURATION] = duration
        time += duration
        if following.gate:
            depth = plan.depth * (1.0 + DEPTH_GROWTH * min(time, DEPTH_GROWS_FOR))
            following.depth = min(depth, 0.7 * plan.capture_radius)
            following.radius = plan.capture_radius - following.depth
            # A near gate is harder to move, so it takes a stiffer penalty to hold it as closely.
            following.weight = GATE_WEIGHT * following.firmness * (1.0 + 1.0 / (time + 0.1) ** 2)
