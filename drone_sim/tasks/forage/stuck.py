"""Counts the ways in which a forager gets stuck, in windows of 2 s with no balloon and under 1 m gained."""

import math

from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import wrap

WINDOW = 20  # decisions
KINDS = ("stuck_turning", "stuck_rocking", "stuck_at_wall")
STUCK_FIELDS = [
    ("stuck_turning", int),  # windows in which the turns reversed three times or more
    ("stuck_rocking", int),  # other windows, in which the motion along the heading reversed twice or more
    ("stuck_at_wall", int),  # other windows, which ended within 1 m of a wall
    ("watched", int),  # decisions so far
    ("turn_reversals", int),  # in this window
    ("run_reversals", int),  # in this window
    ("draws_before", int),  # `draws` when this window began; it grows whenever a balloon is taken
    ("anchor_x", float),  # m; where this window began
    ("anchor_z", float),  # m
    ("last_aim", float),  # rad; the heading at the last decision
    ("last_turn", float),  # rad; the last change of heading that was not zero
    ("last_run", float),  # m/s; the last velocity along the heading that was beyond ±0.1
]


@kernel
def count_stuck(standing: Record, x: float, z: float, vx: float, vz: float, aim: float) -> None:
    """Update the counts from the true position, velocity and heading. Call on each decision's tick, from tick 0."""
    turn, run = wrap(aim - standing.last_aim), vx * math.cos(aim) + vz * math.sin(aim)
    standing.last_aim = aim
    if abs(turn) > 1e-6:
        standing.turn_reversals += turn * standing.last_turn < 0.0
        standing.last_turn = turn
    if abs(run) > 0.1:
        standing.run_reversals += run * standing.last_run < 0.0
        standing.last_run = run
    if standing.watched % WINDOW == 0:
        still = (x - standing.anchor_x) ** 2 + (z - standing.anchor_z) ** 2 < 1.0
        if standing.watched > 0 and still and standing.draws == standing.draws_before and standing.wait == 0:
            if standing.turn_reversals >= 3:
                standing.stuck_turning += 1
            elif standing.run_reversals >= 2:
                standing.stuck_rocking += 1
            elif min(standing.half_width - abs(x), z, standing.height - z) < 1.0:
                standing.stuck_at_wall += 1
        standing.anchor_x, standing.anchor_z, standing.draws_before = x, z, standing.draws
        standing.turn_reversals = standing.run_reversals = 0
    standing.watched += 1
