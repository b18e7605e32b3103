"""A time-optimal model-predictive racer: each tick it improves its plan a little and flies the first step."""

import math

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_controllers.control.guard import CEILING, FLOOR, HALF_WIDTH, emergency_stop
from drone_controllers.race.mpc.guess import LEG_STEPS, RUN_OUT_STEPS, add_leg, add_run_out, reverse_turn
from drone_controllers.race.mpc.mesh import constrain, next_gate, pass_tick, remesh
from drone_controllers.race.mpc.problem import FIRST_MULTIPLIER, apply_feedback, improve, shortfall, update_multipliers
from drone_controllers.race.mpc.records import KNOT, PLAN
from drone_controllers.race.mpc.walls import fit_stop, refit_stops
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import Record, kernel, records
from drone_sim.support.maths import wrap
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import LEFT, PITCH, RIGHT, ROTOR_NAMES, VX, VZ, State, X, Z

HORIZON = 60  # steps; a plan that is this long gets no further leg
CAPACITY = HORIZON + LEG_STEPS + RUN_OUT_STEPS + 15  # knots, with some to spare for splitting steps
RIVAL_PERIOD = 7  # ticks between trying one leg's turn the other way round and trying the next leg's
RIVAL_LEGS = 3  # how many legs are tried so after each pop
LEAST_REVERSED = 2.2  # rad; a smaller turn is never quicker the other way round
PATIENCE = 8  # ticks that a gate may stay out of reach at the largest multiplier
LOST = 1.5  # m; a leg that ends this far from its disc is easier to replace than to repair
RETRY_FIRMNESS = 6.0  # the factor on a stuck gate's penalty when its leg is planned again
HOME_PRIOR = 20.0  # the centre of the field counts as this many balloons in the mean of those popped


class MpcParameters(AutopilotParameters):
    legs: int = Field(ge=1, le=100, description="the most balloons to plan through")
    stride: float = Field(ge=0.03, le=0.2, description="s; the usual length of a step of the plan")
    iterations: int = Field(ge=1, le=1000, description="solver iterations on every tick")
    fresh_iterations: int = Field(ge=0, le=1000, description="further iterations on a new leg")
    rival_iterations: int = Field(ge=0, le=1000, description="iterations on a turn made the other way")
    depth: float = Field(ge=0, description="m inside a balloon's edge to aim, in calm conditions")
    uncertain_depth: float = Field(ge=0, description="m; the same in any other conditions")
    barrier: float = Field(ge=0, description="s; how hard thrust is kept off its limits, in calm conditions")
    uncertain_barrier: float = Field(ge=0, description="s; the same in any other conditions")
    caution: float = Field(ge=1, description="how many emergency stops must fit before a wall, when calm")
    uncertain_caution: float = Field(ge=1, description="the same in any other conditions")
    wall_clearance: float = Field(ge=0, description="m kept from the walls beyond the guard's own margin")
    speed_weight: float = Field(ge=0, description="s³/m²; cost of speed at the end of the plan")
    home_weight: float = Field(ge=0, description="s/m²; cost of ending far from where balloons have been")


