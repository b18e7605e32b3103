"""Whole episodes in-process and batched, with the numbers that a race over ROS would give."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from drone_sim.controller import Controller, Observation
from drone_sim.effort import EffortMeter
from drone_sim.errors import InputError
from drone_sim.odometry import as_received
from drone_sim.pilot import Pilot
from drone_sim.racers import flown_by_person
from drone_sim.registry import TASKS
from drone_sim.results import Flight, RacerResult
from drone_sim.settings.schema import Course, Racer, Settings
from drone_sim.task import Task
from drone_sim.world import LIE_STILL, World

BATCH = 256  # episodes flown together; it bounds memory and changes no result


class Episodes:
    """A world and its task, in the order in which the simulator and the referee take turns."""

    def __init__(self, settings: Settings, seeds: Sequence[int], courses: Sequence[Course] = ()) -> None:
        task: type[Task] = TASKS.load(settings.options.task)
        self.task = task(settings, seeds, courses)
        self.world = World(settings, seeds, task.spawn(settings))
        self.aims = task.start_aims(seeds)
        self.effort = EffortMeter(settings.drone, len(seeds))
        self.tick = 0
        self._calm = settings.conditions.calm
        self._waits, self._finished = self.task.standings["wait"], self.task.standings["finished"]
        self._judge()

    @property
    def over(self) -> bool:
        return self.tick >= self.task.settings.ticks or bool(self._finished.all())

    def observe(self) -> Observation:
        measured = self.truth.copy() if self._calm else as_received(self.world.measure())
        aim = {"aim": self.aims.copy()} if self.task.aimed else {}
        return Observation(self.tick, measured, self.flying.copy(), self.task.sense() | aim)

    def step(self, commands: np.ndarray) -> None:
        """One tick under (N, 3) commands."""
        self.effort.add(commands, self.flying)
        self.world.step(commands, self._waits + LIE_STILL * self._finished)
        if self.task.aimed:
            self.aims = np.where(self.flying & ~np.isnan(commands[:, 2]), commands[:, 2], self.aims)
        self.tick += 1
        self._judge()

    def _judge(self) -> None:
        self.truth = as_received(self.world.states)
        self.task.judge(self.tick, self.truth, self.aims)
        self.flying = (self._waits | self._finished) == 0


def plan_episodes(settings: Settings, count: int | None) -> tuple[list[int], list[Course]]:
    """`count` seeds from `seed` upward, for each course if there are any. Unset, it is 100, or 1 a course."""
    first, courses = settings.options.seed, settings.courses
    seeds = list(range(first, first + (count or (1 if courses else 100))))
    return seeds * max(1, len(courses)), [course for course in courses for _ in seeds]


def _batches(settings: Settings, seeds: Sequence[int], courses: Sequence[Course]) -> Iterator[slice]:
    """A controller that is told its course can fly only one at a time."""
    told = courses and TASKS.load(settings.options.task).open_course
    first = 0
    for _, group in groupby(range(len(seeds)), lambda k: id(courses[k]) if told else 0):
        last = first + len(list(group))
        yield from (slice(start, min(start + BATCH, last)) for start in range(first, last, BATCH))
        first = last


def _start(
    settings: Settings,
    racer: Racer,
    seeds: Sequence[int],
    courses: Sequence[Course],
    kind: type[Controller] | None,
) -> tuple[Episodes, Pilot]:
    briefed = settings.model_copy(update={"courses": list(courses[:1])}) if courses else settings
    return Episodes(settings, seeds, courses), Pilot(racer, briefed, len(seeds), kind)


def check_evaluable(settings: Settings) -> None:
    """Refuse racers that exist only in a live race."""
    for racer in settings.racers:
        if racer.external or flown_by_person(racer, settings.options.task):
            raise InputError(
                f"{racer.source} flies only in a live race: record one with `drone-sim race --record DIR`, "
                "then compare it with `drone-sim eval --bag DIR`"
            )


def evaluate(
    settings: Settings,
    racer: Racer,
    seeds: Sequence[int],
    courses: Sequence[Course] = (),
    *,
    kind: type[Controller] | None = None,
    progress: Callable[[float], None] = lambda episodes: None,
) -> RacerResult:
    """Fly one episode for each seed. `kind` stands in for the class that the racer's source names."""
    result, deciding, decisions = RacerResult(racer.name), 0.0, 0
    for share in _batches(settings, seeds, courses):
        batch, layouts = seeds[share], courses[share]
        episodes, pilot = _start(settings, racer, batch, layouts, kind)
        while not episodes.over:
            observation, began = episodes.observe(), time.perf_counter()
            commands = pilot.command(observation)
            if episodes.tick > 0:  # the first call loads or compiles code
                deciding, decisions = deciding + time.perf_counter() - began, decisions + len(batch)
            episodes.step(commands)
            if episodes.tick % 60 == 0:
                progress(len(batch) * 60 / settings.ticks)
        for i, effort in enumerate(episodes.effort.means()):
            result.episodes.append(outcome(episodes.task, i, layouts) | {"effort": effort})
    result.decision_seconds = deciding / decisions if decisions else None
    return result


def outcome(task: Task, episode: int, courses: Sequence[Course]) -> dict[str, Any]:
    """The referee's part of one episode's result."""
    counts = {name: int(task.standings[name][episode]) for name in ("seed", "score", "crashes")}
    return counts | ({"course": courses[episode].name} if courses else {}) | task.metrics(episode)


def trace(settings: Settings, racer: Racer, seed: int, course: Course | None = None, limit: float = np.inf) -> Flight:
    """Fly one episode, for `limit` ticks at the most, and keep every tick."""
    episodes, pilot = _start(settings, racer, [seed], [course] if course else [], None)
    states, scores, flying = [], [], []
    thrusts: list[np.ndarray] = []
    while True:
        states.append(episodes.truth[0])
        scores.append(episodes.task.standings["score"][0])
        flying.append(episodes.flying[0])
        if episodes.over or episodes.tick >= limit:
            return Flight(np.array(states), np.array(thrusts), np.array(scores), np.array(flying))
        commands = pilot.command(episodes.observe())
        thrusts.append(commands[0, :2])
        episodes.step(commands)
