"""What the shipped controllers share: the estimator before their decision, and the wall guard after it."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from drone_controllers.control.answers import as_decision
from drone_controllers.control.estimator import Estimator
from drone_controllers.control.guard import WallGuard
from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.settings.section import Section
from drone_sim.vehicles.vehicle import vehicle_of


class AutopilotParameters(Section):
    estimator: bool = Field(True, description="make up for noise and delay; no effect in calm conditions")
    guard: bool = Field(True, description="take over with an emergency stop before a wall is unavoidable")


class Autopilot(Controller):
    """Subclasses write `decide`, which is `act` with an estimated state."""

    Parameters: ClassVar[type[Section]] = AutopilotParameters

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        self.vehicle = vehicle_of(briefing.drone)
        self.estimator = Estimator(briefing)
        self.guard = WallGuard(briefing)
        self._unaided = self.estimator.models.copy()  # as they are before anything is estimated
        self.models = self._unaided  # each drone and its air, as records for `physics.step`

    def reset(self, which: np.ndarray) -> None:
        self.estimator.reset(which)

    def act(self, observation: Observation) -> np.ndarray:
        states = self.estimator.estimate(observation.state, observation.flying)
        self.models = self.estimator.models
        if not self.parameters.estimator:  # it keeps running, so that it can be switched on in flight
            states, self.models = observation.state, self._unaided
        commands = as_decision(self.decide(states, observation), observation.flying, self.vehicle)
        if self.parameters.guard:
            self.guard.filter(states, commands, self.models, observation.flying)
        self.estimator.commit(commands)
        return commands

    def decide(self, states: np.ndarray, observation: Observation) -> Any:
        """Thrusts for (N, columns) states, in any form that `act` may return."""
        raise NotImplementedError
