"""The simplest baseline for tracking: stay at the start and ignore the camera."""

import numpy as np

from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_controllers.control.velocity import clear_integrals, fly_velocities, loops
from drone_controllers.track.adapter import GAINS
from drone_sim.controller import Briefing, Observation
from drone_sim.settings.defaults import default
from drone_sim.tasks.track.camera import STANDARD_RANGE
from drone_sim.vehicles.planar.state import X, Z

RETURN_RATE = 1.5  # 1/s; wanted speed for each metre from the start


class Hover(Autopilot):
    batched = True
    tasks = ("track",)

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        self.loops = loops(briefing, default("pid") | GAINS)

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        clear_integrals(self.loops, which)

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        wanted = RETURN_RATE * ((0.0, STANDARD_RANGE) - states[:, X : Z + 1])
        return fly_velocities(self.loops, self.models, states, wanted)
