"""All that the racer remembers of one drone: a `PLAN`, and an array whose first `count` are its `KNOT`s.

A leg ends at a gate: a knot that must lie in a balloon's disc. After the last gate comes a short run-out.
"""

import numpy as np

from drone_controllers.ilqr import knot_fields, solver_fields
from drone_sim.support.jit import fields

STATES, INPUTS = 6, 3

KNOT = np.dtype(
    [
        *knot_fields(STATES, INPUTS),
        ("gate", int),
        ("partial", int),  # the gate's goal is only on the way to a balloon too far for one leg
        ("stuck", int),  # ticks for which the gate has been out of reach at the highest price
        *fields(float, "waypoint_x waypoint_z"),  # the balloon that the gate stands for
        *fields(float, "goal_x goal_z radius depth"),  # its disc, which is `depth` smaller than the balloon
        *fields(float, "weight firmness multiplier"),  # its augmented Lagrangian; firmness scales the weight
        *fields(float, "lead_x lead_z offset_x offset_z"),  # how far an emergency stop from here would reach
    ]
)

PLAN = np.dtype(
    [
        *solver_fields(STATES, INPUTS),
        *fields(int, "legs iterations fresh_iterations rival_iterations"),
        *fields(float, "stride depth barrier caution wall_clearance speed_weight home_weight capture_radius"),
        ("box", float, 4),  # the guard's: half width, floor, ceiling, share
        ("count", int),  # knots in use; 0 when there is no plan
        ("age", int),  # ticks since the last pop
        ("popped", int),
        ("grace", int),  # ticks by which word of a pop may trail the estimated state
        ("awaited", int),  # how many of those are left
        *fields(float, "seen_x seen_z"),  # the current waypoint of the last tick
        *fields(float, "home_x home_z"),  # the mean of the balloons popped: the best guess at an unseen one
    ]
)