class Mpc(Autopilot):
    """The controller `mpc`. It keeps a plan for each drone; docs/mpc.md describes the method."""

    batched = True
    vehicles = ("planar",)
    Parameters = MpcParameters
    tasks = ("race",)

    def __init__(self, briefing: Briefing, parameters: MpcParameters) -> None:
        super().__init__(briefing, parameters)
        self.plans = np.zeros(briefing.count, PLAN)
        self.knots = np.zeros((briefing.count, CAPACITY), KNOT)
        self._rival = np.zeros(CAPACITY, KNOT)
        self.reset(np.ones(briefing.count, bool))

    def retune(self, parameters: MpcParameters) -> None:
        super().retune(parameters)
        for name, value in self._tuning().items():
            self.plans[name] = value

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        home_x, home_z = self.briefing.arena.centre
        self.plans[which] = records(1, PLAN, home_x=home_x, home_z=home_z, **self._tuning())
        self.knots[which] = 0

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        waypoints, flying = observation.waypoints, observation.flying
        return _race_all(self.plans, self.knots, self._rival, self.models, states, waypoints, flying)

    def _tuning(self) -> dict[str, object]:
        """The fields of a plan that come from the parameters and the briefing."""
        parameters, drone, conditions = self.parameters, self.briefing.drone, self.briefing.conditions
        radius, box = self.briefing.rules["capture_radius"], self.guard.box
        tuning = {name: value for name, value in parameters.model_dump().items() if name in (PLAN.names or ())}
        if not conditions.calm:
            # The estimate runs ahead of the referee, so a pop is reported late.
            late = conditions.command_delay + math.ceil(2.0 * conditions.motor_lag / TICK)
            tuning["grace"] = late + 2
            for name in ("depth", "barrier", "caution"):
                tuning[name] = getattr(parameters, f"uncertain_{name}")
        # Limit the clearance, so that a balloon in a corner stays in reach and a small field has room to fly.
        room = min(0.6 * radius - box[FLOOR], 0.3 * box[HALF_WIDTH], 0.15 * (box[CEILING] - box[FLOOR]))
        thrust_stiffness = 0.1 / (drone.thrust_max - drone.thrust_min) ** 2
        return tuning | {
            "capture_radius": radius,
            "box": box,
            "wall_clearance": min(parameters.wall_clearance, max(room, 0.05)),
            "stiffness": (thrust_stiffness, thrust_stiffness, 10.0),
        }


@kernel
def _note_pop(plan: Record, knots: np.ndarray, state: State, waypoints: np.ndarray) -> bool:
    """Drop the first gate if its balloon has popped, or is about to be reported so."""
    moved_on = waypoints[0, X] != plan.seen_x or waypoints[0, Z] != plan.seen_z
    inside = (state[X] - plan.seen_x) ** 2 + (state[Z] - plan.seen_z) ** 2 < plan.capture_radius**2
    popped = plan.awaited == 0 and (moved_on or inside)
    if popped:
        knots[next_gate(plan, knots, 0)].gate = 0
        plan.popped, plan.age = plan.popped + 1, 0
        plan.home_x += (plan.seen_x - plan.home_x) / (plan.popped + HOME_PRIOR)
        plan.home_z += (plan.seen_z - plan.home_z) / (plan.popped + HOME_PRIOR)
    plan.awaited = 0 if moved_on else plan.grace if popped else max(0, plan.awaited - 1)
    return popped


@kernel
def _carry_over(plan: Record, knots: np.ndarray, model: Record, state: State, waypoints: np.ndarray) -> bool:
    """Move the last tick's plan on to `state`. False if it missed its balloon or is no longer sound."""
    x, z, pitch, vx, vz, rate = state
    popped = _note_pop(plan, knots, state, waypoints)
    if pass_tick(plan, knots, model) and not popped:
        gate = knots[1]
        leaving = (x - gate.goal_x) * state[VX] + (z - gate.goal_z) * state[VZ] >= 0.0
        if leaving or gate.partial:
            return False
    remesh(plan, knots, model)
    constrain(plan, knots, model)
    planned = knots[0].state[PITCH]  # a plan counts whole turns, and a measurement does not
    store(knots[0].state, (x, z, planned + wrap(pitch - planned), vx, vz, rate))
    store(knots[0].trial_state, load(knots[0].state))
    apply_feedback(plan, knots[: plan.count], model)
    return math.isfinite(plan.cost)


@kernel
def _stuck_gate(plan: Record, knots: np.ndarray) -> int:
    """A gate that no multiplier brings into its disc, or -1. Of two that pull against each other, the later."""
    stuck = -1
    for k in range(1, plan.count):
        if knots[k].gate and knots[k].stuck > (PATIENCE if stuck < 0 else 0):
            stuck = k
    return stuck


