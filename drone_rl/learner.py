"""The one training loop: step the drones, store what happened, update."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import torch

from drone_rl.agent import Agent
from drone_rl.replay import NO_STEP, TERMINATED, TRUNCATED, ReplayBuffer
from drone_rl.seeds import FIRST_DRAWN_SEED
from drone_rl.training.settings import Hyperparameters
from drone_sim.policy_file import Policy


@dataclass
class Counters:
    """How far a run has got. Checkpoints store these fields by name."""

    steps: int = 0  # decisions, summed over drones
    updates: int = 0  # gradient steps
    episodes: int = 0  # that have ended
    seconds: float = 0.0  # spent training, without start-up or evaluation


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Treat denormal floats as zero: Adam's moments for dead units decay into them, and they are slow.

    The mode affects all arithmetic on this thread, so it is turned off again on leaving.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Learner:
    """An agent, with the vector environment that it flies in and its replay buffer."""

    def __init__(
        self, agent_class: type[Agent], hparams: Hyperparameters, seed: int = 0, device: str = "cpu", **world: Any
    ) -> None:
        """`world` holds keyword arguments for the environment, besides those in the hyperparameters."""
        self.hparams, self.device = hparams, torch.device(device)
        keywords = hparams.env | world
        self.env: Any = gymnasium.make_vec(keywords.pop("id"), hparams.envs, **keywords)
        spaces: Any = self.env.single_observation_space, self.env.single_action_space
        self.agent = agent_class(hparams, spaces, seed, self.device)
        self.replay = ReplayBuffer(
            hparams.replay,
            hparams.envs,
            self.agent.spaces,
            batch=hparams.batch,
            steps=hparams.n_step,
            discount=hparams.discount,
            priority=hparams.priority,
            seed=seed,
            device=self.device,
        )
        first, _ = self.env.reset(seed=FIRST_DRAWN_SEED + seed * 2**20)
        self.observations = self.agent.perceive(first, np.ones(hparams.envs, bool), 0.0)
        self.ended = np.zeros(hparams.envs, bool)
        self.counters = Counters()
        self._has_stepped = self._has_updated = False
        self.scores: deque[int] = deque(maxlen=100)  # of the latest training episodes

    @flushing_denormals()
    @torch.inference_mode()
    def advance(self, progress: float) -> None:
        """One step of every drone, and the updates that go with it. `progress` is the share of the budget spent."""
        began, counters, hparams = time.perf_counter(), self.counters, self.hparams
        actions = self.agent.explore(torch.from_numpy(self.observations).to(self.device), counters.steps)
        next_observations, rewards, terminated, truncated, info = self.env.step(actions)
        endings = TERMINATED * terminated + TRUNCATED * (truncated & ~terminated) + NO_STEP * self.ended
        self.replay.add(self.observations, actions, rewards, endings)
        self.observations = self.agent.perceive(next_observations, self.ended, progress)
        self.ended = terminated | truncated
        counters.steps += hparams.envs
        if self.ended.any():
            counters.episodes += int(self.ended.sum())
            self.scores.extend(info["score"][self.ended].tolist())

        if counters.steps >= hparams.warmup and len(self.replay) > hparams.envs:
            for _ in range(hparams.updates):
                counters.updates += 1
                self.agent.update(self.replay, counters.updates, progress)
        # The first step and the first update compile or load code, which is start-up and not training.
        updated = counters.updates > 0
        if self._has_stepped and updated == self._has_updated:
            counters.seconds += time.perf_counter() - began
        self._has_stepped, self._has_updated = True, updated

    def policy(self, training: dict[str, Any]) -> Policy:
        """The agent as it is now, for a policy file. `training` goes in its header, to say how it was made."""
        features, flight = self.env.batch.flight()
        task = self.env.batch.settings.options.task
        return Policy(self.agent.controller, task, features, self.agent.export(), flight, training)
