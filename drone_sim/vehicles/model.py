"""What every vehicle's model and odometry have in common."""

from drone_sim.support.jit import Record, kernel

# A vehicle's own fields include `inertia`, `gains` with an entry for each rotor, and `air` with one for each axis.
COMMON_FIELDS = [
    ("gravity", float),  # m/s²
    ("mass", float),  # kg
    ("arm", float),  # m from the centre to a rotor
    ("thrust_min", float),  # N, for one rotor
    ("thrust_max", float),  # N
    ("drag", float),  # N·s/m
]

State = tuple[float, ...]  # the columns of any vehicle, inside kernels

# The 13 numbers of an Odometry message: the position in m, the quaternion (x, y, z, w), and in the body's frame the
# velocity in m/s and the rates in rad/s. A state changes in its last bits on the way there and back, and closed loops
# amplify that. In-process runs make the same trip, which is why they equal runs over ROS.
Wire = tuple[float, ...]
WIRE_SIZE = 13


@kernel
def clip_thrust(thrust: float, model: Record) -> float:
    """N that a rotor is really asked for. NaN counts as the least."""
    return min(thrust, model.thrust_max) if thrust >= model.thrust_min else model.thrust_min


@kernel
def hover_thrust(model: Record) -> float:
    """N that each rotor gives to hold the drone still."""
    return model.mass * model.gravity / len(model.gains)
