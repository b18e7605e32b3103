"""The PID's gains for any quadrotor, scaled from those of the one drone that they were tuned on."""

import math

from drone_sim.settings.defaults import default
from drone_sim.settings.schema import Drone, QuadrotorDrone

TUNED_ON = "quadrotor"  # the vehicle whose file in config/ has the gains
AMPLE_SPIN = 600.0  # rad/s² of tilt; with more, the tick limits the inner loops and the rotors do not
MOST_STRENGTH = 1.5  # a drone that is stronger still is flown no harder


def gains_for(drone: Drone) -> dict[str, float]:
    """The shipped gains for this drone. The planar game has one drone, and one set of gains."""
    if not isinstance(drone, QuadrotorDrone):
        return {name: float(value) for name, value in default("pid").items()}
    tuned_on = QuadrotorDrone.model_validate(default("drone", TUNED_ON))
    strength = min(max(_climb(drone) / _climb(tuned_on), 0.01), MOST_STRENGTH)
    # An acceleration k times as high covers the same distance, or angle, at √k times the pace.
    turning = min(1.0, math.sqrt(_spin(drone) / AMPLE_SPIN))
    pace = min(math.sqrt(strength), turning if turning < 1.0 else math.inf)
    factors = {
        **dict.fromkeys(("position_p", "arrival_speed", "corner_speed", "max_speed"), pace),
        **dict.fromkeys(("max_acceleration", "wall_braking"), min(strength, pace)),
        **dict.fromkeys(("velocity_p", "attitude_p"), turning),
        "velocity_i": turning**2,
    }
    gains = default("pid", TUNED_ON)
    return {name: float(f"{float(value) * factors.get(name, 1.0):.4g}") for name, value in gains.items()}


def _climb(drone: Drone) -> float:
    """The most upward acceleration, in m/s²."""
    return drone.rotors * drone.thrust_max / drone.mass - drone.gravity


def _spin(drone: QuadrotorDrone) -> float:
    """The most angular acceleration of a tilt about the worst axis, in rad/s²."""
    return (drone.thrust_max - drone.thrust_min) * drone.arm / max(drone.inertia[:2])
