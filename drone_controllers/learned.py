"""Flying a policy file: what `sac` and `dqn` have in common."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_controllers.harness import HARNESSES
from drone_controllers.network import Network
from drone_sim.controller import Briefing, Observation
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy

SHIPPED = Path(__file__).parent / "policies"


class Learned(Autopilot):
    name: ClassVar[str]

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        path = briefing.policy or SHIPPED / f"{self.name}_{briefing.task}.safetensors"
        policy = read_policy(path, briefing.task)
        if policy.features not in HARNESSES:
            raise InputError(
                f"{path}: trained on the features {policy.features}, but this version of drone_sim "
                f"has {', '.join(HARNESSES)}; upgrade drone_sim or train it again"
            )
        try:
            self.harness = HARNESSES[policy.features](briefing, policy.flight)
            self.network = Network(policy.tensors, self.harness.inputs, self.harness.actions)
            self.period = max(1, int(policy.flight["period"]))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: a damaged {self.name} policy ({error})") from None
        self._actions: np.ndarray | None = None

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self.harness.reset(which)

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        # Decisions follow the clock, so every drone of a batch decides on the ticks that it would alone.
        if observation.tick % self.period == 0 or self._actions is None:
            self._actions = self.choose(self.network(self.harness.observe(states, observation)))
        return self.harness.command(self._actions, states, self.models)

    def choose(self, outputs: np.ndarray) -> np.ndarray:
        """Each drone's action, from the network's outputs."""
        raise NotImplementedError
