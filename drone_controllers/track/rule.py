"""Steering by a hand-written rule, for the baselines."""

import numpy as np
from pydantic import Field

from drone_controllers.autopilot import AutopilotParameters
from drone_controllers.track.adapter import ALTITUDE, GAINS, OWN_VX, OWN_VZ, SPEED_REACH
from drone_controllers.track.base import TrackingController
from drone_controllers.track.target_filter import LENGTH, OFFSET, SPEED
from drone_sim.controller import Briefing
from drone_sim.tasks.track.camera import STANDARD_RANGE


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
        rule, estimates = self.parameters, self.estimates
        altitude, vx, vz = own[:, ALTITUDE], own[:, OWN_VX], own[:, OWN_VZ]
        along = rule.response * (rule.chase * estimates[:, OFFSET] + rule.lead * estimates[:, SPEED] - vx)
        height = STANDARD_RANGE * estimates[:, LENGTH].clip(0.7, 1.45)  # well inside the band
        return np.stack([along, rule.climb * (height - altitude) - vz], 1) / SPEED_REACH
