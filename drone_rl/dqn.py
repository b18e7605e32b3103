"""Deep Q-learning (Mnih et al., 2015). Double, Dueling, prioritised replay and n-step are switches."""

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from drone_rl.agent import Agent
from drone_rl.mlp import Adam
from drone_rl.replay import Replay, Sample
from drone_rl.training.settings import DqnHyperparameters


class DqnAgent(Agent):
    controller = "dqn"

    def __init__(
        self, recipe: DqnHyperparameters, spaces: tuple[Box, Discrete], seed: int, device: torch.device
    ) -> None:
        super().__init__(recipe, spaces, seed, device)
        self.recipe, self.actions = recipe, int(spaces[1].n)
        # Q = outputs @ head. Dueling's Q = V + A - mean(A) is linear too, with V as one more output.
        self.head = torch.eye(self.actions, device=device)
        if recipe.dueling:
            self.head = torch.cat([self.head - 1 / self.actions, torch.ones(1, self.actions, device=device)])
        sizes = [spaces[0].shape[0], *recipe.hidden, len(self.head)]
        self.online, self.target = self.network(sizes), self.network(sizes)
        self.target.follow(self.online, 1.0)
        self.adam = Adam(self.online, recipe.weight_decay, recipe.momentum)

    def values(self, observations: Tensor) -> Tensor:
        return self.online.forward(observations)[0] @ self.head

    def explore(self, observations: Tensor, steps: int) -> np.ndarray:
        epsilon = max(self.recipe.epsilon, 1 - steps / self.recipe.exploration)
        chance, pick = torch.rand(2, len(observations), generator=self.generator, device=self.device)
        self.metrics["epsilon"] = epsilon
        greedy = self.values(observations).argmax(1)
        return torch.where(chance < epsilon, (pick * self.actions).long(), greedy).cpu().numpy()

    def update(self, replay: Replay, number: int, progress: float) -> None:
        errors = self.gradient(replay.sample(0.4 + 0.6 * progress))
        self.adam.step(self.recipe.rate_at(progress), number)
        self.target.follow(self.online, self.recipe.target_rate)
        if self.recipe.priority:
            replay.prioritise(errors)

    def gradient(self, sample: Sample) -> Tensor:
        """Of the Huber loss against the Bellman target. Returns the errors."""
        following = self.target.forward(sample.following)[0] @ self.head
        best = (self.values(sample.following) if self.recipe.double else following).argmax(1, keepdim=True)
        target = torch.addcmul(sample.returns, sample.discounts, following.gather(1, best)[:, 0])

        outputs = self.online.forward(sample.observations, self.recipe.dropout, self.generator)[0]
        taken = self.head.T.index_select(0, sample.actions)
        errors = (outputs * taken).sum(1) - target
        slope = errors.clamp(-1, 1) if sample.weights is None else errors.clamp(-1, 1) * sample.weights
        self.online.backward((taken * (slope / len(errors))[:, None])[None])
        self.metrics |= {"value": target, "td_error": errors}
        return errors

    def export(self) -> dict[str, np.ndarray]:
        return self.online.export(self.head)

    def memory(self) -> dict[str, Tensor]:
        return super().memory() | {"adam": self.adam.moments}
