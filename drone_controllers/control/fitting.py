"""The PID's gains for any quadrotor, scaled from those of the one drone that they were tuned on."""

import math

from drone_sim.settings.defaults import default
from drone_sim.settings.schema import Drone, QuadrotorDrone
from drone_sim.vehicles.vehicle import vehicle_of

TUNED_ON = "quadrotor"  # the vehicle whose file in config/ has the gains
AMPLE_SPIN = 600.0  # rad/s² of tilt; with more, the tick limits the inner loops and the rotors do not
MOST_STRENGTH = 1.5  # a drone that is stronger still is flown no harder


def gains_for(drone: Drone) -> dict[str, float]:
    """The shipped gains for this drone. The planar game has one drone, and one set of gains."""
    gains, factors = default("pid", vehicle_of(drone).name), scaling(drone)
    return {name: float(f"{float(value) * factors.get(name, 1.0):.4g}") for name, value in gains.items()}


def scaling(drone: Drone) -> dict[str, float]:
    """The factor on each gain that depends on the drone."""
    if not isinstance(drone, QuadrotorDrone):
        return {}
    tuned_on = QuadrotorDrone.model_validate(default("drone", TUNED_ON))
    strength = min(max(_climb(drone) / _climb(tuned_on), 0.01), MOST_STRENGTH)
    # An acceleration k times as high covers the same distance, or angle, at √k times the pace.
    turning = min(1.0, math.sqrt(_spin(drone) / AMPLE_SPIN))
    # The outer loops need not slow down as much as the turns do. The powers fit searches on heavy and sluggish drones.
    outer = min(turning**0.6, 1.5 * turning)
    pace = min(math.sqrt(strength), outer if turning < 1.0 else math.inf)
    return {
        **dict.fromkeys(("position_p", "arrival_speed", "corner_speed", "max_speed"), pace),
        **dict.fromkeys(("max_acceleration", "wall_braking"), min(strength, pace)),
        "velocity_p": outer,
        "attitude_p": turning**0.8,
        "velocity_i": outer**2,
    }


def _climb(drone: Drone) -> float:
    """The most upward acceleration, in m/s²."""
    return drone.rotors * drone.thrust_max / drone.mass - drone.gravity


def _spin(drone: QuadrotorDrone) -> float:
    """The most angular acceleration of a tilt about the worst axis, in rad/s²."""
    return (drone.thrust_max - drone.thrust_min) * drone.arm / max(drone.inertia[:2])
