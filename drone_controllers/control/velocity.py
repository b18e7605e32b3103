"""The velocity loop of the cascade, on which the PID, teleop, the foragers and the trackers all fly."""

import math

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.control.fitting import gains_for
from drone_controllers.control.handling import ANY_HEADING, X, Y, Z, accelerate, full_thrust, motion, point
from drone_controllers.control.holding import holding_gains
from drone_sim.controller import Briefing
from drone_sim.settings.schema import Drone
from drone_sim.support.jit import Record, kernel, light_kernel, records
from drone_sim.support.maths import clip, put
from drone_sim.support.vectors import Vector, length, plus
from drone_sim.units import TICK
from drone_sim.vehicles.kernels import load
from drone_sim.vehicles.model import State
from drone_sim.vehicles.planar import state as planar
from drone_sim.vehicles.vehicle import vehicle_of

CLEARANCES = {"planar": 0.5, "quadrotor": 0.2}  # m short of a wall at which each vehicle means to stop


class PidParameters(AutopilotParameters):
    position_p: float = Field(ge=0, description="1/s; wanted speed for each metre to go")
    arrival_speed: float = Field(ge=0, description="m/s added to the wanted speed, to fly through a balloon")
    max_speed: float = Field(ge=0, description="m/s")
    velocity_p: float = Field(ge=0, description="1/s; acceleration for each m/s of velocity error")
    velocity_i: float = Field(ge=0, description="1/s²; integral gain of the velocity loop")
    integral_limit: float = Field(ge=0, description="m/s²; the most that the integral may add")
    cross_damping: float = Field(ge=0, description="extra weight on velocity across the line to the balloon")
    max_acceleration: float = Field(ge=0, description="m/s²; the velocity loop saturates here")
    attitude_p: float = Field(ge=0, description="1/s; wanted rate of tilt for each radian to turn")
    rate_p: float = Field(ge=0, description="1/s; angular acceleration for each rad/s of rate error")
    alignment: float = Field(ge=0, description="how fast thrust fades with the angle still to turn")
    corner_cut: float = Field(ge=0, le=1, description="share of the radius to aim toward the next balloon")
    corner_speed: float = Field(ge=0, description="m/s added for a straight way on, taken off for a hairpin")
    wall_braking: float = Field(ge=0, description="m/s² assumed for stopping short of a wall")

    @classmethod
    def defaults_for(cls, drone: Drone, task: str) -> dict[str, float]:
        """The values that follow from the drone and the task. A config file's are laid over them."""
        return holding_gains(drone) if task == "setpoint" else gains_for(drone)


GAIN_NAMES = [name for name in PidParameters.model_fields if name not in AutopilotParameters.model_fields]
LOOP = np.dtype(
    [
        *((name, float) for name in GAIN_NAMES),  # as `PidParameters` describes them
        ("integral_x", float),  # m/s² that the integral term adds
        ("integral_y", float),
        ("integral_z", float),
        ("half_width", float),  # m, of the field
        ("height", float),  # m
        ("clearance", float),  # m short of a wall at which to stop
        ("radius", float),  # m, of a balloon; 0 in a task without any
    ]
)


def loops(briefing: Briefing, gains: dict[str, float] | None = None) -> np.ndarray:
    """Gains and integrators for each drone; those that follow from the drone unless others are given."""
    gains = gains or gains_for(briefing.drone)
    return records(
        briefing.count,
        LOOP,
        half_width=briefing.arena.half_width,
        height=briefing.arena.height,
        clearance=CLEARANCES[vehicle_of(briefing.drone).name],
        radius=briefing.rules.get("capture_radius", 0.0),
        **{name: float(gains[name]) for name in GAIN_NAMES},
    )


def clear_integrals(loops: np.ndarray, which: np.ndarray) -> None:
    """For the drones in the (N,) mask."""
    loops["integral_x"][which] = loops["integral_y"][which] = loops["integral_z"][which] = 0.0


@light_kernel
def eased(loop: Record, position: Vector, wanted: Vector) -> Vector:
    """The wanted velocity, cut to what can be braked short of each wall."""

    def limit(distance: float) -> float:
        room = distance - loop.clearance
        return min(4.0 * room, math.sqrt(2.0 * loop.wall_braking * max(room, 0.0)))

    x, y, z = position
    return (
        clip(wanted[X], -limit(loop.half_width + x), limit(loop.half_width - x)),
        clip(wanted[Y], -limit(loop.half_width + y), limit(loop.half_width - y)),
        clip(wanted[Z], -limit(z), limit(loop.height - z)),
    )


@light_kernel
def follow(loop: Record, model: Record, state: State, wanted: Vector, heading: float) -> tuple[float, ...]:
    """The velocity loop and all below it: thrusts that bring the drone to a velocity in m/s and a heading in rad."""
    error = plus(wanted, motion(model, state).velocity, -1.0)
    ax, ay, az = plus((loop.integral_x, loop.integral_y, loop.integral_z), error, loop.velocity_p)
    demand, most = length((ax, ay, az)), loop.max_acceleration
    if demand > most:
        ax, ay, az = ax * most / demand, ay * most / demand, az * most / demand
    elif model.mass * length((ax, ay, az + model.gravity)) < full_thrust(model):
        # Anti-windup: integrate only while the rotors can follow, and only so far.
        gain, limit = loop.velocity_i * TICK, loop.integral_limit
        loop.integral_x = clip(loop.integral_x + gain * error[X], -limit, limit)
        loop.integral_y = clip(loop.integral_y + gain * error[Y], -limit, limit)
        loop.integral_z = clip(loop.integral_z + gain * error[Z], -limit, limit)
    return accelerate(model, state, (ax, ay, az), heading, (loop.attitude_p, loop.rate_p, loop.alignment))


@light_kernel
def ease_at_walls(loop: Record, state: planar.State, vx: float, vz: float) -> tuple[float, float]:
    """`eased`, for the tasks that are planar."""
    vx, _, vz = eased(loop, (state[planar.X], 0.0, state[planar.Z]), (vx, 0.0, vz))
    return vx, vz


@light_kernel
def hold_velocity(loop: Record, model: Record, state: planar.State, vx: float, vz: float) -> tuple[float, ...]:
    """`follow`, for the tasks that are planar."""
    return follow(loop, model, state, (vx, 0.0, vz), ANY_HEADING)


@kernel
def fly_velocities(loops: np.ndarray, models: np.ndarray, states: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(N, rotors) thrusts for (N, axes) wanted velocities, easing off near the walls."""
    thrusts = np.empty((len(states), len(models[0].gains)))
    for i in range(len(states)):
        loop, model = loops[i], models[i]
        state = load(model, states[i])
        velocity = eased(loop, motion(model, state).position, point(model, wanted[i]))
        put(thrusts[i], 0, follow(loop, model, state, velocity, ANY_HEADING))
    return thrusts
