"""The scenarios of the tracking comparison, and the baselines that are not among the product's controllers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from drone_controllers.track.blob import BlobParameters
from drone_controllers.track.rule import RuleTracker
from drone_controllers.track.vision import Vision
from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.policy_file import read_policy
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Settings
from drone_sim.tasks.track.camera import PERIOD, PRESENCE
from drone_sim.tasks.track.road import TARGET, drive, visible_share
from drone_sim.tasks.track.rules import Track
from drone_sim.units import ticks

OCCLUSION, AFTERMATH = ticks(2.0), ticks(5.0)


def scenario(controller: str, duration: float | None = None, **rules: object) -> Settings:
    """Settings for one controller, with `duration` in seconds and changes to the task's `rules`."""
    settings = resolve(task="track", controller=controller, duration=duration)
    return settings.model_copy(update={"rules": settings.rules | rules})


def perception_with_rule(perception: Path) -> type[Controller]:
    """The pretrained layers in place of the blob detector."""
    vision = Vision(read_policy(perception).tensors)

    class PerceptionWithRule(RuleTracker):
        Parameters = BlobParameters

        def detect(self, observation: Observation, own: np.ndarray) -> np.ndarray:
            return vision(observation.image, observation.flying)

    return PerceptionWithRule


def oracle(settings: Settings, seeds: Sequence[int]) -> type[Controller]:
    """The same rule, told where the target is even under a bridge. It runs the seeds' traffic for itself."""

    class Oracle(RuleTracker):
        Parameters = BlobParameters

        def __init__(self, briefing: Briefing, parameters: BlobParameters) -> None:
            super().__init__(briefing, parameters)
            self.truth = Track(settings, seeds, [])

        def act(self, observation: Observation) -> np.ndarray:
            if observation.tick > 0:
                self.truth.advance(observation.state)
            return super().act(observation)

        def detect(self, observation: Observation, own: np.ndarray) -> np.ndarray:
            sightings = self.truth.labels()
            sightings[:, PRESENCE] = 1.0
            return sightings

    return Oracle


def occlusions(settings: Settings, seeds: Sequence[int]) -> list[list[tuple[int, int]]]:
    """For each seed, the first and last tick of each full occlusion of 2 s or more with 5 s of the run left."""
    task, found = Track(settings, seeds, []), []
    for road, cars in zip(task.standings, task.cars, strict=True):
        hidden = [False]
        for _ in range(settings.ticks - AFTERMATH):
            drive(road, cars)
            hidden.append(visible_share(road, cars[TARGET]) <= 0.0)
        changes = (np.flatnonzero(np.diff(hidden)) + 1).tolist()
        spans = zip(changes[::2], changes[1::2], strict=False)
        found.append([(first, after - 1) for first, after in spans if after - first >= OCCLUSION])
    return found


def recoveries(scores: Sequence[int], hidden: list[list[tuple[int, int]]]) -> list[bool]:
    """For each occlusion that began during a run, whether the run was still going 5 s after it."""
    return [
        score * PERIOD > last + AFTERMATH
        for score, spans in zip(scores, hidden, strict=True)
        for first, last in spans
        if score * PERIOD > first
    ]
