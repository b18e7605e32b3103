"""The real drone's side of training: its bags, and new flights. Only odometry and commands get through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from drone_controllers.aerobatics.apprentice import TASK, LearnedModelAndCost
from drone_controllers.aerobatics.model import INPUTS, PriorKnowledge
from drone_rl.apprentice.segments import Demonstration, FlightSegment, cut_segments
from drone_sim.bags.recording import Recording
from drone_sim.controller import Observation
from drone_sim.errors import InputError, unknown
from drone_sim.evaluation.run import Episodes
from drone_sim.messages import topics
from drone_sim.settings.schema import IMU_ERRORS, Course, Settings
from drone_sim.tasks.aerobatics.manoeuvre import idealise, manoeuvre_of
from drone_sim.vehicles.planar.state import LEFT, X


@dataclass(frozen=True)
class FlightLog:
    """One racer's flight in one bag."""

    path: Path
    pilot: str  # the racer's name
    settings: Settings
    flights: list[FlightSegment]  # cut at each crash and gap

    def demonstration(self) -> Demonstration:
        """The flight up to its first crash or gap."""
        if (task := self.settings.options.task) != TASK:
            raise InputError(f"{self.path}: a flight in the task {task} shows no manoeuvre; give it with --bag")
        layout = self.settings.courses[0].layout if self.settings.courses else None
        bounds, segment = idealise(layout, self.settings.arena).bounds, self.flights[0]
        conditions = self.settings.conditions
        end = segment.start + len(segment.states) + conditions.observation_delay + 1
        if np.count_nonzero((segment.start - conditions.command_delay <= bounds) & (bounds <= end)) < 2:
            raise InputError(f"{self.path}: the flight has a gap, crashes or ends before one whole repetition")
        return Demonstration(segment, layout)


def read_log(path: Path, racer: str | None) -> FlightLog:
    """Read a flight from the bag at `path`. `racer` says whose, and is ignored if the bag holds only one."""
    recording = Recording(path)
    sources = {each.name: each.source for each in recording.settings.racers}
    if len(sources) > 1 and racer is None:
        raise InputError(f"{path}: {', '.join(sources)} fly in this bag; choose one with --racer")
    if len(sources) > 1 and racer not in sources:
        raise InputError(f"{path}: {unknown('racer', str(racer), sources)}")
    name = str(racer) if len(sources) > 1 else next(iter(sources))
    series = recording.series[name]
    for topic in (topics.ODOM, topics.JOINTS, topics.STATUS):
        if series[topic].first is None:
            raise InputError(f"{path}: the topic /{name}/{topic} was not recorded")
    if len(recording.settings.seeds) > 1:  # each seed has an airframe of its own, and a log has one
        raise InputError(f"{path}: its race has several episodes; record each flight to learn from in a bag of its own")
    flight = recording.flight(name, topics.ODOM)
    # A gap cuts the flight as a crash does, so that nothing is learned from ticks that were not recorded.
    recorded = np.isfinite(flight.states[:, X]) & np.r_[True, np.isfinite(flight.thrusts[:, LEFT])]
    segments = cut_segments(
        PriorKnowledge.of(recording.settings), flight.states, flight.thrusts, flight.flying & recorded
    )
    if not segments:
        raise InputError(f"{path}: the recording ends as the flight begins")
    return FlightLog(path, name, _pinned(recording.settings), segments)


def _pinned(settings: Settings) -> Settings:
    """The same settings, with the airframe that was flown fixed for every seed."""
    conditions = settings.conditions
    airframe = settings.options.seed if conditions.airframe is None else conditions.airframe
    pinned = {"airframe": airframe if conditions.mass_error or conditions.gain_error else None}
    return settings.model_copy(update={"conditions": conditions.model_copy(update=pinned)})


def check_alike(logs: Sequence[FlightLog]) -> None:
    """Refuse logs of different drones or conditions, since a model belongs to one drone."""
    for log in logs[1:]:
        for section in ("drone", "conditions"):
            first, other = (getattr(each.settings, section).model_dump() for each in (logs[0], log))
            for key in first:
                if first[key] != other[key] and key not in IMU_ERRORS:
                    raise InputError(
                        f"{log.path}: flown with {section}.{key} {other[key]}, but {logs[0].path} with "
                        f"{first[key]}; all bags must be of one drone in the same conditions"
                    )


def fly_logged(
    settings: Settings, layout: dict[str, Any] | None, seed: int, act: Callable[[Observation], np.ndarray]
) -> list[FlightSegment]:
    """One episode of a manoeuvre, as its bag would give it. `act` returns (1, 2) thrusts or more columns."""
    options = settings.options.model_copy(update={"duration": manoeuvre_of(layout).seconds})
    courses = [Course(name="", layout=layout)]
    episodes = Episodes(settings.model_copy(update={"options": options}), [seed], courses)
    seen, commands = [episodes.observe()], []
    while not episodes.over:
        commands.append(np.r_[act(seen[-1])[0, :INPUTS], np.nan])
        episodes.step(commands[-1][None])
        seen.append(episodes.observe())
    odometry, flying = (np.concatenate([getattr(each, name) for each in seen]) for name in ("state", "flying"))
    flying[-1] = episodes.task.standings["wait"][0] == 0  # finishing is no crash
    return cut_segments(PriorKnowledge.of(settings), odometry, np.array(commands)[:, :INPUTS], flying)


def fly_apprentice(
    settings: Settings, model_and_cost: LearnedModelAndCost, layout: dict[str, Any] | None, seed: int
) -> list[FlightSegment]:
    """One episode of the manoeuvre `layout` on the real drone, flown by what has been learned so far."""
    regulator = model_and_cost.regulator(PriorKnowledge.of(settings), layout, 1)

    def act(observation: Observation) -> np.ndarray:
        thrusts = regulator.command(observation.tick, observation.state, observation.flying)
        regulator.reset(~observation.flying)
        return thrusts

    return fly_logged(settings, layout, seed, act)
