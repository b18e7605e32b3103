"""Stable-Baselines3 and SBX on our environments, with their policies in our format so that all are scored alike."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from drone_rl.seeds import FIRST_DRAWN_SEED
from drone_rl.training.settings import SacHyperparameters


class OurVecEnv(VecEnv):
    """Our native vector environment behind Stable-Baselines3's interface."""

    def __init__(self, options: dict[str, Any], count: int, seed: int) -> None:
        options = dict(options)
        self.envs: Any = gymnasium.make_vec(options.pop("id"), count, autoreset_mode="SameStep", **options)
        self.scores: list[int] = []
        self._first_seed = FIRST_DRAWN_SEED + seed * 2**20
        super().__init__(count, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self) -> np.ndarray:
        return self.envs.reset(seed=self._first_seed)[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for i in np.flatnonzero(ended):
            infos[i] = {"terminal_observation": info["final_obs"][i], "TimeLimit.truncated": truncated[i]}
            self.scores.append(int(info["final_info"]["score"][i]))
        return observations, rewards, ended, infos

    def get_attr(self, name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, name)] * self.num_envs

    def env_is_wrapped(self, wrapper: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.envs.close()

    def set_attr(self, *arguments: Any) -> None:
        raise NotImplementedError

    def env_method(self, *arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError


def shared_settings(hparams: Any) -> dict[str, Any]:
    """Our hyperparameters, as keyword arguments for the peers."""
    return {
        "learning_rate": hparams.learning_rate,
        "buffer_size": hparams.replay,
        "learning_starts": hparams.warmup,
        "batch_size": hparams.batch,
        "tau": hparams.target_rate,
        "gamma": hparams.discount,
        "train_freq": 1,
        "gradient_steps": hparams.updates,
        "n_steps": hparams.n_step,
        "policy_kwargs": {"net_arch": hparams.hidden},
    }


def peer_sac(
    library: str, hparams: SacHyperparameters, seed: int, *, ours: bool
) -> tuple[Any, Callable[[], dict[str, np.ndarray]]]:
    """The model, with our settings or its own, and a function that exports its actor."""
    env = OurVecEnv(hparams.env, hparams.envs if ours else 1, seed)
    settings = {}
    if ours:
        settings = shared_settings(hparams) | {
            "ent_coef": f"auto_{hparams.temperature}",
            "target_entropy": 2 * hparams.entropy,
        }
        settings |= {"policy_delay": hparams.actor_every} if library == "sbx" else {}
        momentum = {"b1": hparams.momentum} if library == "sbx" else {"betas": (hparams.momentum, 0.999)}
        settings["policy_kwargs"]["optimizer_kwargs"] = momentum
    model = import_module(library).SAC("MlpPolicy", env, seed=seed, **settings)

    def export() -> dict[str, np.ndarray]:
        if library == "sbx":
            dense = model.policy.actor_state.params["params"]
            layers = [(dense[f"Dense_{k}"]["kernel"], dense[f"Dense_{k}"]["bias"]) for k in range(len(dense) - 1)]
        else:
            linear = [*model.actor.latent_pi[::2], model.actor.mu]
            layers = [(layer.weight.detach().T, layer.bias.detach()) for layer in linear]
        names = ("weight", "bias")
        return {
            f"{name}{k}": np.asarray(part)
            for k, layer in enumerate(layers)
            for name, part in zip(names, layer, strict=True)
        }

    return model, export
