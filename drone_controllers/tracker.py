"""The learned tracker: one network from pixels to set-points for the PID (Li et al., 2018)."""

import numpy as np

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.learned import load_policy
from drone_controllers.network import Network
from drone_controllers.sac import squash
from drone_controllers.track_follower import Follower
from drone_controllers.track_harness import TrackHarness
from drone_controllers.track_memory import FEATURES
from drone_controllers.track_vision import Vision
from drone_sim.controller import Briefing, Observation
from drone_sim.errors import InputError


class Tracker(Follower):
    batched = True

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        path, policy = load_policy(briefing, "tracker", [TrackHarness.features])
        try:
            super().__init__(briefing, parameters, policy.flight)
            self.vision = Vision(policy.tensors)
            self.network = Network(policy.tensors, FEATURES, TrackHarness.actions)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: a damaged tracker policy ({error})") from None

    def sight(self, observation: Observation, own: np.ndarray) -> np.ndarray:
        return self.vision(observation.image, observation.flying)

    def steer(self, features: np.ndarray, own: np.ndarray) -> np.ndarray:
        return squash(self.network(features))
