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
from drone_rl.replay import NO_STEP, TERMINATED, TRUNCATED, Replay
from drone_rl.seeds import FIRST_DRAWN_SEED
from drone_rl.training.settings import Hyperparameters
from drone_sim.policy_file import Policy


@dataclass
class Tally:
    steps: int = 0
    updates: int = 0
    episodes: int = 0
    seconds: float = 0.0  # of training alone


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Adam's moments for dead units decay into slow denormals. The switch affects all code, so it is put back."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Learner:
    def __init__(
        self, kind: type[Agent], recipe: Hyperparameters, seed: int = 0, device: str = "cpu", **world: Any
    ) -> None:
        """`world` holds keyword arguments for the environment, besides the recipe's own."""
        self.recipe, self.device = recipe, torch.device(device)
        options = recipe.env | world
        self.env: Any = gymnasium.make_vec(options.pop("id"), recipe.envs, **options)
        spaces: Any = self.env.single_observation_space, self.env.single_action_space
        self.agent = kind(recipe, spaces, seed, self.device)
        self.replay = Replay(
            recipe.replay,
            recipe.envs,
            self.agent.spaces,
            batch=recipe.batch,
            steps=recipe.n_step,
            discount=recipe.discount,
            priority=recipe.priority,
            seed=seed,
            device=self.device,
        )
        first, _ = self.env.reset(seed=FIRST_DRAWN_SEED + seed * 2**20)
        self.observations = self.agent.perceive(first, np.ones(recipe.envs, bool), 0.0)
        self.ended = np.zeros(recipe.envs, bool)
        self.tally = Tally()
        self._stages: set[bool] = set()
        self.scores: deque[int] = deque(maxlen=100)  # of the latest training episodes

    @flushing_denormals()
    @torch.inference_mode()
    def advance(self, progress: float) -> None:
        """One step of every drone, and the updates that go with it."""
        began, tally, recipe = time.perf_counter(), self.tally, self.recipe
        actions = self.agent.explore(torch.from_numpy(self.observations).to(self.device), tally.steps)
        following, rewards, terminated, truncated, info = self.env.step(actions)
        endings = TERMINATED * terminated + TRUNCATED * (truncated & ~terminated) + NO_STEP * self.ended
        self.replay.add(self.observations, actions, rewards, endings)
        self.observations = self.agent.perceive(following, self.ended, progress)
        self.ended = terminated | truncated
        tally.steps += recipe.envs
        if self.ended.any():
            tally.episodes += int(self.ended.sum())
            self.scores.extend(info["score"][self.ended].tolist())

        if tally.steps >= recipe.warmup and len(self.replay) > recipe.envs:
            for _ in range(recipe.updates):
                tally.updates += 1
                self.agent.update(self.replay, tally.updates, progress)
        # The first step and the first update compile or load code, which is start-up and not training.
        stage = tally.updates > 0
        tally.seconds += time.perf_counter() - began if stage in self._stages else 0.0
        self._stages.add(stage)

    def policy(self, training: dict[str, Any]) -> Policy:
        features, flight = self.env.batch.flight()
        task = self.env.batch.settings.options.task
        return Policy(self.agent.controller, task, features, self.agent.export(), flight, training)
