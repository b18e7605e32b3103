"""The Deep Q-Network pilot: it takes the action of highest value."""

import numpy as np

from drone_controllers.learned import Learned


class Dqn(Learned):
    name = "dqn"
    tasks = ("race",)

    def choose(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(axis=1)
