"""The Deep Q-Network pilot: it takes the action of highest value."""

from typing import ClassVar

import numpy as np

from drone_controllers.forage.features import ForageAdapter
from drone_controllers.learned.policy import NetworkController
from drone_controllers.race.adapter import RaceAdapter
from drone_sim.controller import Observation


class Dqn(NetworkController):
    batched = True
    vehicles = ("planar",)
    name = "dqn"
    tasks = ("race", "forage")
    adapters: ClassVar = {RaceAdapter.features: RaceAdapter, ForageAdapter.features: ForageAdapter}

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        return self.network(features).argmax(axis=1)
