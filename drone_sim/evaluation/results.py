"""The results file that `race` and `eval` both write."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from drone_sim.settings.schema import Settings
from drone_sim.support.files import write_atomically

FORMAT = 1
PAGE = "index.html"  # the report, in its directory


@dataclass(frozen=True)
class Flight:
    """One episode of T ticks, tick by tick."""

    states: np.ndarray  # (T + 1, columns), true, as `ground_truth` gives them
    thrusts: np.ndarray  # (T, rotors) N, as commanded
    scores: np.ndarray  # (T + 1,); the score so far
    flying: np.ndarray  # (T + 1,); false while it waits to respawn
    aims: np.ndarray | None = None  # (T + 1,) rad, of its sensor; a bag has none
    result: dict[str, Any] = field(default_factory=dict)  # of the episode, as far as `trace` flew it


@dataclass
class RacerResult:
    """Each episode has `seed`, `score`, `crashes` and `effort`, and may have `course`, `faults`,
    `assisted` and the task's own metrics."""

    controller: str
    episodes: list[dict[str, Any]] = field(default_factory=list)
    decision_seconds: float | None = None  # mean wall time of one drone's `act`, where it was measured

    @property
    def mean(self) -> float:
        return self.average("score")

    def average(self, key: str) -> float:
        """Over the episodes that have the key; NaN if none has."""
        return fmean([episode[key] for episode in self.episodes if key in episode] or [math.nan])


def results_document(settings: Settings, results: list[RacerResult]) -> dict[str, Any]:
    """The content of a results file, ready for JSON."""
    return {
        "format": FORMAT,
        "task": settings.options.task,
        "settings": settings.model_dump(mode="json", exclude={"courses"}),
        "courses": {course.name: course.digest for course in settings.courses},
        "results": [
            {
                "controller": result.controller,
                "mean": result.mean,
                "decision_seconds": result.decision_seconds,
                "episodes": result.episodes,
            }
            for result in results
        ],
    }


def racer_results(document: dict[str, Any]) -> list[RacerResult]:
    """Courses of the same content all get the first one's name, so that their episodes pair and count as alike."""
    first: dict[str, str] = {}
    names = {name: first.setdefault(digest, name) for name, digest in document.get("courses", {}).items()}

    def renamed(episode: dict[str, Any]) -> dict[str, Any]:
        return episode | {"course": names[episode["course"]]} if episode.get("course") in names else episode

    return [
        RacerResult(r["controller"], list(map(renamed, r["episodes"])), r.get("decision_seconds"))
        for r in document["results"]
    ]


def write_results(path: Path, document: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps(document, indent=1) + "\n").encode())
