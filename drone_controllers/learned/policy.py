"""Flying a policy file: what `sac` and `dqn` have in common."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from drone_controllers.autopilot import Autopilot, AutopilotParameters
from drone_controllers.learned.adapter import PolicyAdapter
from drone_controllers.learned.network import Network
from drone_sim.controller import Briefing, Observation
from drone_sim.errors import InputError
from drone_sim.policy_file import Policy, read_policy
from drone_sim.registry import tasks_for
from drone_sim.vehicles.vehicle import PLANAR, vehicle_of

SHIPPED = Path(__file__).parents[1] / "policies"


class PolicyController(Autopilot):
    """Decides every `period` ticks, from what its `adapter` observes."""

    adapter: PolicyAdapter
    period: int
    _decided = False
    _spawned: np.ndarray | None = None

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self.adapter.reset(which)
        self._spawned = which

    def decide(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        # Decisions follow the clock, so every drone of a batch decides on the ticks that it would alone.
        if observation.tick % self.period == 0 or not self._decided:
            self._act_anew(states, observation)
        elif self._spawned is not None:
            self.adapter.respawn(self._spawned, observation, partial(self._act_anew, states, observation))
        self._decided, self._spawned = True, None
        return self.adapter.command(states, self.models)

    def _act_anew(self, states: np.ndarray, observation: Observation) -> None:
        self.adapter.take(self.adapter.checked(self.choose(self.adapter.observe(states, observation), observation)))

    def choose(self, features: np.ndarray, observation: Observation) -> Any:
        """Each drone's action."""
        raise NotImplementedError


def suffix(vehicle: str) -> str:
    """What the names of shipped files end in, for a vehicle's name. The planar drone's are the plain ones."""
    return "" if vehicle == PLANAR.name else f"_{vehicle}"


def load_policy(briefing: Briefing, name: str, features: Collection[str]) -> tuple[Path, Policy]:
    """The policy that the user named, or else the one shipped for the controller `name`, this task and this vehicle."""
    vehicle = vehicle_of(briefing.drone).name
    path = briefing.policy or SHIPPED / f"{name}_{tasks_for(briefing.task)[-1]}{suffix(vehicle)}.safetensors"
    policy = read_policy(path, briefing.task)
    if policy.features not in features:
        raise InputError(
            f"{path}: trained on the features {policy.features}, but this version of drone_sim "
            f"has {', '.join(features)}; upgrade drone_sim or train it again"
        )
    return path, policy


class NetworkController(PolicyController):
    name: ClassVar[str]
    adapters: ClassVar[dict[str, type[PolicyAdapter]]]  # by the features that a policy file names

    def __init__(self, briefing: Briefing, parameters: AutopilotParameters) -> None:
        super().__init__(briefing, parameters)
        path, policy = load_policy(briefing, self.name, self.adapters)
        try:
            self.adapter = self.adapters[policy.features](briefing, policy.flight)
            self.network = Network(policy.tensors, self.adapter.inputs, self.adapter.actions)
            self.period = max(1, int(policy.flight["period"]))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: a damaged {self.name} policy ({error})") from None
