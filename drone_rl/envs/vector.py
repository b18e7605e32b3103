"""Many drones in one compiled step, as a `gymnasium.vector.VectorEnv`."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from drone_rl.envs.batch import RENDER_MODES, draw_seeds, frame_of, make_batch
from drone_sim.units import TICK_RATE


class DroneVectorEnv(VectorEnv):
    """`reset(seed=s)` gives drone i the episode of seed s + i. All three autoreset modes work."""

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
        self._screens: list[Any] = []

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if seed is None:
            seeds = draw_seeds(self.np_random, self.num_envs)
        else:
            seeds = np.array(seed) if np.ndim(seed) else np.add(seed, np.arange(self.num_envs))
            super().reset(seed=int(seeds[0]))
        which = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        self.batch.begin(which, seeds[which])
        self.ended[which], self.batch.outcomes[which] = False, 0.0
        return self.batch.observations.copy(), self._info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        batch, outcomes = self.batch, self.batch.outcomes
        batch.actions[:] = actions
        batch.step()
        if self._mode == AutoresetMode.NEXT_STEP and self.ended.any():
            outcomes[self._restart()] = 0.0
        terminated, truncated = outcomes[:, 1] > 0, outcomes[:, 2] > 0
        np.logical_or(terminated, truncated, out=self.ended)
        info = self._info()
        if self._mode == AutoresetMode.SAME_STEP and self.ended.any():
            for i in np.flatnonzero(self.ended).tolist():
                final = {"final_obs": batch.observations[i].copy(), "final_info": {"score": info["score"][i]}}
                info = self._add_info(info, final, i)
            info["score"][self._restart()] = 0
        if self.render_mode == "human":
            self.render()
        return batch.observations.copy(), outcomes[:, 0].copy(), terminated, truncated, info

    def _restart(self) -> np.ndarray:
        which = np.flatnonzero(self.ended)
        self.batch.begin(which, draw_seeds(self.np_random, len(which)))
        return which

    def _info(self) -> dict[str, Any]:
        return {"score": self.batch.outcomes[:, 3].astype(int), "_score": np.ones(self.num_envs, bool)}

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
