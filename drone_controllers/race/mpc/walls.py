"""How near each knot comes to the walls, judged as the wall guard will judge it.

The guard overrules any state from which its emergency stop would leave the field. So what a plan keeps clear
of the walls is the furthest point of that stop, modelled on each axis as position + lead * velocity + offset.
"""

import numpy as np

from drone_controllers.control.guard import CEILING, FLOOR, HALF_WIDTH, STOP_TICKS, emergency_stop
from drone_sim.support.jit import Record, kernel
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, step
from drone_sim.vehicles.planar.state import VX, VZ, State, X, Z

NEAR = 2.5  # m from a wall
NEAR_PERIOD, FAR_PERIOD = 6, 24  # ticks between fits of a knot whose stop ends within NEAR, and of any other


@kernel
def reach(knot: Record, state: State) -> tuple[float, float]:
    """The furthest x and z of an emergency stop from a state close to the knot's."""
    x, z, _, vx, vz, _ = state
    return x + knot.lead_x * vx + knot.offset_x, z + knot.lead_z * vz + knot.offset_z


@kernel
def fit_stop(plan: Record, knot: Record, model: Record) -> None:
    """Fit the knot's leads and offsets to an emergency stop from its state.

    The stop is stretched by `plan.caution`, since its reach changes quickly between knots, and with the wind.
    """
    state, middle = load(knot.state), 0.5 * (plan.box[FLOOR] + plan.box[CEILING])
    start_x, start_z = furthest_x, furthest_z = state[X], state[Z]
    knot.lead_x = knot.lead_z = 0.0
    for tick in range(1, STOP_TICKS):
        left, right = emergency_stop(state, model, plan.box)
        state = step(state, left, right, model, TICK)
        x, z, pitch, vx, vz, rate = state
        x, z = start_x + plan.caution * (x - start_x), start_z + plan.caution * (z - start_z)
        if abs(x) > abs(furthest_x):
            furthest_x, knot.lead_x = x, plan.caution * tick * TICK
        if abs(z - middle) > abs(furthest_z - middle):
            furthest_z, knot.lead_z = z, plan.caution * tick * TICK
        if vx * vx + vz * vz < 1.0 and abs(rate) < 3.0 and np.cos(pitch) > 0.9:
            break
    knot.offset_x = furthest_x - start_x - knot.lead_x * knot.state[VX]
    knot.offset_z = furthest_z - start_z - knot.lead_z * knot.state[VZ]


@kernel
def refit_stops(plan: Record, knots: np.ndarray, model: Record) -> None:
    """Refit only a few knots on each tick, in rotation, since a simulated stop costs more than a step of the solver."""
    box, tick = plan.box, plan.age
    for k in range(tick % NEAR_PERIOD, plan.count, NEAR_PERIOD):
        x, z = reach(knots[k], load(knots[k].state))
        if (k - tick) % FAR_PERIOD == 0 or min(box[HALF_WIDTH] - abs(x), z - box[FLOOR], box[CEILING] - z) < NEAR:
            fit_stop(plan, knots[k], model)
