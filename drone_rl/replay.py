"""The one replay buffer: n-step returns, sampled uniformly or by priority (Schaul et al., 2016)."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Space

from drone_sim.support import streams
from drone_sim.support.jit import kernel
from drone_sim.support.rng import uniform

GOES_ON, TERMINATED, TRUNCATED, NO_STEP = range(4)


class Sample(NamedTuple):
    observations: torch.Tensor
    actions: torch.Tensor
    returns: torch.Tensor  # the discounted rewards of up to n steps
    following: torch.Tensor  # the observation after those steps
    discounts: torch.Tensor  # the weight of the value of `following`; zero after a crash
    weights: torch.Tensor | None  # importance weights, if sampled by priority


class Replay:
    """A ring with one row for each vector step, which stores each observation once.

    It relies on next-step autoreset: an episode's last observation has a row of its own, marked `NO_STEP`.
    """

    def __init__(
        self,
        capacity: int,
        envs: int,
        spaces: tuple[Box, Space],
        *,
        batch: int,
        steps: int,
        discount: float,
        priority: float,
        seed: int,
        device: torch.device,
    ) -> None:
        observation, action = spaces
        self.envs, self.steps, self.discount, self.priority = envs, steps, discount, priority
        self.seed, self.device = seed, device
        self.size = size = max(capacity // envs, steps + 2) * envs
        self.observations = np.zeros((size, *observation.shape), observation.dtype)
        self.actions = np.zeros((size, *(action.shape or ())), action.dtype)
        self.rewards, self.endings = np.zeros(size, np.float32), np.zeros(size, np.int8)
        self.counts = np.zeros(2, np.int64)  # transitions added, and draws made
        # A sum tree: node k is the sum of nodes 2k and 2k + 1. Node 0 holds the highest priority so far.
        self.tree = np.zeros(2 << (size - 1).bit_length() if priority else 1)
        self.tree[0] = 1.0
        self._picks, self._ends = np.zeros((2, batch), np.int64)
        self._returns, self._discounts = np.zeros((2, batch), np.float32)

    def __len__(self) -> int:
        """How many transitions have all n steps and the observation after them."""
        return max(0, min(int(self.counts[0]), self.size) - self.steps * self.envs)

    def add(self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, endings: np.ndarray) -> None:
        start = int(self.counts[0]) % self.size
        rows = slice(start, start + self.envs)
        self.observations[rows], self.actions[rows] = observations, actions
        self.rewards[rows], self.endings[rows] = rewards, endings
        self.counts[0] += self.envs
        if self.priority:
            fresh = np.arange(start, start + self.envs)
            _set_leaves(self.tree, fresh, np.zeros(self.envs))
            if len(self):
                ripe = (fresh - self.steps * self.envs) % self.size
                _set_leaves(self.tree, ripe, self.tree[0] * (self.endings[ripe] != NO_STEP))

    def sample(self, correction: float = 1.0) -> Sample:
        """`correction` is the exponent of the importance weights."""
        picks = self._picks
        _pick(picks, self.tree, self.endings, self.counts, len(self), self.steps * self.envs, self.seed)
        _sum_returns(
            picks, self._ends, self._returns, self._discounts, self.rewards, self.endings,
            self.envs, self.steps, self.discount,
        )  # fmt: skip
        weights = None
        if self.priority:
            chances = self.tree[len(self.tree) // 2 + picks]
            weights = self._tensor(((chances.min() / chances) ** correction).astype(np.float32))
        return Sample(
            self._tensor(self.observations.take(picks, 0)),
            self._tensor(self.actions.take(picks, 0)),
            self._tensor(self._returns),
            self._tensor(self.observations.take(self._ends, 0)),
            self._tensor(self._discounts),
            weights,
        )

    def prioritise(self, errors: torch.Tensor) -> None:
        """Give the latest sample priorities from its temporal-difference errors."""
        priorities = (errors.abs().cpu().numpy().astype(float) + 1e-3) ** self.priority
        self.tree[0] = max(self.tree[0], priorities.max())
        _set_leaves(self.tree, self._picks, priorities)

    def memory(self) -> dict[str, np.ndarray]:
        names = ("observations", "actions", "rewards", "endings", "counts", "tree")
        return {name: getattr(self, name) for name in names}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


@kernel
def _set_leaves(tree: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    for k in range(len(indices)):
        node = len(tree) // 2 + indices[k]
        tree[node] = values[k]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _pick(
    picks: np.ndarray,
    tree: np.ndarray,
    endings: np.ndarray,
    counts: np.ndarray,
    ready: int,
    unripe: int,
    seed: int,
) -> None:
    k = 0
    while k < len(picks):
        draw = uniform(seed, streams.REPLAY, counts[1])
        counts[1] += 1
        if len(tree) == 1:
            picks[k] = (counts[0] - unripe - 1 - int(draw * ready)) % len(endings)
            k += endings[picks[k]] != NO_STEP
        else:
            node, mass = 1, draw * tree[1]
            while node < len(tree) // 2:
                right = mass >= tree[2 * node]
                mass -= right * tree[2 * node]
                node = 2 * node + right
            picks[k] = node - len(tree) // 2
            k += tree[node] > 0.0


@kernel
def _sum_returns(
    picks: np.ndarray,
    ends: np.ndarray,
    returns: np.ndarray,
    discounts: np.ndarray,
    rewards: np.ndarray,
    endings: np.ndarray,
    envs: int,
    steps: int,
    discount: float,
) -> None:
    for k in range(len(picks)):
        at, total, weight, ending = picks[k], 0.0, 1.0, GOES_ON
        for _ in range(steps):
            total, weight, ending = total + weight * rewards[at], weight * discount, endings[at]
            at = (at + envs) % len(rewards)
            if ending != GOES_ON:
                break
        ends[k], returns[k], discounts[k] = at, total, 0.0 if ending == TERMINATED else weight
