"""What stands between a policy and a task: it makes the policy's inputs, and flies its actions."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from drone_sim.controller import Briefing, Observation


class PolicyAdapter(Protocol):
    features: str  # the name and version that policy files carry
    inputs: int
    actions: int  # how many numbers an action has, or how many actions there are to choose from

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        """`flight` is the entry of that name in the policy's file."""

    def reset(self, which: np.ndarray) -> None:
        """Forget the past of the drones in the (N,) mask."""

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        """(N, inputs) float32, on each tick that has a decision."""

    def checked(self, answer: Any) -> np.ndarray:
        """What a policy chose, as `take` needs it. Raises `ValueError` if it is not an action for each drone."""

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        """Drop the old actions of the drones in the mask, which are back between two decisions.

        `act_anew` observes, chooses and takes for every drone. The others must fly on as they were.
        """

    def take(self, actions: np.ndarray) -> None:
        """Adopt the actions chosen for that observation."""

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        """Commands that fly the latest actions, on every tick."""
