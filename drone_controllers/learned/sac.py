"""The Soft Actor-Critic racer: it flies the mean of its policy."""

import math
from typing import ClassVar

import numpy as np

from drone_controllers.learned.policy import NetworkController
from drone_controllers.race.adapter import QuadrotorRaceAdapter, RaceAdapter
from drone_sim.controller import Observation
from drone_sim.support.jit import kernel


class Sac(NetworkController):
    batched = True
    vehicles = ("planar", "quadrotor")
    name = "sac"
    tasks = ("race",)
    adapters: ClassVar = {RaceAdapter.features: RaceAdapter, QuadrotorRaceAdapter.features: QuadrotorRaceAdapter}

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        return squash(self.network(features))


@kernel
def squash(means: np.ndarray) -> np.ndarray:
    """tanh, one value at a time: numpy's own may round differently along an array."""
    actions = np.empty(means.shape)
    for i, j in np.ndindex(means.shape):
        actions[i, j] = math.tanh(means[i, j])
    return actions
