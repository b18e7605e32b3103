"""What the camera controllers share: see, remember, steer. And the hand-written rule for steering."""

from typing import Any

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.learned.policy import PolicyController
from drone_controllers.track.adapter import GAINS, SPEED_REACH, TrackAdapter
from drone_controllers.track.target_filter import LENGTH, OFFSET, PRIOR, SPEED, initial_estimates, update
from drone_sim.controller import Briefing, Observation
from drone_sim.tasks.track.camera import PERIOD, STANDARD_RANGE


class TrackingController(PolicyController):
    tasks = ("track",)
    period = PERIOD

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters, flight: dict[str, Any]) -> None:
        super().__init__(briefing, parameters)
        self.harness = TrackAdapter(briefing, flight)
        self.memory = initial_estimates(briefing.count)

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self.memory[which] = PRIOR

    def choose(self, features: np.ndarray, observation: Observation) -> np.ndarray:
        own = features
        self.memory, recalled = update(self.memory, self.sight(observation, own), own)
        return self.steer(recalled, own)

    def sight(self, observation: Observation, own: np.ndarray) -> np.ndarray:
        """(N, 4) float32: the target's u, v and scale, and the chance that it is there."""
        raise NotImplementedError

    def steer(self, features: np.ndarray, own: np.ndarray) -> np.ndarray:
        """(N, 2) actions for the harness."""
        raise NotImplementedError


class RuleParameters(AutopilotParameters):
    chase: float = Field(ge=0, description="1/s; wanted speed for each metre that the target is ahead")
    lead: float = Field(ge=0, description="share of the target's speed added to the wanted speed")
    response: float = Field(ge=0, description="share of the way to the wanted speed that a set-point asks")
    climb: float = Field(ge=0, description="1/s; wanted climb for each metre below the right height")


class RuleTracker(TrackingController):
    """Match the target's speed, close the gap, and fly at the height that suits its length."""

    def __init__(self, briefing: Briefing, parameters: RuleParameters) -> None:
        super().__init__(briefing, parameters, {"drive": "pid", "gains": GAINS})

    def steer(self, features: np.ndarray, own: np.ndarray) -> np.ndarray:
        rule, memory = self.parameters, self.memory
        altitude, vx, vz = own.T[:3]
        along = rule.response * (rule.chase * memory[:, OFFSET] + rule.lead * memory[:, SPEED] - vx)
        height = STANDARD_RANGE * memory[:, LENGTH].clip(0.7, 1.45)  # well inside the band
        return np.stack([along, rule.climb * (height - altitude) - vz], 1) / SPEED_REACH
