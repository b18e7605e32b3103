"""Soft Actor-Critic (Haarnoja et al., 2018), with twin critics, n-step returns and a tuned temperature.

Each loss is written as in the paper, with its gradient below it. Training calls only the gradients, which is faster
than autograd, and the tests check them against autograd of these losses. In shapes, B is the batch size and A the
number of action dimensions.
"""

import math
from functools import cached_property

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from drone_rl.agent import Agent
from drone_rl.mlp import Adam
from drone_rl.replay import Minibatch, ReplayBuffer
from drone_rl.training.settings import SacHyperparameters

LOG_STD_MIN, LOG_STD_SPAN = -5.0, 6.0  # a sigmoid keeps the log of the standard deviation between -5 and 1
TEMPERATURE_RATE = 3e-3  # the most that the log of the temperature moves in one update
CRITIC_LEAK = 0.1  # the slope of leaky ReLU below zero; with plain ReLU, most of a critic's units die in a long run


class SquashedGaussian:
    """One draw from the policy, a = tanh(mean + std * noise), which is differentiable in the actor's outputs."""

    def __init__(self, outputs: Tensor, generator: torch.Generator) -> None:
        """`outputs` is (B, 2A): the means, then the logits that set the standard deviations."""
        mean, logit = outputs.chunk(2, dim=1)
        self._sigmoid = logit.sigmoid()
        self._log_std = self._sigmoid * LOG_STD_SPAN + LOG_STD_MIN
        self._noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        self._offset = self._log_std.exp() * self._noise
        self.actions = (mean + self._offset).tanh_()  # (B, A), from -1 to 1

    @cached_property
    def log_probability(self) -> Tensor:
        """log π(a | s), (B,): the Gaussian's log density, less the log of the derivative of tanh."""
        log_derivative = (1.000001 - self.actions.square()).log_()
        terms = torch.addcmul(self._log_std + log_derivative, self._noise, self._noise, value=0.5)
        return -0.5 * math.log(2 * math.pi) * terms.shape[1] - terms.sum(1)

    def actor_loss(self, values: Tensor, temperature: float) -> Tensor:
        """J_π = E[τ log π(a | s) - Q(s, a)], where τ is the temperature.

        `values` is both critics' Q of these actions, (2, B). We take their mean, where the paper takes the smaller.
        """
        return (temperature * self.log_probability - values.mean(0)).mean()

    def actor_loss_gradient(self, value_gradient: Tensor, temperature: float) -> Tensor:
        """d actor_loss / d the actor's outputs, (B, 2A), given `value_gradient`, which is dQ / da, (B, A)."""
        # With u = mean + std * noise: da / du = 1 - a², d log π / du = 2a, and du / d log std = std * noise.
        by_mean = (self.actions.square() - 1).mul_(value_gradient).add_(self.actions, alpha=2 * temperature)
        by_log_std = by_mean * self._offset - temperature
        by_logit = by_log_std * LOG_STD_SPAN * self._sigmoid * (1 - self._sigmoid)
        return torch.cat([by_mean, by_logit], dim=1) / len(by_mean)


def critic_loss(values: Tensor, target: Tensor, huber: float, weights: Tensor | None) -> Tensor:
    """J_Q = E[½ (Q(s, a) - y)²], summed over both critics.

    `values` is Q(s, a), (2, B). `target` is y, and `weights` the importance weights if any, both (B,).
    If `huber` is above 0, an error larger than that counts linearly.
    """
    if huber:
        losses = torch.nn.functional.huber_loss(values, target.expand_as(values), reduction="none", delta=huber)
    else:
        losses = 0.5 * (values - target) ** 2
    return (losses if weights is None else weights * losses).mean(1).sum()


def critic_loss_gradient(errors: Tensor, huber: float, weights: Tensor | None) -> Tensor:
    """d critic_loss / d values, (2, B), given `errors`, which is values - target."""
    gradient = errors.clamp(-huber, huber) if huber else errors
    return (gradient if weights is None else gradient * weights) / errors.shape[1]


