"""Deep Q-learning (Mnih et al., 2015). Double, Dueling, prioritised replay and n-step are switches.

The loss is written as in the paper, with its gradient below it. Training calls only the gradient, which is faster
than autograd, and the tests check it against autograd of the loss. In shapes, B is the batch size.
"""

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from drone_rl.agent import Agent
from drone_rl.mlp import Adam
from drone_rl.replay import Minibatch, ReplayBuffer
from drone_rl.training.settings import DqnHyperparameters

FIRST_IMPORTANCE_EXPONENT = 0.4  # β of prioritised replay, which rises to 1 over the run


def td_loss(values: Tensor, target: Tensor, weights: Tensor | None) -> Tensor:
    """L = E[½ (Q(s, a) - y)²], except that an error larger than 1 counts linearly: Huber's loss.

    `values` is Q(s, a), `target` is y, and `weights` the importance weights if any; all are (B,).
    """
    losses = torch.nn.functional.huber_loss(values, target, reduction="none")
    return (losses if weights is None else weights * losses).mean()


def td_loss_gradient(errors: Tensor, weights: Tensor | None) -> Tensor:
    """d td_loss / d values, (B,), given `errors`, which is values - target."""
    gradient = errors.clamp(-1, 1)
    return (gradient if weights is None else gradient * weights) / len(errors)


class DqnAgent(Agent):
    """A network that values each discrete action, and explores by ε-greedy."""

    controller = "dqn"

    def __init__(
        self, hparams: DqnHyperparameters, spaces: tuple[Box, Discrete], seed: int, device: torch.device
    ) -> None:
        super().__init__(hparams, spaces, seed, device)
        self.hparams, self.actions = hparams, int(spaces[1].n)
        # Q = outputs @ head. Dueling's Q = V + A - mean(A) is linear too, with V as one more output.
        self.head = torch.eye(self.actions, device=device)
        if hparams.dueling:
            self.head = torch.cat([self.head - 1 / self.actions, torch.ones(1, self.actions, device=device)])
        sizes = [spaces[0].shape[0], *hparams.hidden, len(self.head)]
        self.online, self.target = self.network(sizes), self.network(sizes)
        self.target.follow(self.online, 1.0)
        self.adam = Adam(self.online, hparams.weight_decay, hparams.momentum)

    def values(self, observations: Tensor) -> Tensor:
        """Q(s, ·) by the online network, (B, actions)."""
        return self.online.forward(observations)[0] @ self.head

    def explore(self, observations: Tensor, steps: int) -> np.ndarray:
        epsilon = max(self.hparams.epsilon, 1 - steps / self.hparams.exploration)
        chance, pick = torch.rand(2, len(observations), generator=self.generator, device=self.device)
        self.metrics["epsilon"] = epsilon
        greedy = self.values(observations).argmax(1)
        return torch.where(chance < epsilon, (pick * self.actions).long(), greedy).cpu().numpy()

    def update(self, replay: ReplayBuffer, number: int, progress: float) -> None:
        exponent = FIRST_IMPORTANCE_EXPONENT + (1 - FIRST_IMPORTANCE_EXPONENT) * progress
        errors = self.gradient(replay.sample(exponent))
        self.adam.step(self.hparams.rate_at(progress), number)
        self.target.follow(self.online, self.hparams.target_rate)
        if self.hparams.priority:
            replay.prioritise(errors)

    def bellman_target(self, minibatch: Minibatch) -> Tensor:
        """y = r + discount * max Q(s', ·) by the target network, (B,). With Double, `online` picks the action."""
        next_values = self.target.forward(minibatch.next_observations)[0] @ self.head
        ranking = self.values(minibatch.next_observations) if self.hparams.double else next_values
        best = next_values.gather(1, ranking.argmax(1, keepdim=True))[:, 0]
        return torch.addcmul(minibatch.returns, minibatch.discounts, best)

    def gradient(self, minibatch: Minibatch) -> Tensor:
        """Fill `online.gradient` with that of `td_loss`. Returns the temporal-difference errors, (B,)."""
        target = self.bellman_target(minibatch)
        outputs = self.online.forward(minibatch.observations, self.hparams.dropout, self.generator)[0]
        by_outputs = self.head.T.index_select(0, minibatch.actions)  # dQ(s, a) / d outputs, for the actions taken
        errors = (outputs * by_outputs).sum(1) - target
        self.online.backward((by_outputs * td_loss_gradient(errors, minibatch.weights)[:, None])[None])
        self.metrics |= {"value": target, "td_error": errors}
        return errors

    def export(self) -> dict[str, np.ndarray]:
        return self.online.export(self.head)

    def memory(self) -> dict[str, Tensor]:
        return super().memory() | {"adam": self.adam.moments}
