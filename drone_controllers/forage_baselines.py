"""Two foragers that have learned nothing, to measure learners against."""

import numpy as np

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.forage.features import FORWARD, RAYS, TURN_LEFT, TURN_RIGHT, ForageAdapter
from drone_controllers.learned.policy import PolicyController
from drone_sim.controller import Briefing, Observation
from drone_sim.support import streams
from drone_sim.support.rng import uniform
from drone_sim.tasks.forage.rules import PERIOD, REACH

MIDDLE = RAYS // 2
TOO_CLOSE = 2.5  # m to a blue or a wall straight ahead


class Forager(PolicyController):
    """Chooses among the four actions from the 37 observations."""

    tasks = ("forage",)
    period = PERIOD

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        self.harness = ForageAdapter(briefing, {"memory": False})


class Random(Forager):
    batched = True

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        # A controller gets no seed. The bits of the heading, which starts at random, stand in for one.
        seeds = np.abs(observation.aim).view(np.int64).tolist()
        return np.array([int(4 * uniform(seed, streams.RANDOM_FORAGER, observation.tick)) for seed in seeds])


class Follower(Forager):
    """Turns toward the nearest yellow that a ray sees, and otherwise away from what is in its way."""

    batched = True

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        yellow, blue, wall, _, share = features[:, : 5 * RAYS].reshape(-1, RAYS, 5).transpose(2, 0, 1)
        ray = np.where(yellow > 0, share, np.inf).argmin(axis=1)
        chase = np.where(ray == MIDDLE, FORWARD, np.where(ray > MIDDLE, TURN_LEFT, TURN_RIGHT))
        blocked = (blue + wall)[:, MIDDLE] * (share[:, MIDDLE] * REACH < TOO_CLOSE) > 0
        return np.where(yellow.any(axis=1), chase, np.where(blocked, TURN_LEFT, FORWARD))
