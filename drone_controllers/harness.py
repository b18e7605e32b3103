"""A harness straps a policy into a task: it makes the policy's inputs, and flies its actions."""

from typing import Any, Protocol

import numpy as np

from drone_controllers import race_features
from drone_sim.controller import Briefing, Observation
from drone_sim.jit import fields, records


class Harness(Protocol):
    features: str  # the name and version that policy files carry
    inputs: int
    actions: int  # how many numbers an action has, or how many actions there are to choose from

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None: ...

    def reset(self, which: np.ndarray) -> None: ...

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        """(N, inputs) float32, on each tick that has a decision."""

    def take(self, actions: np.ndarray) -> None:
        """Adopt the actions chosen for that observation."""

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        """Commands that fly the latest actions, on every tick."""


class RaceHarness:
    features = race_features.FEATURES
    inputs = race_features.SIZE

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        self._table = np.array(flight["actions"], float) if "actions" in flight else None
        self.actions = 2 if self._table is None else len(self._table)
        arena = briefing.arena
        layout = np.dtype(fields(float, "half_width height"))
        self._arenas = records(1, layout, half_width=arena.half_width, height=arena.height)
        self._sides = np.ones(briefing.count)

    def reset(self, which: np.ndarray) -> None:
        pass

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        features, self._sides = race_features.folded_features(states, observation.waypoints, self._arenas)
        return features

    def take(self, actions: np.ndarray) -> None:
        self._levels = actions if self._table is None else self._table[actions]

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        return race_features.unfolded_thrusts(models, self._levels, self._sides)
