"""What a kernel may ask of any vehicle. Each function takes a model first, and is compiled as that vehicle's own.

A state is a tuple of the vehicle's columns. `thrusts` is any sequence with an entry in N for each rotor.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from drone_sim.support.fingerprint import Fingerprints
from drone_sim.support.jit import light_kernel
from drone_sim.vehicles.planar import physics as planar
from drone_sim.vehicles.planar import sensing as planar_sensing
from drone_sim.vehicles.planar.state import LEFT, RIGHT
from drone_sim.vehicles.quadrotor import physics as quadrotor
from drone_sim.vehicles.quadrotor import sensing as quadrotor_sensing

_LIGHT: Any = {"_nrt": False, "forceinline": True, "error_model": "numpy"}  # as for a `light_kernel`
_QUADROTORS_ALONE = "torque_ratio"  # a field of its models


def by_vehicle(*, planar: Callable[..., Any], quadrotor: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that stands for one of two. Its first argument, a model, decides which as they compile."""

    def chosen(*arguments: Any) -> Any:
        return (quadrotor if _QUADROTORS_ALONE in arguments[0].dtype.names else planar)(*arguments)

    @overload(chosen, jit_options=_LIGHT)
    def choose(*arguments: Any) -> Any:
        own = quadrotor if _QUADROTORS_ALONE in arguments[0].fields else planar

        def call(*arguments: Any) -> Any:
            return own(*arguments)

        call.__qualname__ = f"by_vehicle_{Fingerprints().of(own)}"  # cached machine code is linked by name
        return call

    return chosen


def _ignoring_the_model(function: Callable[[Any], Any]) -> Callable[[Any, Any], Any]:
    return light_kernel(lambda model, value: function(value))


def _of_one_value(*, planar: Callable[[Any], Any], quadrotor: Callable[[Any], Any]) -> Callable[..., Any]:
    return by_vehicle(planar=_ignoring_the_model(planar), quadrotor=_ignoring_the_model(quadrotor))


@light_kernel
def _planar_step(model: Any, state: Any, thrusts: Any, dt: float) -> Any:
    return planar.step(state, thrusts[LEFT], thrusts[RIGHT], model, dt)


# step(model, state, thrusts, dt): the state dt seconds on.
step = by_vehicle(planar=_planar_step, quadrotor=quadrotor.step)
# load(model, row): the state at the start of an array's row.
load = _of_one_value(planar=planar.load, quadrotor=quadrotor.load)
# at_rest(model, point): the state of a drone that is level and still there.
at_rest = by_vehicle(planar=planar.at_rest, quadrotor=quadrotor.at_rest)
# encode(model, state) and decode(model, wire): to the numbers of an Odometry message, and back.
encode = _of_one_value(planar=planar_sensing.encode, quadrotor=quadrotor_sensing.encode)
decode = _of_one_value(planar=planar_sensing.decode, quadrotor=quadrotor_sensing.decode)
# add_noise(body, state): the state as the sensors of a world's body report it on this tick.
add_noise = by_vehicle(planar=planar_sensing.add_noise, quadrotor=quadrotor_sensing.add_noise)
# draw_direction(model, seed, index): a unit vector in any direction.
draw_direction = by_vehicle(planar=planar_sensing.draw_direction, quadrotor=quadrotor_sensing.draw_direction)
