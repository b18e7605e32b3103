"""The `apprentice`: it plans the manoeuvre with a learned model and a learned cost, then follows the plan."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drone_controllers.aerobatics.cost import FEATURES
from drone_controllers.aerobatics.model import Model, PriorKnowledge
from drone_controllers.aerobatics.plan import design
from drone_controllers.aerobatics.regulator import Regulator
from drone_controllers.learned.policy import load_policy
from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.errors import InputError
from drone_sim.policy_file import Policy

NAME, TASK, VERSION = "apprentice", "aerobatics", "apprentice/1"


@dataclass(frozen=True)
class LearnedModelAndCost:
    """All that is learned. It holds no plan, so it flies any manoeuvre."""

    model: Model
    weights: np.ndarray  # one for each of `FEATURES`

    def follower(self, told: PriorKnowledge, layout: dict[str, Any] | None, count: int) -> Regulator:
        return Regulator(told, self.model, design(told, self.model, layout, self.weights), count)

    def policy(self, training: dict[str, Any]) -> Policy:
        tensors = {"model": np.array(self.model), "weights": self.weights}
        return Policy(NAME, TASK, VERSION, tensors, training=training)


def load_skill(briefing: Briefing) -> LearnedModelAndCost:
    path, policy = load_policy(briefing, NAME, [VERSION])
    for name, size in (("model", len(Model._fields)), ("weights", len(FEATURES))):
        if name not in policy.tensors or policy.tensors[name].shape != (size,):
            raise InputError(f"{path}: a damaged {NAME} policy (it needs a tensor {name} of {size} values)")
    model, weights = Model(*map(float, policy.tensors["model"])), policy.tensors["weights"].astype(float)
    if not model.plausible or weights.min() <= 0:
        raise InputError(f"{path}: a damaged {NAME} policy (its model or its weights are out of range)")
    return LearnedModelAndCost(model, weights)


class Apprentice(Controller):
    batched = True
    tasks = (TASK,)

    def __init__(self, briefing: Briefing, parameters: Any) -> None:
        super().__init__(briefing, parameters)
        self.follower = self.prepare()

    def prepare(self) -> Regulator:
        briefing = self.briefing
        return load_skill(briefing).follower(PriorKnowledge.of(briefing), briefing.course, briefing.count)

    def reset(self, which: np.ndarray) -> None:
        self.follower.reset(which)

    def act(self, observation: Observation) -> np.ndarray:
        return self.follower.command(observation.tick, observation.state, observation.flying)
