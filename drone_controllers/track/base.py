"""What the camera controllers share: detect the target, filter the sighting, steer."""

from typing import Any

import numpy as np

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.learned.policy import PolicyController
from drone_controllers.track.adapter import TrackAdapter
from drone_controllers.track.target_filter import PRIOR, initial_estimates, update
from drone_sim.controller import Briefing, Observation
from drone_sim.tasks.track.camera import PERIOD


class TrackingController(PolicyController):
    """A subclass supplies `detect` and `steer`. `flight` is as for `TrackAdapter`."""

    tasks = ("track",)
    period = PERIOD

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters, flight: dict[str, Any]) -> None:
        super().__init__(briefing, parameters)
        self.adapter = TrackAdapter(briefing, flight)
        self.estimates = initial_estimates(briefing.count)

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self.estimates[which] = PRIOR

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        own = features
        self.estimates, filtered = update(self.estimates, self.detect(observation, own), own)
        return self.steer(filtered, own)

    def detect(self, observation: Observation, own: np.ndarray) -> np.ndarray:
        """(N, 4) float32 sightings: the target's u, v and scale, and the chance that it is there."""
        raise NotImplementedError

    def steer(self, features: np.ndarray, own: np.ndarray) -> np.ndarray:
        """(N, 2) actions for `TrackAdapter`, from the target filter's (N, FEATURES) outputs and `own_states`."""
        raise NotImplementedError
