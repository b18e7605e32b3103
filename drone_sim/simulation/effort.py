"""Control effort: the root mean square of each rotor's departure from hover thrust, in newtons, in flight."""

import numpy as np

from drone_sim.settings.schema import Drone
from drone_sim.support.jit import light_kernel, records
from drone_sim.support.maths import clip

EFFORT = np.dtype(
    [
        ("squares", float),  # N², summed over rotors and ticks
        ("count", float),  # of those squares
        ("least", float),  # N that a rotor can give
        ("most", float),  # N
        ("hover", float),  # N
    ]
)


class EffortMeter:
    def __init__(self, drone: Drone, count: int) -> None:
        self.efforts = records(count, EFFORT, least=drone.thrust_min, most=drone.thrust_max, hover=drone.hover_thrust)

    def add(self, commands: np.ndarray, flying: np.ndarray) -> None:
        """Count one tick of (N, rotors) thrusts in N, for the drones in the (N,) mask."""
        for i in np.flatnonzero(flying).tolist():
            add_effort(self.efforts, i, commands[i])

    def means(self) -> list[float]:
        """Each drone's effort so far, in N."""
        return np.sqrt(self.efforts["squares"] / np.maximum(self.efforts["count"], 1)).tolist()


@light_kernel
def add_effort(efforts: np.ndarray, i: int, thrusts: np.ndarray) -> None:
    """Count one tick of drone `i`. `efforts` is an `EffortMeter`'s."""
    effort = efforts[i]
    for thrust in thrusts:
        effort.squares += (clip(thrust, effort.least, effort.most) - effort.hover) ** 2
        effort.count += 1