class SacAgent(Agent):
    """An actor that draws continuous actions, and two critics that value them."""

    controller = "sac"
    privileged = 0  # how many of an observation's last values are for the critics alone

    def __init__(self, hparams: SacHyperparameters, spaces: tuple[Box, Box], seed: int, device: torch.device) -> None:
        super().__init__(hparams, spaces, seed, device)
        self.hparams = hparams
        (self.inputs,), (self.actions,) = spaces[0].shape, spaces[1].shape
        self.actor_inputs = self.inputs - self.privileged
        sizes = [self.actor_inputs, *(hparams.actor_hidden or hparams.hidden), 2 * self.actions]
        self.actor, self.average = self.network(sizes), self.network(sizes)
        share = (math.log(hparams.first_spread) - LOG_STD_MIN) / LOG_STD_SPAN
        self.actor.layers[-1][1][..., self.actions :] += math.log(share / (1 - share))
        self.average.follow(self.actor, 1.0)  # the saved policy: a running average, without single updates' noise
        self.critics = self.network([self.inputs + self.actions, *hparams.hidden, 1], 2, CRITIC_LEAK)
        self.targets = self.network([self.inputs + self.actions, *hparams.hidden, 1], 2, CRITIC_LEAK)
        self.targets.follow(self.critics, 1.0)
        self.actor_adam = Adam(self.actor, hparams.weight_decay, hparams.momentum)
        self.critic_adam = Adam(self.critics, hparams.weight_decay, hparams.momentum)
        self.log_temperature = torch.tensor(math.log(hparams.temperature), dtype=torch.float64)

    def policy(self, observations: Tensor) -> SquashedGaussian:
        """Run the actor on `observations`, (B, inputs), and draw an action for each."""
        inputs = observations[:, : self.actor_inputs] if self.privileged else observations
        return SquashedGaussian(self.actor.forward(inputs)[0], self.generator)

    def explore(self, observations: Tensor, steps: int) -> np.ndarray:
        return self.policy(observations).actions.cpu().numpy()

    def update(self, replay: ReplayBuffer, number: int, progress: float) -> None:
        hparams, minibatch = self.hparams, replay.sample(progress)
        rate, temperature = hparams.rate_at(progress), math.exp(self.log_temperature)

        # The critics' target needs an action for each next observation. The actor may learn on any states,
        # so it learns on those and reuses the draw, which saves a forward pass.
        draw = self.policy(minibatch.next_observations)
        errors = self.critic_gradient(minibatch, draw, temperature)
        self.critic_adam.step(rate, number)
        self.targets.follow(self.critics, hparams.target_rate)
        if hparams.priority:
            replay.prioritise(errors[0])

        if number % hparams.actor_every == 0:
            self.actor.backward(self.actor_output_gradient(minibatch.next_observations, draw, temperature))
            self.actor_adam.step(rate, number // hparams.actor_every)
            self.average.follow(self.actor, hparams.averaging)
            # The temperature rises while the policy is less random than its target, and falls otherwise.
            entropy = -float(draw.log_probability.mean()) / self.actions
            target = hparams.entropy + (hparams.final_entropy - hparams.entropy) * progress
            self.log_temperature += TEMPERATURE_RATE * min(max(target - entropy, -1.0), 1.0)
            self.metrics |= {"entropy": entropy, "temperature": temperature}

    def soft_target(self, minibatch: Minibatch, draw: SquashedGaussian, temperature: float) -> Tensor:
        """y = r + discount * (min(Q₁, Q₂)(s', a') - τ log π(a' | s')) by the targets, (B,). `draw` holds a'."""
        values = self.targets.forward(torch.cat([minibatch.next_observations, draw.actions], dim=1))
        soft_value = values.amin(0)[:, 0].sub_(draw.log_probability, alpha=temperature)
        return torch.addcmul(minibatch.returns, minibatch.discounts, soft_value)

    def critic_gradient(self, minibatch: Minibatch, draw: SquashedGaussian, temperature: float) -> Tensor:
        """Fill `critics.gradient` with that of `critic_loss`. Returns the temporal-difference errors, (2, B)."""
        target = self.soft_target(minibatch, draw, temperature)
        errors = self.critics.forward(torch.cat([minibatch.observations, minibatch.actions], dim=1))[..., 0] - target
        self.critics.backward(critic_loss_gradient(errors, self.hparams.huber, minibatch.weights)[..., None])
        self.metrics |= {"value": target, "td_error": errors}
        return errors

    def actor_output_gradient(self, observations: Tensor, draw: SquashedGaussian, temperature: float) -> Tensor:
        """d actor_loss / d the actor's outputs, (1, B, 2A), for `actor.backward`. `draw` is `policy(observations)`."""
        values = self.critics.forward(torch.cat([observations, draw.actions], dim=1))
        action_columns = slice(self.inputs, None)
        value_gradient = self.critics.backward(torch.full_like(values, 0.5), weights=False, inputs=action_columns)
        return draw.actor_loss_gradient(value_gradient, temperature)[None]

    def export(self) -> dict[str, np.ndarray]:
        return self.average.export(torch.eye(2 * self.actions, self.actions, device=self.device))

    def memory(self) -> dict[str, Tensor]:
        moments = {"actor_adam": self.actor_adam.moments, "critic_adam": self.critic_adam.moments}
        return super().memory() | moments | {"log_temperature": self.log_temperature}
