"""Cascaded PID: position to velocity, velocity to acceleration, then attitude, rate and thrust.

Each loop's derivative is the next loop's measurement, never the slope of an error, so a new waypoint
gives no derivative kick.
"""

import math

import numpy as np
from pydantic import Field

from drone_controllers.attitude import thrusts_for
from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_sim.controller import Briefing, Observation
from drone_sim.jit import Record, fields, kernel, records
from drone_sim.physics import State, clip, load
from drone_sim.settings.defaults import default
from drone_sim.units import TICK


class PidParameters(AutopilotParameters):
    position_p: float = Field(ge=0, description="1/s; wanted speed for each metre to go")
    arrival_speed: float = Field(ge=0, description="m/s added to the wanted speed, to fly through a balloon")
    max_speed: float = Field(ge=0, description="m/s")
    velocity_p: float = Field(ge=0, description="1/s; acceleration for each m/s of velocity error")
    velocity_i: float = Field(ge=0, description="1/s²; integral gain of the velocity loop")
    integral_limit: float = Field(ge=0, description="m/s²; the most that the integral may add")
    cross_damping: float = Field(ge=0, description="extra weight on velocity across the line to the balloon")
    max_acceleration: float = Field(ge=0, description="m/s²; the velocity loop saturates here")
    attitude_p: float = Field(ge=0, description="1/s; wanted pitch rate for each radian to turn")
    rate_p: float = Field(ge=0, description="1/s; pitch acceleration for each rad/s of rate error")
    alignment: float = Field(ge=0, description="how fast thrust fades with the angle still to turn")
    corner_cut: float = Field(ge=0, le=1, description="share of the radius to aim toward the next balloon")
    corner_speed: float = Field(ge=0, description="m/s added for a straight way on, taken off for a hairpin")
    wall_braking: float = Field(ge=0, description="m/s² assumed for stopping short of a wall")


GAIN_NAMES = [name for name in PidParameters.model_fields if name not in AutopilotParameters.model_fields]
LOOP = np.dtype(fields(float, " ".join(GAIN_NAMES) + " integral_x integral_z half_width height radius"))


def loops(briefing: Briefing, gains: dict[str, float] | None = None) -> np.ndarray:
    """Gains and integrators for each drone; the shipped gains unless others are given."""
    gains = gains or default("pid")
    return records(
        briefing.count,
        LOOP,
        half_width=briefing.arena.half_width,
        height=briefing.arena.height,
        radius=briefing.rules.get("capture_radius", 0.0),
        **{name: float(gains[name]) for name in GAIN_NAMES},
    )


def clear_integrals(loops: np.ndarray, which: np.ndarray) -> None:
    loops["integral_x"][which] = loops["integral_z"][which] = 0.0


class Pid(Autopilot):
    batched = True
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
def ease_at_walls(loop: Record, state: State, vx: float, vz: float) -> tuple[float, float]:
    """The wanted velocity, cut to what can be braked half a metre short of each wall."""

    def limit(distance: float) -> float:
        room = distance - 0.5
        return min(4.0 * room, math.sqrt(2.0 * loop.wall_braking * max(room, 0.0)))

    x, z = state[0], state[1]
    return (
        clip(vx, -limit(loop.half_width + x), limit(loop.half_width - x)),
        clip(vz, -limit(z), limit(loop.height - z)),
    )


@kernel
def hold_velocity(loop: Record, model: Record, state: State, vx: float, vz: float) -> tuple[float, float]:
    """The velocity loop and all below it: thrusts that bring the drone to the velocity (vx, vz)."""
    error_x, error_z = vx - state[3], vz - state[4]
    ax, az = loop.velocity_p * error_x + loop.integral_x, loop.velocity_p * error_z + loop.integral_z
    demand = math.sqrt(ax * ax + az * az)
    if demand > loop.max_acceleration:
        ax, az = ax * loop.max_acceleration / demand, az * loop.max_acceleration / demand
    elif model.mass * math.sqrt(ax * ax + (az + model.gravity) ** 2) < 2.0 * model.thrust_max:
        # Anti-windup: integrate only while the rotors can follow, and only so far.
        gain, limit = loop.velocity_i * TICK, loop.integral_limit
        loop.integral_x = clip(loop.integral_x + gain * error_x, -limit, limit)
        loop.integral_z = clip(loop.integral_z + gain * error_z, -limit, limit)
    return thrusts_for(state, ax, az, model, loop.attitude_p, loop.rate_p, loop.alignment)


@kernel
def _direction(dx: float, dz: float) -> tuple[float, float, float]:
    length = math.sqrt(dx * dx + dz * dz)
    return dx / (length + 1e-9), dz / (length + 1e-9), length


@kernel
def chase(loop: Record, model: Record, state: State, waypoints: np.ndarray) -> tuple[float, float]:
    """The position loop and all below it: thrusts toward the first of the (P, 2) waypoints."""
    x, z, _, vx, vz, _ = state
    aim_x, aim_z, on_x, on_z = waypoints[0, 0], waypoints[0, 1], 0.0, 0.0
    if len(waypoints) > 1:
        on_x, on_z, leg = _direction(waypoints[1, 0] - aim_x, waypoints[1, 1] - aim_z)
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
        thrusts[i, 0], thrusts[i, 1] = chase(loops[i], models[i], load(states[i]), waypoints[i])
    return thrusts


@kernel
def fly_velocities(loops: np.ndarray, models: np.ndarray, states: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(N, 2) thrusts for (N, 2) wanted velocities, easing off near the walls."""
    thrusts = np.empty((len(states), 2))
    for i in range(len(states)):
        state = load(states[i])
        vx, vz = ease_at_walls(loops[i], state, wanted[i, 0], wanted[i, 1])
        thrusts[i, 0], thrusts[i, 1] = hold_velocity(loops[i], models[i], state, vx, vz)
    return thrusts
