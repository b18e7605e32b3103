"""How near each knot comes to the walls, judged as the wall guard will judge it.

The guard overrules any state from which its emergency stop would leave the field. So what a plan keeps clear
of the walls is the furthest point of that stop, modelled on each axis as position + lead * velocity + offset.
"""

import numpy as np

from drone_controllers.guard import STOP_TICKS, emergency_stop
from drone_sim.jit import Record, kernel
from drone_sim.physics import State, load, step
from drone_sim.units import TICK, VX, VZ, X, Z

CAUTION = 1.25  # stops are taken to be this much longer, since the reach changes quickly between knots
NEAR = 2.5  # m from a wall
NEAR_PERIOD, FAR_PERIOD = 6, 24  # ticks between two surveys of a knot whose stop ends that near, or does not


@kernel
def reach(knot: Record, state: State) -> tuple[float, float]:
    """The furthest x and z of an emergency stop from a state close to the knot's."""
    x, z, _, vx, vz, _ = state
    return x + knot.lead_x * vx + knot.offset_x, z + knot.lead_z * vz + knot.offset_z


@kernel
def survey(knot: Record, model: Record, box: np.ndarray) -> None:
    """Fit the knot's leads and offsets to an emergency stop from its state, within the guard's `box`."""
    state, middle = load(knot.state), 0.5 * (box[1] + box[2])
    furthest_x, furthest_z = state[X], state[Z]
    knot.lead_x = knot.lead_z = 0.0
    for tick in range(1, STOP_TICKS):
        left, right = emergency_stop(state, model, box)
        state = step(state, left, right, model, TICK)
        x, z, pitch, vx, vz, rate = state
        if abs(x) > abs(furthest_x):
            furthest_x, knot.lead_x = x, tick * TICK
        if abs(z - middle) > abs(furthest_z - middle):
            furthest_z, knot.lead_z = z, tick * TICK
        if vx * vx + vz * vz < 1.0 and abs(rate) < 3.0 and np.cos(pitch) > 0.9:
            break
    knot.lead_x *= CAUTION
    knot.lead_z *= CAUTION
    knot.offset_x = CAUTION * (furthest_x - knot.state[X]) - knot.lead_x * knot.state[VX]
    knot.offset_z = CAUTION * (furthest_z - knot.state[Z]) - knot.lead_z * knot.state[VZ]


@kernel
def resurvey(knots: np.ndarray, model: Record, box: np.ndarray, tick: int) -> None:
    """Survey the few knots whose turn it is, since a simulated stop costs more than a step of the solver."""
    for k in range(tick % NEAR_PERIOD, len(knots), NEAR_PERIOD):
        x, z = reach(knots[k], load(knots[k].state))
        if (k - tick) % FAR_PERIOD == 0 or min(box[0] - abs(x), z - box[1], box[2] - z) < NEAR:
            survey(knots[k], model, box)
