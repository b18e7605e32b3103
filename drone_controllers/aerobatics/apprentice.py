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

    def regulator(self, prior: PriorKnowledge, layout: dict[str, Any] | None, count: int) -> Regulator:
        """Plan the manoeuvre of a course's `layout`, and return a regulator that flies `count` drones along it."""
        return Regulator(prior, self.model, design(prior, self.model, layout, self.weights), count)

    def policy(self, training: dict[str, Any]) -> Policy:
        """The contents of a policy file. `training` is stored as a record of how it was made."""
        tensors = {"model": np.array(self.model), "weights": self.weights}
        return Policy(NAME, TASK, VERSION, tensors, training=training)


def load_model_and_cost(briefing: Briefing) -> LearnedModelAndCost:
    """Read and check the policy file that the briefing names, or else the shipped one."""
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
        self.regulator = self.prepare()

    def prepare(self) -> Regulator:
        """Design the regulator. A subclass may supply another model or cost here."""
        briefing = self.briefing
        return load_model_and_cost(briefing).regulator(PriorKnowledge.of(briefing), briefing.course, briefing.count)

    def reset(self, which: np.ndarray) -> None:
        self.regulator.reset(which)

    def act(self, observation: Observation) -> np.ndarray:
        return self.regulator.command(observation.tick, observation.state, observation.flying)
