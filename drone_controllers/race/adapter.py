"""The adapter between a policy and the race."""

from collections.abc import Callable
from typing import Any

import numpy as np

from drone_controllers.control.answers import as_choices, as_rows
from drone_controllers.race import features as race_features
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import records


class RaceAdapter:
    """A `PolicyAdapter`. The policy sees the folded features, and sets the thrusts or picks a pair from a table."""

    features = race_features.FEATURES
    inputs = race_features.SIZE

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        self._table = np.array(flight["actions"], float) if "actions" in flight else None
        self.actions = 2 if self._table is None else len(self._table)
        arena = briefing.arena
        layout = np.dtype([("half_width", float), ("height", float)])  # m
        self._arenas = records(1, layout, half_width=arena.half_width, height=arena.height)
        self._levels, self._sides = np.zeros((briefing.count, 2)), np.ones(briefing.count)

    def reset(self, which: np.ndarray) -> None:
        pass

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        features, self._sides = race_features.folded_features(states, observation.waypoints, self._arenas)
        return features

    def checked(self, answer: Any) -> np.ndarray:
        count = len(self._sides)
        return as_rows(answer, count, self.actions) if self._table is None else as_choices(answer, count, self.actions)

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        levels, sides = self._levels, self._sides
        act_anew()
        self._levels, self._sides = np.where(which[:, None], self._levels, levels), np.where(which, self._sides, sides)

    def take(self, actions: np.ndarray) -> None:
        self._levels = actions if self._table is None else self._table[actions]

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        return race_features.unfolded_thrusts(models, self._levels, self._sides)
