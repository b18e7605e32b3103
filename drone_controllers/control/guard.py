"""The wall guard: a command passes only if an emergency stop would still clear the walls after it.

Otherwise the stop itself is flown for that tick. Far from the walls the guard does nothing.
"""

import math

import numpy as np

from drone_controllers.control.attitude import thrusts_for
from drone_sim.controller import Briefing
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, step
from drone_sim.vehicles.planar.state import LEFT, RIGHT, State, Thrusts, X, Z

MARGIN = 0.15  # m kept from the walls when the state is known exactly
UNCERTAIN_MARGIN = 0.6  # m, in any other conditions
UNCERTAIN_SHARE = 0.12  # of the stopping distance, added to that margin: a gust has longer to act on a long stop
STOP_TICKS = 150  # the longest stop that is simulated
# The entries of a box: the field less the margin, in m, and the share by which a stopping distance is stretched.
HALF_WIDTH, FLOOR, CEILING, GUST_SHARE = range(4)


class WallGuard:
    def __init__(self, briefing: Briefing) -> None:
        margin, share = (MARGIN, 0.0) if briefing.conditions.calm else (UNCERTAIN_MARGIN, UNCERTAIN_SHARE)
        arena = briefing.arena
        self.box = np.array([arena.half_width - margin, margin, arena.height - margin, share])

    def filter(self, states: np.ndarray, thrusts: np.ndarray, models: np.ndarray, flying: np.ndarray) -> None:
        """Replace, in place, the first two columns of any row of `thrusts` that is not safe.

        `states` is (N, 6), `models` has each drone's physics, and only the drones in the mask `flying` are checked.
        """
        _filter_all(states, thrusts, models, flying, self.box)


@kernel
def emergency_stop(state: State, model: Record, box: np.ndarray) -> Thrusts:
    """Thrusts, in N, that brake as hard as the rotors allow, then back away from any wall that is close."""
    x, z, _, vx, vz, _ = state
    back_x = clip(x, 0.5 - box[HALF_WIDTH], box[HALF_WIDTH] - 0.5) - x
    back_z = clip(z, box[FLOOR] + 0.5, box[CEILING] - 0.5) - z
    ax, az = 5.0 * (3.0 * back_x - vx), 5.0 * (3.0 * back_z - vz)
    # Shrink the demand to what the rotors can give on top of the weight, so that braking loses no height.
    limit, squared = 2.0 * model.thrust_max / model.mass, ax * ax + az * az + 1e-12
    lift = az * model.gravity
    scale = (math.sqrt(max(0.0, lift**2 + squared * (limit**2 - model.gravity**2))) - lift) / squared
    scale = clip(scale, 0.1, 1.0)
    return thrusts_for(state, scale * ax, scale * az, model, 14.0, 45.0, 1.0)


@kernel
def _clearly_safe(state: State, model: Record, box: np.ndarray) -> bool:
    """A cheap and pessimistic stopping distance, which spares most ticks the simulated stop."""
    x, z, _, vx, vz, rate = state
    spin = (model.thrust_max - model.thrust_min) * model.arm / model.inertia
    turning = 2.0 * math.sqrt(math.pi / spin) + abs(rate) / spin
    braking = 2.0 * model.thrust_max / model.mass - model.gravity
    if braking <= 0.0:
        return False
    lasts = turning + 0.5 * math.sqrt(vx * vx + vz * vz) / braking
    # How far thrust and weight can carry it off that line. The factors bound simulated stops; a test checks them.
    slack = model.thrust_max / model.mass * turning * lasts
    x, z_end = max(abs(x), abs(x + vx * lasts)), z + vz * lasts
    return (
        x + 0.9 * slack < box[HALF_WIDTH]
        and min(z, z_end) - 2.3 * slack > box[FLOOR]
        and max(z, z_end) + 0.3 * slack < box[CEILING]
    )


@kernel
def can_stop(state: State, model: Record, box: np.ndarray) -> bool:
    """Whether an emergency stop from `state` stays inside `box`."""
    start_x, start_z = state[X], state[Z]
    for _ in range(STOP_TICKS):
        x, z, pitch, vx, vz, rate = state
        x, z = x + box[GUST_SHARE] * (x - start_x), z + box[GUST_SHARE] * (z - start_z)
        if abs(x) > box[HALF_WIDTH] or not box[FLOOR] <= z <= box[CEILING]:
            return False
        if _clearly_safe((x, z, pitch, vx * (1.0 + box[GUST_SHARE]), vz * (1.0 + box[GUST_SHARE]), rate), model, box):
            return True
        if vx * vx + vz * vz < 0.04 and abs(rate) < 2.0 and math.cos(pitch) > 0.97:
            return True
        left, right = emergency_stop(state, model, box)
        state = step(state, left, right, model, TICK)
    return True


@kernel
def _filter_all(
    states: np.ndarray, thrusts: np.ndarray, models: np.ndarray, flying: np.ndarray, box: np.ndarray
) -> None:
    for i in range(len(states)):
        state, model = load(states[i]), models[i]
        if flying[i] and not can_stop(step(state, thrusts[i, LEFT], thrusts[i, RIGHT], model, TICK), model, box):
            thrusts[i, LEFT], thrusts[i, RIGHT] = emergency_stop(state, model, box)
