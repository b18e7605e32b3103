"""The `apprentice`: it plans the manoeuvre with a learned model and a learned cost, then follows the plan."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drone_controllers.apprentice_cost import FEATURES
from drone_controllers.apprentice_follower import Follower
from drone_controllers.apprentice_model import Model, Told
from drone_controllers.apprentice_plan import design
from drone_controllers.learned import load_policy
from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.errors import InputError
from drone_sim.policy_file import Policy

NAME, TASK, VERSION = "apprentice", "aerobatics", "apprentice/1"


@dataclass(frozen=True)
class Skill:
    """All that is learned. It holds no plan, so it flies any manoeuvre."""

    model: Model
    weights: np.ndarray  # one for each of `FEATURES`

    def follower(self, told: Told, layout: dict[str, Any] | None, count: int) -> Follower:
        return Follower(told, self.model, design(told, self.model, layout, self.weights), count)

    def policy(self, training: dict[str, Any]) -> Policy:
        tensors = {"model": np.array(self.model), "weights": self.weights}
        return Policy(NAME, TASK, VERSION, tensors, training=training)


def load_skill(briefing: Briefing) -> Skill:
    path, policy = load_policy(briefing, NAME, [VERSION])
    for name, size in (("model", len(Model._fields)), ("weights", len(FEATURES))):
        if name not in policy.tensors or policy.tensors[name].shape != (size,):
            raise InputError(f"{path}: a damaged {NAME} policy (it needs a tensor {name} of {size} values)")
    model, weights = Model(*map(float, policy.tensors["model"])), policy.tensors["weights"].astype(float)
    if not model.plausible or weights.min() <= 0:
        raise InputError(f"{path}: a damaged {NAME} policy (its model or its weights are out of range)")
    return Skill(model, weights)


class Apprentice(Controller):
    batched = True
    tasks = (TASK,)

    def __init__(self, briefing: Briefing, parameters: Any) -> None:
        super().__init__(briefing, parameters)
        self.follower = self.prepare()

    def prepare(self) -> Follower:
        briefing = self.briefing
        return load_skill(briefing).follower(Told.of(briefing), briefing.course, briefing.count)

    def reset(self, which: np.ndarray) -> None:
        self.follower.reset(which)

    def act(self, observation: Observation) -> np.ndarray:
        return self.follower.command(observation.tick, observation.state, observation.flying)