@kernel
def _extend(plan: Record, knots: np.ndarray, model: Record, waypoints: np.ndarray) -> None:
    """Keep the legs that still lead through the (P, 2) waypoints, and plan the others afresh."""
    stuck, gate = _stuck_gate(plan, knots), next_gate(plan, knots, 0)
    kept = end = before = 0  # the legs kept, and the last two of their gates
    while gate and gate != stuck and kept < len(waypoints):
        knot = knots[gate]
        if knot.waypoint_x != waypoints[kept, X] or knot.waypoint_z != waypoints[kept, Z] or shortfall(knot) > LOST:
            break
        kept, before, end, gate = kept + 1, end, gate, next_gate(plan, knots, gate)
    if end and not gate and (kept == len(waypoints) or end >= HORIZON or knots[end].partial):
        return
    plan.count = end + 1
    for leg in range(kept, len(waypoints)):
        if plan.count > HORIZON or (leg and knots[plan.count - 1].partial):
            break
        add_leg(plan, knots, model, waypoints[leg, X], waypoints[leg, Z])
    if gate == stuck:
        # Two near gates can save time by merging outside their discs. A stiffer penalty keeps them apart.
        for k in (end, next_gate(plan, knots, end)):
            knots[k].firmness, knots[k].multiplier, knots[k].stuck = RETRY_FIRMNESS, FIRST_MULTIPLIER, 0
    add_run_out(plan, knots, model)
    constrain(plan, knots, model)
    plan.damping = 1.0
    improve(plan, knots[before : plan.count], model, plan.fresh_iterations)


@kernel
def _try_reversed_turn(plan: Record, knots: np.ndarray, rival: np.ndarray, model: Record, leg: int) -> None:
    """Try a leg's turn the other way round, which no small step could find, and keep the better plan."""
    start, gate = 0, next_gate(plan, knots, 0)
    for _ in range(leg):
        if gate:
            start, gate = gate, next_gate(plan, knots, gate)
    if not gate or abs(knots[gate].state[PITCH] - knots[start].state[PITCH]) < LEAST_REVERSED:
        return
    for k in range(plan.count):
        rival[k] = knots[k]
    reverse_turn(rival[start : plan.count], model, gate - start)
    for k in range(start, plan.count):
        fit_stop(plan, rival[k], model)
    cost, damping, plan.damping = plan.cost, plan.damping, 1.0
    on_the_changed_part = 2 * plan.rival_iterations // 3
    improve(plan, rival[start : plan.count], model, on_the_changed_part)
    improve(plan, rival[: plan.count], model, plan.rival_iterations - on_the_changed_part)
    if plan.cost < cost:
        for k in range(plan.count):
            knots[k] = rival[k]
    else:
        plan.cost, plan.damping = cost, damping


@kernel
def _race(
    plan: Record, knots: np.ndarray, rival: np.ndarray, model: Record, state: State, waypoints: np.ndarray
) -> tuple[float, float]:
    """One tick for one drone: update its plan, and return the first step's thrusts. `rival` is spare knots."""
    if plan.count == 0 or not _carry_over(plan, knots, model, state, waypoints):
        plan.count = 1
        store(knots[0].state, state)
    plan.seen_x, plan.seen_z = waypoints[0, X], waypoints[0, Z]
    first = min(plan.awaited, 1)
    _extend(plan, knots, model, waypoints[first : first + plan.legs])
    refit_stops(plan, knots, model)
    improve(plan, knots[: plan.count], model, plan.iterations)
    if not math.isfinite(plan.cost):
        plan.count = 0
        return emergency_stop(state, model, plan.box)
    if plan.rival_iterations and plan.age % RIVAL_PERIOD == 1 and plan.age < RIVAL_LEGS * RIVAL_PERIOD:
        _try_reversed_turn(plan, knots, rival, model, plan.age // RIVAL_PERIOD)
    update_multipliers(knots[: plan.count])
    plan.age += 1
    return knots[0].input[LEFT], knots[0].input[RIGHT]


@kernel
def _race_all(
    plans: np.ndarray,
    knots: np.ndarray,
    rival: np.ndarray,
    models: np.ndarray,
    states: np.ndarray,
    waypoints: np.ndarray,
    flying: np.ndarray,
) -> np.ndarray:
    thrusts = np.zeros((len(states), len(ROTOR_NAMES)))
    for i in range(len(states)):
        if flying[i]:
            left, right = _race(plans[i], knots[i], rival, models[i], load(states[i]), waypoints[i])
            thrusts[i, LEFT], thrusts[i, RIGHT] = left, right
    return thrusts
