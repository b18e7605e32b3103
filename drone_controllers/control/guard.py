"""The wall guard: a command passes only if an emergency stop would still clear the walls after it.

Otherwise the stop itself is flown for that tick. Far from the walls the guard does nothing, but to keep a quadrotor
from the spin that counts as a crash.
"""

import math
from typing import Any

import numpy as np

from drone_controllers.control.handling import (
    ANY_HEADING,
    Motion,
    X,
    Y,
    Z,
    accelerate,
    full_thrust,
    motion,
    stopping,
    turn_time,
    uprightness,
)
from drone_controllers.control.handling import STOP_TICKS as STOP_TICKS
from drone_sim.controller import Briefing
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import clip, put
from drone_sim.support.vectors import dot, length, plus, scaled
from drone_sim.units import TICK
from drone_sim.vehicles.kernels import load, step
from drone_sim.vehicles.model import State
from drone_sim.vehicles.vehicle import vehicle_of

MARGIN = 0.15  # m kept from the walls when the state is known exactly
UNCERTAIN_MARGINS = {"planar": 0.6, "quadrotor": 0.25}  # m, in any other conditions
UNCERTAIN_SHARE = 0.12  # of the stopping distance, added to that margin: a gust has longer to act on a long stop
# The entries of a box: the field less the margin, in m, and the share by which a stopping distance is stretched.
HALF_WIDTH, FLOOR, CEILING, GUST_SHARE = range(4)


class WallGuard:
    def __init__(self, briefing: Briefing) -> None:
        uncertain = UNCERTAIN_MARGINS[vehicle_of(briefing.drone).name], UNCERTAIN_SHARE
        margin, share = (MARGIN, 0.0) if briefing.conditions.calm else uncertain
        arena = briefing.arena
        self.box = np.array([arena.half_width - margin, margin, arena.height - margin, share])

    def filter(self, states: np.ndarray, thrusts: np.ndarray, models: np.ndarray, flying: np.ndarray) -> None:
        """Replace, in place, the rotors' columns of any row of `thrusts` that is not safe.

        `states` is (N, columns), `models` has each drone's physics, and only drones in the mask `flying` are checked.
        """
        _filter_all(states, thrusts, models, flying, self.box)


@light_kernel
def emergency_stop(state: State, model: Record, box: np.ndarray) -> Any:
    """A tuple of thrusts, in N, that brake as hard as the rotors allow, then back away from any wall that is close."""
    (x, y, z), velocity, _ = motion(model, state)
    side, pace = box[HALF_WIDTH] - 0.5, stopping(model).pace
    back = clip(x, -side, side) - x, clip(y, -side, side) - y, clip(z, box[FLOOR] + 0.5, box[CEILING] - 0.5) - z
    wanted = scaled(plus(scaled(back, 3.0 * pace), velocity, -1.0), 5.0 * pace)
    # Shrink the demand to what the rotors can give on top of the weight, so that braking loses no height.
    limit, squared = full_thrust(model) / model.mass, dot(wanted, wanted) + 1e-12
    lift = wanted[Z] * model.gravity
    scale = (math.sqrt(max(0.0, lift**2 + squared * (limit**2 - model.gravity**2))) - lift) / squared
    return accelerate(model, state, scaled(wanted, clip(scale, 0.1, 1.0)), ANY_HEADING, (14.0 * pace, 45.0, 1.0))


@light_kernel
def _clearly_safe(moving: Motion, model: Record, box: np.ndarray) -> bool:
    """A cheap and pessimistic stopping distance, which spares most ticks the simulated stop."""
    start, velocity, rate = moving
    turning, limit = turn_time(model, rate), full_thrust(model) / model.mass
    braking = limit - model.gravity
    if braking <= 0.0:
        return False
    lasts = turning + 0.5 * length(velocity) / braking
    # How far thrust and weight can carry it off that line. The factors bound simulated stops; a test checks them.
    slack = 0.5 * limit * turning * lasts
    end = plus(start, velocity, lasts)
    return (
        max(abs(start[X]), abs(end[X]), abs(start[Y]), abs(end[Y])) + 0.9 * slack < box[HALF_WIDTH]
        and min(start[Z], end[Z]) - 2.3 * slack > box[FLOOR]
        and max(start[Z], end[Z]) + 0.3 * slack < box[CEILING]
    )


@light_kernel
def can_stop(state: State, model: Record, box: np.ndarray) -> bool:
    """Whether an emergency stop from `state` stays inside `box`, and out of a spin."""
    start, stop = motion(model, state).position, stopping(model)
    for _ in range(stop.ticks):
        position, velocity, rate = motion(model, state)
        x, y, z = plus(position, plus(position, start, -1.0), box[GUST_SHARE])
        if max(abs(x), abs(y)) > box[HALF_WIDTH] or not box[FLOOR] <= z <= box[CEILING] or rate > stop.top_rate:
            return False
        if _clearly_safe(Motion((x, y, z), scaled(velocity, 1.0 + box[GUST_SHARE]), rate), model, box):
            return True
        if dot(velocity, velocity) < 0.04 and rate < 2.0 * stop.pace**2 and uprightness(model, state) > 0.97:
            return True
        state = step(model, state, emergency_stop(state, model, box), TICK)
    return True


@light_kernel
def _filter_all(
    states: np.ndarray, thrusts: np.ndarray, models: np.ndarray, flying: np.ndarray, box: np.ndarray
) -> None:
    for i in range(len(states)):
        model = models[i]
        state = load(model, states[i])
        if flying[i] and not can_stop(step(model, state, thrusts[i], TICK), model, box):
            put(thrusts[i], 0, emergency_stop(state, model, box))
