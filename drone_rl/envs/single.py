"""One drone, as a `gymnasium.Env`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from drone_rl.envs.batch import RENDER_MODES, draw_seeds, following_seeds, frame_of, make_batch, store_actions
from drone_sim.units import TICK_RATE


class DroneEnv(gymnasium.Env):
    """`reset(seed=s)` gives the episode that `drone-sim eval --seed s` flies. `info` has the `score`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 20}  # noqa: RUF012

    def __init__(self, batch: str, render_mode: str | None = None, **options: Any) -> None:
        self.batch = make_batch(batch, 1, render_mode, options)
        self.observation_space, self.action_space = self.batch.observation_space, self.batch.action_space
        self.render_mode = render_mode
        self.metadata = self.metadata | {"render_fps": TICK_RATE / self.batch.period}
        self._seeds: np.ndarray | None = None
        self._screen: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._seeds = np.array([seed % 2**63])
        else:
            self._seeds = draw_seeds(self.np_random, 1) if self._seeds is None else following_seeds(self._seeds)
        self.batch.begin(np.array([0]), self._seeds)
        if self.render_mode == "human":
            self.render()
        return self.batch.observations[0].copy(), {"score": 0}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        if self._seeds is None:
            raise ResetNeeded("call reset before step")
        store_actions(action, batch.actions[0, ...])
        batch.step()
        reward, terminated, truncated, score = batch.outcomes[0].tolist()
        if self.render_mode == "human":
            self.render()
        return batch.observations[0].copy(), reward, terminated > 0, truncated > 0, {"score": int(score)}

    def render(self) -> Any:
        from drone_rl.envs.screen import Screen

        if self.render_mode is None:
            return None
        self._screen = self._screen or Screen(self.batch, self.render_mode)
        return self._screen.show(frame_of(self.batch, 0))

    def close(self) -> None:
        if self._screen:
            self._screen.close()
        self._screen = None
