"""Cascaded PID: position to velocity, velocity to acceleration, then attitude, rate and thrust.

Each loop's derivative is the next loop's measurement, never the slope of an error, so a new waypoint
gives no derivative kick.
"""

import math

import numpy as np

from drone_controllers.autopilot import Autopilot
from drone_controllers.control.velocity import (
    GAIN_NAMES,
    PidParameters,
    clear_integrals,
    ease_at_walls,
    hold_velocity,
    loops,
)
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import Record, kernel
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import LEFT, RIGHT, State, Thrusts, X, Z


class Pid(Autopilot):
    batched = True
    vehicles = ("planar",)
    Parameters = PidParameters
    tasks = ("race",)

    def __init__(self, briefing: Briefing, parameters: PidParameters) -> None:
        super().__init__(briefing, parameters)
        self.loops = loops(briefing, parameters.model_dump())

    def retune(self, parameters: PidParameters) -> None:
        super().retune(parameters)
        for name in GAIN_NAMES:
            self.loops[name] = getattr(parameters, name)

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        clear_integrals(self.loops, which)

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        return _chase_all(self.loops, self.models, states, observation.waypoints)


@kernel
def _direction(dx: float, dz: float) -> tuple[float, float, float]:
    length = math.sqrt(dx * dx + dz * dz)
    return dx / (length + 1e-9), dz / (length + 1e-9), length


@kernel
def chase(loop: Record, model: Record, state: State, waypoints: np.ndarray) -> Thrusts:
    """The position loop and all below it: thrusts toward the first of the (P, 2) waypoints."""
    x, z, _, vx, vz, _ = state
    aim_x, aim_z, on_x, on_z = waypoints[0, X], waypoints[0, Z], 0.0, 0.0
    if len(waypoints) > 1:
        on_x, on_z, leg = _direction(waypoints[1, X] - aim_x, waypoints[1, Z] - aim_z)
        cut = min(loop.corner_cut * loop.radius, leg)
        aim_x, aim_z = aim_x + cut * on_x, aim_z + cut * on_z
    to_x, to_z, distance = _direction(aim_x - x, aim_z - z)
    arrival = max(0.0, loop.arrival_speed + loop.corner_speed * (to_x * on_x + to_z * on_z))
    speed = min(loop.position_p * distance + arrival, loop.max_speed)
    drift = loop.cross_damping * (vx * to_z - vz * to_x)
    vx, vz = ease_at_walls(loop, state, speed * to_x - drift * to_z, speed * to_z + drift * to_x)
    return hold_velocity(loop, model, state, vx, vz)


@kernel
def _chase_all(loops: np.ndarray, models: np.ndarray, states: np.ndarray, waypoints: np.ndarray) -> np.ndarray:
    thrusts = np.empty((len(states), 2))
    for i in range(len(states)):
        thrusts[i, LEFT], thrusts[i, RIGHT] = chase(loops[i], models[i], load(states[i]), waypoints[i])
    return thrusts
