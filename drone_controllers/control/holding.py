"""The PID's gains for stopping on a point. Those of the race fly through it, and would hunt round it for ever."""

from drone_controllers.control.fitting import gains_for
from drone_sim.settings.schema import Drone

VELOCITY_P = 6.0  # 1/s, for a drone that turns quickly enough
ENOUGH_SPIN = 135.0  # rad/s² of tilt that this gain needs; the planar drone has as much
SEPARATION = 1.8  # the attitude loop must be this many times as quick as the velocity loop
ACCELERATION = 8.0  # m/s²; less than gravity, so that the drone never turns over to descend
LEAST_ACCELERATION = 0.5  # m/s², for a drone that can barely hover


def holding_gains(drone: Drone) -> dict[str, float]:
    """The race's inner loops, under outer loops that are about critically damped."""
    gains = gains_for(drone)
    spin = min(drone.turning(drone.thrust_max - drone.thrust_min)[:2])  # rad/s² of tilt, at the most
    velocity_p = min(VELOCITY_P * min(1.0, (spin / ENOUGH_SPIN) ** 0.5), gains["attitude_p"] / SEPARATION)
    position_p = velocity_p / 3
    climb = drone.rotors * drone.thrust_max / drone.mass - drone.gravity
    acceleration = min(ACCELERATION, max(climb, LEAST_ACCELERATION))
    outer = {
        "position_p": position_p,
        "velocity_p": velocity_p,
        "velocity_i": velocity_p**2 / 6,
        "integral_limit": 4.0,
        "max_acceleration": acceleration,
        "max_speed": 1.25 * acceleration / position_p,  # from any more, it could not brake in time
        **dict.fromkeys(("arrival_speed", "corner_speed", "corner_cut", "cross_damping"), 0.0),
    }
    return gains | {name: float(f"{value:.4g}") for name, value in outer.items()}
