"""The order of a tick, for the simulator node, `eval` and every environment.

The drone flies its command. The referee judges where it has got to. Its sensors measure it. An estimator takes in that
command and that measurement, and gives the state on which the next command is decided.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from drone_sim.simulation.world import Drones, advance, measure, true_state
from drone_sim.support.jit import light_kernel
from drone_sim.vehicles.model import State


@light_kernel
def judged_later(referee: None, i: int, state: np.ndarray, tick: int) -> None:
    """For a referee in Python or in another node. Its verdict comes back as the next tick's `wait`."""


@light_kernel
def as_measured(estimator: None, i: int, thrusts: Any, measured: State) -> State:
    """For a controller that is given the measurement, and estimates for itself."""
    return measured


def compile_tick(judge: Callable[..., None] = judged_later, estimate: Callable[..., State] = as_measured) -> Any:
    """A kernel for one tick of one drone, with two kernels built in.

    `judge(referee, i, state, tick)` gets drone i's true state, as a row. `estimate(estimator, i, thrusts, measured)`
    returns what its controller will see. `referee` and `estimator` are whatever arrays those two work on.
    """

    @light_kernel
    def tick(drones: Drones, referee: Any, estimator: Any, i: int, thrusts: Any, wait: int, seen: bool) -> State:
        """`wait` is the ticks until drone i's respawn. Unless the result is `seen`, noise is not worth drawing."""
        advance(drones, i, thrusts, wait)
        judge(referee, i, drones.states[i], drones.bodies[i].tick)
        return estimate(estimator, i, thrusts, measure(drones, i)) if seen else true_state(drones, i)

    return tick
