"""Two foragers that have learned nothing, to measure learners against."""

import numpy as np

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.forage.features import ACTIONS, FORWARD, RAY_SIZE, RAYS, TURN_LEFT, TURN_RIGHT, ForageAdapter
from drone_controllers.learned.policy import PolicyController
from drone_sim.controller import Briefing, Observation
from drone_sim.support import streams
from drone_sim.support.rng import uniform
from drone_sim.tasks.forage.rules import PERIOD, REACH

MIDDLE = RAYS // 2  # the ray that points straight ahead
TOO_CLOSE = 2.5  # m to a blue or a wall straight ahead


class Forager(PolicyController):
    """A base whose `choose` turns (N, 37) features into (N,) actions: 0 forward, 1 backward, 2 left or 3 right."""

    tasks = ("forage",)
    period = PERIOD

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        self.adapter = ForageAdapter(briefing, {"memory": False})


class Random(Forager):
    batched = True

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        # A controller gets no seed. The bits of the heading, which starts at random, stand in for one.
        seeds = np.abs(observation.aim).view(np.int64).tolist()
        return np.array([int(ACTIONS * uniform(seed, streams.RANDOM_FORAGER, observation.tick)) for seed in seeds])


class Follower(Forager):
    """Turns toward the nearest yellow that a ray sees, and otherwise away from what is in its way."""

    batched = True

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        yellow, blue, wall, _, distance = features[:, : RAYS * RAY_SIZE].reshape(-1, RAYS, RAY_SIZE).transpose(2, 0, 1)
        ray = np.where(yellow > 0, distance, np.inf).argmin(axis=1)
        chase = np.where(ray == MIDDLE, FORWARD, np.where(ray > MIDDLE, TURN_LEFT, TURN_RIGHT))
        blocked = (blue + wall)[:, MIDDLE] * (distance[:, MIDDLE] * REACH < TOO_CLOSE) > 0
        return np.where(yellow.any(axis=1), chase, np.where(blocked, TURN_LEFT, FORWARD))
