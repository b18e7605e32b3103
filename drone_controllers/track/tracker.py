"""The learned tracker: one network from pixels to set-points for the PID (Li et al., 2018)."""

import numpy as np

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.learned.network import Network
from drone_controllers.learned.policy import load_policy
from drone_controllers.learned.sac import squash
from drone_controllers.track.adapter import TrackAdapter
from drone_controllers.track.base import TrackingController
from drone_controllers.track.target_filter import FEATURES
from drone_controllers.track.vision import Vision
from drone_sim.controller import Briefing, Observation
from drone_sim.errors import InputError


class Tracker(TrackingController):
    batched = True

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        path, policy = load_policy(briefing, "tracker", [TrackAdapter.features])
        try:
            super().__init__(briefing, parameters, policy.flight)
            self.vision = Vision(policy.tensors)
            self.network = Network(policy.tensors, FEATURES, TrackAdapter.actions)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: a damaged tracker policy ({error})") from None

    def detect(self, observation: Observation, own: np.ndarray) -> np.ndarray:
        return self.vision(observation.image, observation.flying)

    def steer(self, features: np.ndarray, own: np.ndarray) -> np.ndarray:
        return squash(self.network(features))
