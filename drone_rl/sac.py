"""Soft Actor-Critic (Haarnoja et al., 2018), with twin critics, n-step returns and a tuned temperature."""

import math
from functools import cached_property

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from drone_rl.agent import Agent
from drone_rl.mlp import Adam
from drone_rl.replay import Replay, Sample
from drone_rl.training.settings import SacHyperparameters

LOG_STD_MIN, LOG_STD_SPAN = -5.0, 6.0
TEMPERATURE_RATE = 3e-3
CRITIC_LEAK = 0.1  # in a long run, most plain ReLU units of a critic die


class SquashedGaussian:
    """One draw of a = tanh(mean + std * noise) from the actor's outputs, which are (B, 2 * actions)."""

    def __init__(self, outputs: Tensor, generator: torch.Generator) -> None:
        mean, raw = outputs.chunk(2, dim=1)
        self._share = raw.sigmoid()
        self._log_std = self._share * LOG_STD_SPAN + LOG_STD_MIN
        self._noise = torch.randn(mean.shape, generator=generator, device=mean.device)
        self._offset = self._log_std.exp() * self._noise
        self.actions = (mean + self._offset).tanh_()

    @cached_property
    def log_probability(self) -> Tensor:
        squeeze = (1.000001 - self.actions.square()).log_()
        terms = torch.addcmul(self._log_std + squeeze, self._noise, self._noise, value=0.5)
        return -0.5 * math.log(2 * math.pi) * terms.shape[1] - terms.sum(1)

    def slope(self, value_slope: Tensor, temperature: float) -> Tensor:
        """d (temperature * log probability - Q) / d outputs, given dQ / d actions."""
        by_mean = (self.actions.square() - 1).mul_(value_slope).add_(self.actions, alpha=2 * temperature)
        by_log_std = by_mean * self._offset - temperature
        return torch.cat([by_mean, by_log_std * LOG_STD_SPAN * self._share * (1 - self._share)], dim=1)


class SacAgent(Agent):
    controller = "sac"
    privileged = 0  # how many of an observation's last values are for the critics alone

    def __init__(self, recipe: SacHyperparameters, spaces: tuple[Box, Box], seed: int, device: torch.device) -> None:
        super().__init__(recipe, spaces, seed, device)
        self.recipe = recipe
        (self.inputs,), (self.actions,) = spaces[0].shape, spaces[1].shape
        self.shown = self.inputs - self.privileged
        sizes = [self.shown, *(recipe.actor_hidden or recipe.hidden), 2 * self.actions]
        self.actor, self.average = self.network(sizes), self.network(sizes)
        share = (math.log(recipe.first_spread) - LOG_STD_MIN) / LOG_STD_SPAN
        self.actor.layers[-1][1][..., self.actions :] += math.log(share / (1 - share))
        self.average.follow(self.actor, 1.0)  # it is what flies: each update jolts the actor, and the jolts cancel
        self.critics = self.network([self.inputs + self.actions, *recipe.hidden, 1], 2, CRITIC_LEAK)
        self.targets = self.network([self.inputs + self.actions, *recipe.hidden, 1], 2, CRITIC_LEAK)
        self.targets.follow(self.critics, 1.0)
        self.actor_adam = Adam(self.actor, recipe.weight_decay, recipe.momentum)
        self.critic_adam = Adam(self.critics, recipe.weight_decay, recipe.momentum)
        self.log_temperature = torch.tensor(math.log(recipe.temperature), dtype=torch.float64)

    def policy(self, observations: Tensor) -> SquashedGaussian:
        shown = observations[:, : self.shown] if self.privileged else observations
        return SquashedGaussian(self.actor.forward(shown)[0], self.generator)

    def explore(self, observations: Tensor, steps: int) -> np.ndarray:
        return self.policy(observations).actions.cpu().numpy()

    def update(self, replay: Replay, number: int, progress: float) -> None:
        recipe, sample = self.recipe, replay.sample(progress)
        rate, temperature = recipe.rate_at(progress), math.exp(self.log_temperature)

        # The actor may learn on any states, so it takes those for which the critics' target needs a draw anyway.
        draw = self.policy(sample.following)
        errors = self.critic_gradient(sample, draw, temperature)
        self.critic_adam.step(rate, number)
        self.targets.follow(self.critics, recipe.target_rate)
        if recipe.priority:
            replay.prioritise(errors[0])

        if number % recipe.actor_every == 0:
            self.actor.backward(self.actor_slope(sample.following, draw, temperature))
            self.actor_adam.step(rate, number // recipe.actor_every)
            self.average.follow(self.actor, recipe.averaging)
            # The temperature rises while the policy is less random than its target, and falls otherwise.
            entropy = -float(draw.log_probability.mean()) / self.actions
            target = recipe.entropy + (recipe.final_entropy - recipe.entropy) * progress
            self.log_temperature += TEMPERATURE_RATE * min(max(target - entropy, -1.0), 1.0)
            self.metrics |= {"entropy": entropy, "temperature": temperature}

    def critic_gradient(self, sample: Sample, following: SquashedGaussian, temperature: float) -> Tensor:
        """Of the Huber loss against the soft Bellman target. Returns both critics' errors."""
        values = self.targets.forward(torch.cat([sample.following, following.actions], dim=1))
        soft_value = values.amin(0)[:, 0].sub_(following.log_probability, alpha=temperature)
        target = torch.addcmul(sample.returns, sample.discounts, soft_value)
        errors = self.critics.forward(torch.cat([sample.observations, sample.actions], dim=1))[..., 0] - target
        slope = errors.clamp(-self.recipe.huber, self.recipe.huber) if self.recipe.huber else errors
        slope = slope if sample.weights is None else slope * sample.weights
        self.critics.backward(slope[..., None] / len(target))
        self.metrics |= {"value": target, "td_error": errors}
        return errors

    def actor_slope(self, observations: Tensor, draw: SquashedGaussian, temperature: float) -> Tensor:
        """d (temperature * log probability - the critics' mean value) / d the actor's outputs, for its latest draw."""
        values = self.critics.forward(torch.cat([observations, draw.actions], dim=1))
        actions = slice(self.inputs, None)
        value_slope = self.critics.backward(torch.full_like(values, 0.5), weights=False, inputs=actions)
        return draw.slope(value_slope, temperature)[None] / len(observations)

    def export(self) -> dict[str, np.ndarray]:
        return self.average.export(torch.eye(2 * self.actions, self.actions, device=self.device))

    def memory(self) -> dict[str, Tensor]:
        moments = {"actor_adam": self.actor_adam.moments, "critic_adam": self.critic_adam.moments}
        return super().memory() | moments | {"log_temperature": self.log_temperature}
