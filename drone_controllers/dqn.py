"""The Deep Q-Network pilot: it takes the action of highest value."""

from typing import ClassVar

import numpy as np

from drone_controllers.forage_features import ForageHarness
from drone_controllers.harness import RaceHarness
from drone_controllers.learned import Learned
from drone_sim.controller import Observation


class Dqn(Learned):
    batched = True
    name = "dqn"
    tasks = ("race", "forage")
    harnesses: ClassVar = {RaceHarness.features: RaceHarness, ForageHarness.features: ForageHarness}

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        return self.network(features).argmax(axis=1)
