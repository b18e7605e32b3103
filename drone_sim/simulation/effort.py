"""Control effort: the root mean square of each rotor's departure from hover thrust, in newtons, in flight."""

import numpy as np

from drone_sim.settings.schema import Drone
from drone_sim.support.jit import kernel
from drone_sim.support.maths import clip
from drone_sim.vehicles.planar.physics import hover_thrust, nominal_models


class EffortMeter:
    def __init__(self, drone: Drone, count: int) -> None:
        self.thrusts = drone.thrust_min, hover_thrust(nominal_models(drone)[0]), drone.thrust_max  # N
        self.totals = np.zeros((count, 2))  # summed squares, and how many

    def add(self, commands: np.ndarray, flying: np.ndarray) -> None:
        _add_all(self.totals, commands, flying, self.thrusts)

    def means(self) -> list[float]:
        return np.sqrt(self.totals[:, 0] / np.maximum(self.totals[:, 1], 1)).tolist()


@kernel
def add_effort(totals: np.ndarray, i: int, left: float, right: float, thrusts: tuple[float, float, float]) -> None:
    least, hover, most = thrusts
    for thrust in (left, right):
        totals[i, 0] += (clip(thrust, least, most) - hover) ** 2
        totals[i, 1] += 1


@kernel
def _add_all(totals: np.ndarray, commands: np.ndarray, flying: np.ndarray, thrusts: tuple[float, float, float]) -> None:
    for i in range(len(totals)):
        if flying[i]:
            add_effort(totals, i, commands[i, 0], commands[i, 1], thrusts)
