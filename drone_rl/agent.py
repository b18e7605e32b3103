"""What the training loop needs from an algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Box
from llvmlite.binding import get_host_cpu_features

from drone_rl.mlp import Mlp
from drone_rl.replay import ReplayBuffer
from drone_rl.training.settings import Hyperparameters, RunOptions


class Agent(ABC):
    """An algorithm's networks, with its rules for acting and for learning."""

    controller: ClassVar[str]  # the registered controller that flies what it exports

    def __init__(self, hparams: Hyperparameters, spaces: tuple[Box, Any], seed: int, device: torch.device) -> None:
        """`spaces` are those of one drone's observations and actions."""
        self.device = device
        self.spaces = spaces  # of the observations that `perceive` returns, and of actions
        self.dtype = _precision(hparams.precision, device)
        self.generator = torch.Generator(device).manual_seed(seed)
        self.networks: list[Mlp] = []
        self.metrics: dict[str, torch.Tensor | float] = {}  # of the latest update; their means are logged

    def network(self, sizes: list[int], copies: int = 1, leak: float = 0.0) -> Mlp:
        """Make a network with random weights, which checkpoints will store. The arguments are those of `Mlp`."""
        network = Mlp(sizes, copies, self.device, self.dtype, leak)
        network.initialise(self.generator)
        self.networks.append(network)
        return network

    def prepare(self, options: RunOptions, log: Callable[[str, float, int], None]) -> None:  # noqa: B027
        """Pretrain, before a new run gathers experience. `log` takes a name, a value and a step."""

    def perceive(self, observations: np.ndarray, fresh: np.ndarray, progress: float) -> np.ndarray:
        """Turn the environment's observations, (drones, values), into those that the agent acts on and stores.

        `fresh`, (drones,), is true on an episode's first step. `progress` is the share of the budget spent.
        """
        return observations

    @abstractmethod
    def explore(self, observations: torch.Tensor, steps: int) -> np.ndarray:
        """An exploring action for each row of `observations`. `steps` counts all drones' decisions so far."""

    @abstractmethod
    def update(self, replay: ReplayBuffer, number: int, progress: float) -> None:
        """Make update `number`, counted from 1, with the share `progress` of the budget spent."""

    @abstractmethod
    def export(self) -> dict[str, np.ndarray]:
        """The tensors of a policy file."""

    def memory(self) -> dict[str, torch.Tensor]:
        """Every tensor that training changes, by name. A checkpoint saves them, and restores them in place."""
        return {f"network{number}": network.weights for number, network in enumerate(self.networks)}


def _precision(name: str, device: torch.device) -> torch.dtype:
    if name == "auto":  # without instructions for it, bfloat16 is much slower than float32
        name = "bfloat16" if device.type == "cpu" and get_host_cpu_features().get("avx512bf16") else "float32"
    return getattr(torch, name)
