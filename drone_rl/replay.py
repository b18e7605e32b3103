"""The one replay buffer: n-step returns, sampled uniformly or by priority (Schaul et al., 2016)."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Space

from drone_sim.support import streams
from drone_sim.support.jit import kernel
from drone_sim.support.rng import uniform

# How a step ended. NO_STEP marks the entry that holds an episode's last observation, from which no action is taken.
GOES_ON, TERMINATED, TRUNCATED, NO_STEP = range(4)
ADDED, DRAWN = range(2)  # the entries of `counts`: transitions added, and random numbers drawn
HIGHEST, ROOT = range(2)  # nodes of the sum tree: the highest priority so far, and the sum of all priorities


class Minibatch(NamedTuple):
    """B transitions of up to n steps each, for one update. The next draw overwrites `returns` and `discounts`."""

    observations: torch.Tensor  # (B, values); s
    actions: torch.Tensor  # (B, dimensions), or (B,) if discrete; a
    returns: torch.Tensor  # (B,); r, the discounted sum of the steps' rewards
    next_observations: torch.Tensor  # (B, values); s', after those steps
    discounts: torch.Tensor  # (B,); the discount to the power of the steps taken, or zero if the episode terminated
    weights: torch.Tensor | None  # (B,); importance weights, if sampled by priority


class ReplayBuffer:
    """A ring buffer that stores each observation once. A drone's next transition is `envs` entries further on.

    It relies on next-step autoreset: an episode's last observation has an entry of its own, marked `NO_STEP`.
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
        """Keep about `capacity` transitions of `envs` drones, whose observations and actions are in `spaces`.

        A minibatch has `batch` transitions, whose returns sum up to `steps` rewards. `priority` is the exponent of
        prioritised replay, and 0 samples uniformly.
        """
        observation, action = spaces
        self.envs, self.steps, self.discount, self.priority = envs, steps, discount, priority
        self.seed, self.device = seed, device
        self.size = size = max(capacity // envs, steps + 2) * envs
        self.observations = np.zeros((size, *observation.shape), observation.dtype)
        self.actions = np.zeros((size, *(action.shape or ())), action.dtype)
        self.rewards, self.endings = np.zeros(size, np.float32), np.zeros(size, np.int8)
        self.counts = np.zeros(2, np.int64)
        # A sum tree: node k is the sum of nodes 2k and 2k + 1. Its second half holds the priorities.
        self.tree = np.zeros(2 << (size - 1).bit_length() if priority else 1)
        self.tree[HIGHEST] = 1.0
        self._picks, self._ends = np.zeros((2, batch), np.int64)
        self._returns, self._discounts = np.zeros((2, batch), np.float32)

    def __len__(self) -> int:
        """How many transitions have all n steps and the observation after them."""
        return max(0, min(int(self.counts[ADDED]), self.size) - self.steps * self.envs)

    def add(self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, endings: np.ndarray) -> None:
        """Store one step of every drone. `observations` are from before the step; `endings` are GOES_ON and so on."""
        start = int(self.counts[ADDED]) % self.size
        rows = slice(start, start + self.envs)
        self.observations[rows], self.actions[rows] = observations, actions
        self.rewards[rows], self.endings[rows] = rewards, endings
        self.counts[ADDED] += self.envs
        if self.priority:
            # A transition has no priority, and so cannot be drawn, until its n steps have all been stored.
            newest = np.arange(start, start + self.envs)
            _set_leaves(self.tree, newest, np.zeros(self.envs))
            if len(self):
                completed = (newest - self.steps * self.envs) % self.size
                _set_leaves(self.tree, completed, self.tree[HIGHEST] * (self.endings[completed] != NO_STEP))

    def sample(self, correction: float = 1.0) -> Minibatch:
        """Draw a minibatch. `correction` is the exponent β of the importance weights, and 1 undoes all bias."""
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
        return Minibatch(
            self._tensor(self.observations.take(picks, 0)),
            self._tensor(self.actions.take(picks, 0)),
            self._tensor(self._returns),
            self._tensor(self.observations.take(self._ends, 0)),
            self._tensor(self._discounts),
            weights,
        )

    def prioritise(self, errors: torch.Tensor) -> None:
        """Set the priorities of the latest minibatch from its temporal-difference `errors`, (B,)."""
        priorities = (errors.abs().cpu().numpy().astype(float) + 1e-3) ** self.priority
        self.tree[HIGHEST] = max(self.tree[HIGHEST], priorities.max())
        _set_leaves(self.tree, self._picks, priorities)

    def memory(self) -> dict[str, np.ndarray]:
        """The arrays that a checkpoint saves, and restores in place."""
        names = ("observations", "actions", "rewards", "endings", "counts", "tree")
        return {name: getattr(self, name) for name in names}

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


@kernel
def _set_leaves(tree: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """Give the transitions `indices` the priorities `values`, and update the sums above them."""
    for k in range(len(indices)):
        node = len(tree) // 2 + indices[k]
        tree[node] = values[k]
        while node > ROOT:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _pick(
    picks: np.ndarray,
    tree: np.ndarray,
    endings: np.ndarray,
    counts: np.ndarray,
    ready: int,
    incomplete: int,
    seed: int,
) -> None:
    """Fill `picks` with the indices of random transitions: by priority, or uniformly if `tree` has one node.

    The newest `incomplete` entries still lack some of their n steps. The `ready` entries before them may be drawn.
    """
    k = 0
    while k < len(picks):
        draw = uniform(seed, streams.REPLAY, counts[DRAWN])
        counts[DRAWN] += 1
        if len(tree) == 1:
            picks[k] = (counts[ADDED] - incomplete - 1 - int(draw * ready)) % len(endings)
            k += endings[picks[k]] != NO_STEP
        else:
            node, mass = ROOT, draw * tree[ROOT]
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
    """For each of `picks`, fill in its n-step return, and the index and discount of its next observation."""
    for k in range(len(picks)):
        at, total, weight, ending = picks[k], 0.0, 1.0, GOES_ON
        for _ in range(steps):
            total, weight, ending = total + weight * rewards[at], weight * discount, endings[at]
            at = (at + envs) % len(rewards)
            if ending != GOES_ON:
                break
        ends[k], returns[k], discounts[k] = at, total, 0.0 if ending == TERMINATED else weight
