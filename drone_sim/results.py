"""The results file that `race` and `eval` both write."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from drone_sim.files import write_atomically
from drone_sim.settings.schema import Settings

FORMAT = 1


@dataclass
class RacerResult:
    """Each episode has `seed`, `score`, `crashes` and `effort`, and may have `course`, `faults`,
    `assisted` and the task's own metrics."""

    controller: str
    episodes: list[dict[str, Any]] = field(default_factory=list)
    decision_seconds: float | None = None  # mean wall time of one drone's `act`, where it was measured

    @property
    def mean(self) -> float:
        return fmean(episode["score"] for episode in self.episodes)


def results_document(settings: Settings, results: list[RacerResult]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "task": settings.options.task,
        "settings": settings.model_dump(mode="json", exclude={"courses"}),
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


def write_results(path: Path, document: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps(document, indent=1) + "\n").encode())
