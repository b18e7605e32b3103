"""Control effort: the root mean square of each rotor's departure from hover thrust, in newtons, in flight."""

import numpy as np

from drone_sim.jit import kernel
from drone_sim.physics import clip_thrust, hover_thrust, nominal_models
from drone_sim.settings.schema import Drone


class EffortMeter:
    def __init__(self, drone: Drone, count: int) -> None:
        self._models = nominal_models(drone)
        self._totals = np.zeros((count, 2))  # summed squares, and how many

    def add(self, commands: np.ndarray, flying: np.ndarray) -> None:
        _add(self._totals, commands, flying, self._models)

    def means(self) -> list[float]:
        return np.sqrt(self._totals[:, 0] / np.maximum(self._totals[:, 1], 1)).tolist()


@kernel
def _add(totals: np.ndarray, commands: np.ndarray, flying: np.ndarray, models: np.ndarray) -> None:
    for i in range(len(totals)):
        if flying[i]:
            for rotor in range(2):
                totals[i, 0] += (clip_thrust(commands[i, rotor], models[0]) - hover_thrust(models[0])) ** 2
                totals[i, 1] += 1
