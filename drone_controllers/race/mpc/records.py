"""All that the racer remembers of one drone: a `PLAN`, and an array whose first `count` are its `KNOT`s.

A leg ends at a gate: a knot that must lie in a balloon's disc. After the last gate comes a short run-out.
"""

import numpy as np

from drone_controllers.ilqr import knot_fields, solver_fields
from drone_controllers.race.mpc.long_step import INPUTS, STATES

KNOT = np.dtype(
    [
        *knot_fields(STATES, INPUTS),
        ("gate", int),  # 1 if the knot ends a leg; the fields up to `multiplier` matter only then
        ("partial", int),  # 1 if the goal is only on the way to a balloon too far for one leg
        ("stuck", int),  # ticks for which the gate has been out of reach at the largest multiplier
        ("waypoint_x", float),  # m; the balloon that the gate stands for
        ("waypoint_z", float),  # m
        ("goal_x", float),  # m; the centre of the gate's disc
        ("goal_z", float),  # m
        ("radius", float),  # m; of the disc
        ("depth", float),  # m; the capture radius less `radius`
        ("weight", float),  # s/m²; the augmented Lagrangian's penalty on lying outside the disc
        ("firmness", float),  # a factor in `weight`, raised when a stuck leg is planned again
        ("multiplier", float),  # s/m; the Lagrange multiplier
        # On each axis, an emergency stop from here reaches position + lead * velocity + offset.
        ("lead_x", float),  # s
        ("lead_z", float),  # s
        ("offset_x", float),  # m
        ("offset_z", float),  # m
    ]
)

PLAN = np.dtype(
    [
        *solver_fields(STATES, INPUTS),
        # From `MpcParameters`, with the `uncertain_` values unless conditions are calm.
        ("legs", int),  # the most balloons to plan through
        ("iterations", int),  # on every tick
        ("fresh_iterations", int),  # on a new leg
        ("rival_iterations", int),  # on a turn made the other way
        ("stride", float),  # s; the usual length of a step
        ("depth", float),  # m inside a balloon's edge to aim
        ("barrier", float),  # s; the weight of the inputs' log barrier
        ("caution", float),  # how many emergency stops must fit before a wall
        ("wall_clearance", float),  # m kept inside `box`
        ("speed_weight", float),  # s³/m²; on the final speed
        ("home_weight", float),  # s/m²; on the final distance from home
        # From the briefing.
        ("capture_radius", float),  # m
        ("box", float, 4),  # the wall guard's limits
        ("grace", int),  # ticks by which the referee's report of a pop may trail the estimated state
        # Changed in flight.
        ("count", int),  # knots in use; 0 when there is no plan
        ("age", int),  # ticks since the last pop
        ("popped", int),  # balloons since the spawn
        ("awaited", int),  # ticks of `grace` left for a pop that is not yet reported
        ("seen_x", float),  # m; the current waypoint of the last tick
        ("seen_z", float),  # m
        ("home_x", float),  # m; the mean of the balloons popped, which is the best guess at an unseen one
        ("home_z", float),  # m
    ]
)
