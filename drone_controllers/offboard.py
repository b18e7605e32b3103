"""Flies the velocities and goals of a planner, a joystick or a person, on the PID's loops."""

import math
from copy import copy
from typing import Any

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_controllers.control.geometric import TOP_YAW_RATE, heading_of
from drone_controllers.control.guard import CEILING, FLOOR, HALF_WIDTH
from drone_controllers.control.handling import Z
from drone_controllers.control.holding import holding_gains
from drone_controllers.control.velocity import GAIN_NAMES, PidParameters, clear_integrals, eased, follow, loops
from drone_controllers.sticks import turned
from drone_sim.controller import Briefing, Goal, Observation, OffboardController, Velocity
from drone_sim.settings.schema import Drone
from drone_sim.units import TICK, ticks
from drone_sim.vehicles.quadrotor.state import QW, QX

LEVEL, VERTICAL = slice(Z), slice(Z, None)  # of a vector; each is held or flown by itself
AT_REST = 0.2  # m/s below which a braking drone takes its place
GUARD_ROOM = 0.1  # m between a goal and the guard's margin
BRAKING_SHARE = 0.6  # of `max_acceleration`, counted on for stopping short of a wall
STOP = Velocity((0.0, 0.0, 0.0), 0.0)


def _as_in_pid(name: str) -> Any:
    return copy(PidParameters.model_fields[name])


class OffboardParameters(AutopilotParameters):
    stamped: bool = Field(description="cmd_vel is a TwistStamped, and not a Twist")
    lock_step: bool = Field(description="wait on each tick for the command with its stamp; implies stamped")
    command_timeout: float = Field(ge=0, le=1e6, description="simulated s for which a velocity holds; 0 is for ever")
    position_p: float = _as_in_pid("position_p")
    max_speed: float = _as_in_pid("max_speed")
    velocity_p: float = _as_in_pid("velocity_p")
    velocity_i: float = _as_in_pid("velocity_i")
    integral_limit: float = _as_in_pid("integral_limit")
    max_acceleration: float = _as_in_pid("max_acceleration")
    attitude_p: float = _as_in_pid("attitude_p")
    rate_p: float = _as_in_pid("rate_p")
    alignment: float = _as_in_pid("alignment")
    wall_braking: float = _as_in_pid("wall_braking")

    @classmethod
    def defaults_for(cls, drone: Drone, task: str) -> dict[str, float]:
        gains = holding_gains(drone)
        return gains | {"wall_braking": round(min(gains["wall_braking"], BRAKING_SHARE * gains["max_acceleration"]), 3)}


class Offboard(Autopilot, OffboardController):
    Parameters = OffboardParameters

    def __init__(self, briefing: Briefing, parameters: OffboardParameters) -> None:
        super().__init__(briefing, parameters)
        self._axes = ["xyz".index(axis) for axis in self.vehicle.axes]
        self._yaws = "z" in self.vehicle.turns
        self._loops = loops(briefing, dict.fromkeys(GAIN_NAMES, 0.0) | parameters.model_dump())
        self._order: Velocity | Goal = STOP
        self._age = 0  # ticks for which the order has been flown
        self._place = np.full(3, np.nan)  # m that it holds; NaN on an axis that moves or brakes
        self._heading: float | None = None  # rad

    def retune(self, parameters: OffboardParameters) -> None:
        super().retune(parameters)
        for name, value in parameters.model_dump(include=set(GAIN_NAMES)).items():
            self._loops[name] = value

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        clear_integrals(self._loops, which)
        self._place[:], self._heading = np.nan, None

    def order(self, order: Velocity | Goal) -> None:
        if isinstance(order, Velocity) and isinstance(self._order, Goal):
            self._place[:], self._heading = np.nan, None  # so that a zero velocity stops it on its way
        self._order, self._age = order, 0

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        state, loop = states[0], self._loops[0]
        position, velocity = np.zeros((2, 3))
        position[self._axes], velocity[self._axes] = state[: len(self._axes)], state[self.vehicle.velocity]
        facing = heading_of(tuple(state[QX : QW + 1])) if self._yaws else 0.0
        wanted = self._go_to(self._order, facing) if isinstance(self._order, Goal) else self._move(self._order, facing)
        for part in (LEVEL, VERTICAL):
            if wanted[part].any():
                self._place[part] = np.nan
            elif np.isnan(self._place[part]).any() and math.hypot(*velocity[part]) < AT_REST:
                self._place[part] = position[part]
        wanted += self.parameters.position_p * np.nan_to_num(self._place - position)
        safe = eased(loop, tuple(position), tuple(self._limited(wanted)))
        heading = facing if self._heading is None else self._heading
        return np.array([follow(loop, self.models[0], tuple(state), safe, heading)])

    def _go_to(self, goal: Goal, facing: float) -> np.ndarray:
        """Hold the goal, or the nearest place that the guard allows. No velocity is asked for beside that."""
        box = self.guard.box
        side, floor, ceiling = box[HALF_WIDTH] - GUARD_ROOM, box[FLOOR] + GUARD_ROOM, box[CEILING] - GUARD_ROOM
        place = self._flyable(np.clip(goal.position, (-side, -side, floor), (side, side, ceiling)))
        self._place = np.where(np.isnan(place), self._place, place)
        self._heading = turned(self._heading, facing) if math.isnan(goal.heading) else goal.heading
        return np.zeros(3)

    def _move(self, order: Velocity, facing: float) -> np.ndarray:
        """The velocity that is asked for, in m/s in the world's frame. It also turns the wanted heading."""
        self._age += 1
        if self.parameters.command_timeout and self._age > max(1, ticks(self.parameters.command_timeout)):
            order = self._order = STOP
        self._heading = turned(self._heading, facing, min(max(order.yaw_rate, -TOP_YAW_RATE), TOP_YAW_RATE) * TICK)
        forward, left, up = self._limited(self._flyable(np.array(order.linear)))
        cos, sin = (1.0, 0.0) if order.in_world else (math.cos(facing), math.sin(facing))
        return np.array([cos * forward - sin * left, sin * forward + cos * left, up])

    def _flyable(self, vector: np.ndarray) -> np.ndarray:
        """With 0 on any axis that the vehicle lacks."""
        kept = np.zeros(3)
        kept[self._axes] = vector[self._axes]
        return kept

    def _limited(self, velocity: np.ndarray) -> np.ndarray:
        speed, most = math.hypot(*velocity), self.parameters.max_speed
        return velocity * (most / speed) if speed > most else velocity
