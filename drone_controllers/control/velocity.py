"""The velocity loop of the cascade, on which the PID, teleop, the foragers and the trackers all fly."""

import math

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.control.attitude import thrusts_for
from drone_sim.controller import Briefing
from drone_sim.settings.defaults import default
from drone_sim.support.jit import Record, kernel, records
from drone_sim.support.maths import clip
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import LEFT, RIGHT, VX, VZ, State, Thrusts, X, Z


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
LOOP = np.dtype(
    [
        *((name, float) for name in GAIN_NAMES),  # as `PidParameters` describes them
        ("integral_x", float),  # m/s² that the integral term adds
        ("integral_z", float),
        ("half_width", float),  # m, of the field
        ("height", float),  # m
        ("radius", float),  # m, of a balloon; 0 in a task without any
    ]
)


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
    """For the drones in the (N,) mask."""
    loops["integral_x"][which] = loops["integral_z"][which] = 0.0


@kernel
def ease_at_walls(loop: Record, state: State, vx: float, vz: float) -> tuple[float, float]:
    """The wanted velocity, cut to what can be braked half a metre short of each wall."""

    def limit(distance: float) -> float:
        room = distance - 0.5
        return min(4.0 * room, math.sqrt(2.0 * loop.wall_braking * max(room, 0.0)))

    x, z = state[X], state[Z]
    return (
        clip(vx, -limit(loop.half_width + x), limit(loop.half_width - x)),
        clip(vz, -limit(z), limit(loop.height - z)),
    )


@kernel
def hold_velocity(loop: Record, model: Record, state: State, vx: float, vz: float) -> Thrusts:
    """The velocity loop and all below it: thrusts that bring the drone to the velocity (vx, vz), in m/s."""
    error_x, error_z = vx - state[VX], vz - state[VZ]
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
def fly_velocities(loops: np.ndarray, models: np.ndarray, states: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(N, 2) thrusts for (N, 2) wanted velocities, easing off near the walls."""
    thrusts = np.empty((len(states), 2))
    for i in range(len(states)):
        state = load(states[i])
        vx, vz = ease_at_walls(loops[i], state, wanted[i, X], wanted[i, Z])
        thrusts[i, LEFT], thrusts[i, RIGHT] = hold_velocity(loops[i], models[i], state, vx, vz)
    return thrusts
