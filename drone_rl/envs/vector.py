"""Many drones in one compiled step, as a `gymnasium.vector.VectorEnv`."""

import reprlib
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from drone_rl.envs.batch import (
    RENDER_MODES,
    REWARD,
    SCORE,
    TERMINATED,
    TRUNCATED,
    draw_seeds,
    following_seed,
    following_seeds,
    frame_of,
    make_batch,
    store_actions,
)
from drone_sim.errors import InputError
from drone_sim.support.jit import BoundKernel, light_kernel
from drone_sim.units import TICK_RATE


def _is_seed(value: Any) -> bool:
    return value is None or (isinstance(value, Integral) and int(value) >= 0)


@light_kernel
def _split_outcomes(
    outcomes: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    scores: np.ndarray,
    ended: np.ndarray,
) -> bool:
    """Fill the (N,) arrays from the columns of `outcomes`. Returns whether any episode has ended."""
    any_ended = False
    for i in range(len(outcomes)):
        rewards[i], scores[i] = outcomes[i, REWARD], outcomes[i, SCORE]
        terminated[i], truncated[i] = outcomes[i, TERMINATED] > 0, outcomes[i, TRUNCATED] > 0
        ended[i] = terminated[i] | truncated[i]
        any_ended |= ended[i]
    return any_ended


@light_kernel
def _close_episodes(ended: np.ndarray, seeds: np.ndarray, outcomes: np.ndarray, closed: np.ndarray) -> int:
    """Give each drone that has `ended` its next seed and no outcome. Lists them in `closed`, and returns how many."""
    count = 0
    for i in range(len(ended)):
        if ended[i]:
            seeds[i], closed[count] = following_seed(seeds[i]), i
            outcomes[i] = 0.0
            count += 1
    return count


class DroneVectorEnv(VectorEnv):
    """`reset(seed=s)` gives drone i the episode of seed s + i. It behaves as `SyncVectorEnv` does, in every mode."""

    metadata = {"render_modes": RENDER_MODES, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        batch: str,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.batch = make_batch(batch, num_envs, render_mode, options)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = self.batch.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {
            "autoreset_mode": self._mode,
            "render_fps": TICK_RATE / self.batch.period,
        }
        self.ended = np.zeros(num_envs, bool)
        self.seeds = draw_seeds(self.np_random, num_envs)  # of each drone's latest episode
        self._started = False
        # With few drones, numpy's calls would take longer than the flight, so kernels keep the books.
        self._results = tuple(np.zeros(num_envs, kind) for kind in (float, bool, bool, int))
        self._closed, self._everyone = np.zeros(num_envs, int), np.ones(num_envs, bool)
        self._split_outcomes = BoundKernel(_split_outcomes, self.batch.outcomes, *self._results, self.ended)
        self._close_episodes = BoundKernel(_close_episodes, self.ended, self.seeds, self.batch.outcomes, self._closed)
        self._screens: list[Any] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        count = self.num_envs
        mask = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {count} booleans, got {mask.dtype} of shape {mask.shape}")
        if not (self._started or mask.all()):
            raise ResetNeeded("reset every drone once, before using a reset_mask")
        seeds = following_seeds(self.seeds)
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + count)
        if seed is not None:
            given: Any = seed
            if not isinstance(given, Sequence | np.ndarray) or len(given) != count or not all(map(_is_seed, given)):
                raise InputError(
                    f"seed must be one number or {count}, each whole and 0 or more, got {reprlib.repr(seed)}"
                )
            seeds[:] = [usual if each is None else int(each) % 2**63 for each, usual in zip(given, seeds, strict=True)]
        which = np.flatnonzero(mask)
        self.seeds[which] = seeds[which]
        self.batch.begin(which, seeds[which])
        self.ended[which], self.batch.outcomes[which], self._started = False, 0.0, True
        if self.render_mode == "human":
            self.render()
        return self.batch.observations.copy(), {"score": np.zeros(count, int), "_score": mask.copy()}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        batch, mode = self.batch, self._mode
        if not self._started:
            raise ResetNeeded("call reset before step")
        if mode is AutoresetMode.DISABLED and self.ended.any():
            raise ResetNeeded(f"with autoreset disabled, reset the drones {np.flatnonzero(self.ended)} first")
        store_actions(actions, batch.actions)
        batch.step()
        if mode is AutoresetMode.NEXT_STEP:
            self._restart()
        any_ended = self._split_outcomes()
        rewards, terminated, truncated, scores = map(np.ndarray.copy, self._results)
        info = {"score": scores, "_score": self._everyone.copy()}
        if any_ended and mode is AutoresetMode.SAME_STEP:
            for i in np.flatnonzero(self.ended).tolist():
                final = {"final_obs": batch.observations[i].copy(), "final_info": {"score": scores[i]}}
                info = self._add_info(info, final, i)
            scores[self.ended] = 0
            self._restart()
        if self.render_mode == "human":
            self.render()
        return batch.observations.copy(), rewards, terminated, truncated, info

    def _restart(self) -> None:
        if count := self._close_episodes():
            which = self._closed[:count]
            self.batch.begin(which, self.seeds[which])

    def render(self) -> Any:
        """A picture of each drone; a window shows the first alone."""
        from drone_rl.envs.screen import Screen

        if self.render_mode is None:
            return None
        shown = 1 if self.render_mode == "human" else self.num_envs
        self._screens = self._screens or [Screen(self.batch, self.render_mode) for _ in range(shown)]
        pictures = tuple(screen.show(frame_of(self.batch, i)) for i, screen in enumerate(self._screens))
        return None if self.render_mode == "human" else pictures

    def close_extras(self, **kwargs: Any) -> None:
        for screen in self._screens:
            screen.close()
