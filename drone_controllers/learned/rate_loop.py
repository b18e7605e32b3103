"""Flying a quadrotor by collective thrust and body rates, as a flight controller's acro mode does.

Policies are trained through this loop. Change it or the allocation, and `quadrotor_features.FEATURES` must change too.
"""

from drone_controllers.control.allocation import allocate
from drone_sim.settings.schema import Conditions
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.vectors import Vector, cross, plus
from drone_sim.units import TICK
from drone_sim.vehicles.quadrotor.state import Thrusts, X, Y, Z

RATE_GAIN = 45.0  # 1/s; a tick closes three quarters of an error in the rates


def unaided_rate_gain(conditions: Conditions) -> float:
    """1/s. With no estimator to make up for delays and lag, the loop must be slower to stay stable."""
    latency = conditions.motor_lag + TICK * (conditions.observation_delay + conditions.command_delay)
    return 1.0 / (1.0 / RATE_GAIN + 1.5 * latency)


@light_kernel
def follow_rates(model: Record, share: float, wanted: Vector, rates: Vector, gain: float) -> Thrusts:
    """Thrusts with a mean of `share` N that move the body's `rates` toward the `wanted` ones, in rad/s.

    The `gain`, in 1/s, gives an angular acceleration, and the model turns that into thrusts, so it fits any drone.
    """
    inertia, error = model.inertia, plus(wanted, rates, -1.0)
    momentum = inertia[X] * rates[X], inertia[Y] * rates[Y], inertia[Z] * rates[Z]
    turning = inertia[X] * error[X], inertia[Y] * error[Y], inertia[Z] * error[Z]
    return allocate(model, 4.0 * share, plus(cross(rates, momentum), turning, gain))
