"""The learner's data: what the sensors reported and what was commanded. Ground truth never enters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drone_controllers.aerobatics.model import PriorKnowledge
from drone_sim.units import TICK


@dataclass(frozen=True)
class FlightSegment:
    """Unbroken flight, with the delays taken out: `commands[k]` acts between `states[k]` and the next."""

    states: np.ndarray  # (T + 1, 6), as measured
    commands: np.ndarray  # (T, 2), within the thrust limits
    start: int  # the episode's tick at `states[0]`


@dataclass(frozen=True)
class Demonstration:
    sortie: FlightSegment
    layout: dict[str, Any] | None  # the manoeuvre that the pilot meant to fly


def sorties(
    told: PriorKnowledge, odometry: np.ndarray, commands: np.ndarray, flying: np.ndarray
) -> list[FlightSegment]:
    """Cut a log at its crashes. Row k of each array is from the tick k."""
    late = told.conditions.command_delay
    delay = late + told.conditions.observation_delay
    commands = commands.clip(told.thrust_min, told.thrust_max)
    edges = np.flatnonzero(np.diff(np.r_[0, flying, 0])).reshape(-1, 2).tolist()
    return [
        FlightSegment(odometry[first + delay : end], commands[first : end - delay - 1], first + late)
        for first, end in edges
        if end - first > delay + 1
    ]


def seconds(flights: list[FlightSegment]) -> float:
    return sum(len(sortie.commands) for sortie in flights) * TICK
