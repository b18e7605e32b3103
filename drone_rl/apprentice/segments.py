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
    segment: FlightSegment
    layout: dict[str, Any] | None  # the manoeuvre that the pilot meant to fly


def cut_segments(
    prior: PriorKnowledge, odometry: np.ndarray, commands: np.ndarray, flying: np.ndarray
) -> list[FlightSegment]:
    """Cut a log into the stretches in which the drone is `flying`, and take out the delays.

    Row k of the (T + 1, 6) `odometry`, the (T, 2) `commands` and the (T + 1,) mask `flying` is from tick k.
    """
    late = prior.conditions.command_delay
    delay = late + prior.conditions.observation_delay
    commands = commands.clip(prior.thrust_min, prior.thrust_max)
    edges = np.flatnonzero(np.diff(np.r_[0, flying, 0])).reshape(-1, 2).tolist()
    return [
        FlightSegment(odometry[first + delay : end], commands[first : end - delay - 1], first + late)
        for first, end in edges
        if end - first > delay + 1
    ]


def seconds(segments: list[FlightSegment]) -> float:
    """The segments' total duration."""
    return sum(len(segment.commands) for segment in segments) * TICK
