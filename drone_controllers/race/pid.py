"""Cascaded PID: position to velocity, velocity to acceleration, then attitude, rate and thrust.

Each loop's derivative is the next loop's measurement, never the slope of an error, so a new waypoint
gives no derivative kick.
"""

import numpy as np

from drone_controllers.autopilot import Autopilot
from drone_controllers.control.handling import X, Y, Z, motion, point
from drone_controllers.control.velocity import GAIN_NAMES, PidParameters, clear_integrals, eased, follow, loops
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.maths import put
from drone_sim.support.vectors import Vector, cross, dot, length, plus, scaled
from drone_sim.vehicles.kernels import load
from drone_sim.vehicles.model import State

HEADING = 0.0  # rad; a quadrotor flies as well in any direction, so it keeps facing as it spawned


class Pid(Autopilot):
    batched = True
    Parameters = PidParameters
    tasks = ("race", "setpoint")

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
        thrusts = np.empty((len(states), self.briefing.drone.rotors))
        _chase_all(self.loops, self.models, states, observation.waypoints, thrusts)
        return thrusts


@light_kernel
def _direction(start: Vector, end: Vector) -> tuple[Vector, float]:
    """The unit vector from one point to another, and the distance in m."""
    way = plus(end, start, -1.0)
    distance = length(way)
    return (way[X] / (distance + 1e-9), way[Y] / (distance + 1e-9), way[Z] / (distance + 1e-9)), distance


@light_kernel
def chase(loop: Record, model: Record, state: State, waypoints: np.ndarray) -> tuple[float, ...]:
    """The position loop and all below it: thrusts toward the first of the (P, axes) waypoints."""
    position, velocity, _ = motion(model, state)
    aim, onward = point(model, waypoints[0]), (0.0, 0.0, 0.0)
    if len(waypoints) > 1:
        onward, leg = _direction(aim, point(model, waypoints[1]))
        aim = plus(aim, onward, min(loop.corner_cut * loop.radius, leg))
    toward, distance = _direction(position, aim)
    arrival = max(0.0, loop.arrival_speed + loop.corner_speed * dot(toward, onward))
    speed = min(loop.position_p * distance + arrival, loop.max_speed)
    against_drift = cross(toward, scaled(cross(toward, velocity), loop.cross_damping))
    return follow(loop, model, state, eased(loop, position, plus(against_drift, toward, speed)), HEADING)


@light_kernel
def _chase_all(
    loops: np.ndarray, models: np.ndarray, states: np.ndarray, waypoints: np.ndarray, thrusts: np.ndarray
) -> None:
    for i in range(len(states)):
        put(thrusts[i], 0, chase(loops[i], models[i], load(models[i], states[i]), waypoints[i]))
