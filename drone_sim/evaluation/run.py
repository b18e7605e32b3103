"""Flies one racer through whole episodes, with no ROS."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from drone_sim.controller import Controller
from drone_sim.errors import ControllerError, DroneSimError, InputError
from drone_sim.evaluation.results import Flight, RacerResult
from drone_sim.racers.faults import STARTING, Failure, is_its_own
from drone_sim.racers.isolation import Stage, run_flights
from drone_sim.racers.loading import flown_by_person, needs_other_nodes
from drone_sim.racers.runner import ControllerRunner
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Course, Racer, Settings
from drone_sim.simulation.episodes import Episodes, outcome
from drone_sim.support.capture import Capture, abridged

BATCH = 256  # episodes that a batched controller flies together; it bounds memory and changes no result
PROGRESS_EVERY = 6000  # ticks, summed over a batch, between two updates of progress


class _Progress(NamedTuple):
    """An update from a batch in flight. Only the last one has the episodes and the timing."""

    batch: int  # how many episodes it flies
    flown: float = 0.0  # episodes' worth of ticks since the last update
    episodes: Sequence[dict[str, Any]] = ()  # the result of each
    deciding: float = 0.0  # s in the controller
    decisions: int = 0  # commands that were timed, one for each drone and tick


def plan_episodes(settings: Settings, count: int | None) -> tuple[list[int], list[Course]]:
    """`count` seeds from `seed` upward, for each course if there are any.

    Unset, it is the option `episodes`, and failing that 100, or 1 a course.
    """
    first, courses, count = settings.options.seed, settings.courses, count or settings.options.episodes
    seeds = list(range(first, first + (count or (1 if courses else 100))))
    return seeds * max(1, len(courses)), [course for course in courses for _ in seeds]


def _batches(settings: Settings, count: int, courses: Sequence[Course], size: int) -> Iterator[slice]:
    """A batch has one briefing, so its courses must have the same rules, or be one course if it is told them."""
    told = courses and TASKS.load(settings.options.task).open_course
    first = 0
    for _, group in groupby(range(count), lambda k: id(courses[k]) if told else courses and courses[k].rules):
        last = first + len(list(group))
        yield from (slice(start, min(start + size, last)) for start in range(first, last, size))
        first = last


def _start(
    settings: Settings,
    racer: Racer,
    seeds: Sequence[int],
    courses: Sequence[Course],
    kind: type[Controller],
    stage: Stage,
) -> tuple[Episodes, ControllerRunner]:
    stage.tick = STARTING
    briefed = settings.model_copy(update={"courses": list(courses[:1])}) if courses else settings
    return Episodes(settings, seeds, courses), ControllerRunner(racer, briefed, len(seeds), kind)


def _results(episodes: Episodes, courses: Sequence[Course]) -> list[dict[str, Any]]:
    efforts = enumerate(episodes.effort.means())
    return [outcome(episodes.task, i, courses) | {"effort": e} | episodes.crashes.entry(i) for i, e in efforts]


def _load_kernels(settings: Settings, seeds: Sequence[int], courses: Sequence[Course]) -> None:
    """Once here, and not in each child process."""
    episodes = Episodes(settings, seeds[:1], courses[:1])
    episodes.observe()
    episodes.step(np.zeros((1, settings.drone.rotors)))
    episodes.task.metrics(0)


def check_evaluable(settings: Settings, *, live: bool = False) -> None:
    """Refuse racers that exist only in a live race. With `live`, the caller flies the external ones in one."""
    for racer in settings.racers:
        if not live if needs_other_nodes(racer) else not racer._found and flown_by_person(racer):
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
    size: int = BATCH,
) -> RacerResult:
    """Fly one episode for each seed, at most `size` at once.

    `kind` stands in for the class of a shipped racer, and must fly batches too.
    """

    def plan(loaded: type[Controller]) -> list[slice]:
        return list(_batches(settings, len(seeds), courses, size if vars(loaded).get("batched") else 1))

    def fly(loaded: type[Controller], share: slice, stage: Stage) -> Iterator[_Progress]:
        return _fly_batch(settings, racer, seeds[share], courses[share], kind or loaded, stage)

    _load_kernels(settings, seeds, courses)
    result, deciding, decisions, update = RacerResult(racer.name), 0.0, 0, _Progress(1)
    try:
        for update in run_flights(racer, settings.options, plan, fly):
            progress(update.flown)
            result.episodes += update.episodes
            deciding, decisions = deciding + update.deciding, decisions + update.decisions
    except ControllerError as error:
        if update.batch > 1 and error.fault.startswith("hang"):  # the timeout is for one drone, so it may be only slow
            return evaluate(settings, racer, seeds, courses, progress=progress, size=1)
        if update.batch == 1 and (flown := len(result.episodes)) < len(seeds):
            error.episode = {"seed": seeds[flown]} | ({"course": courses[flown].name} if courses else {})
        raise
    result.decision_seconds = deciding / decisions if decisions else None
    return result


class Attempt(NamedTuple):
    """What came of flying a controller that may fail."""

    result: RacerResult  # with no episodes if it did
    failure: Failure | None
    printed: str  # if that was captured

    @classmethod
    def joined(cls, parts: Sequence["Attempt"]) -> "Attempt":
        """As if their episodes had been flown in one go, which would have stopped at the first failure."""
        failed = next((number for number, part in enumerate(parts) if part.failure), None)
        printed = "".join(part.printed for part in parts[: None if failed is None else failed + 1])
        if failed is not None:
            return parts[failed]._replace(printed=abridged(printed))
        episodes = [episode for part in parts for episode in part.result.episodes]
        return cls(replace(parts[0].result, episodes=episodes), None, abridged(printed))


def attempt(
    settings: Settings,
    racer: Racer,
    seeds: Sequence[int],
    courses: Sequence[Course],
    *,
    capture: bool,
    progress: Callable[[float], None] = lambda episodes: None,
) -> Attempt:
    """`evaluate`, with the controller's failure returned and not raised. With `capture`, so is what it prints."""
    output = Capture()
    try:
        with output if capture else nullcontext():
            result = evaluate(settings, racer, seeds, courses, progress=progress)
    except DroneSimError as error:
        if not is_its_own(error, racer):
            raise
        return Attempt(RacerResult(racer.name), Failure.of(error), output.text)
    return Attempt(result, None, output.text)


def _fly_batch(
    settings: Settings,
    racer: Racer,
    seeds: Sequence[int],
    courses: Sequence[Course],
    kind: type[Controller],
    stage: Stage,
) -> Iterator[_Progress]:
    count, deciding = len(seeds), 0.0
    if count > 1:
        yield _Progress(count)
    episodes, runner = _start(settings, racer, seeds, courses, kind, stage)
    period, ticks = max(60, PROGRESS_EVERY // count), settings.ticks
    while not episodes.over:
        stage.tick = tick = episodes.tick
        observation, began = episodes.observe(), time.perf_counter()
        commands = runner.command(observation)
        if tick:  # the first call loads or compiles code
            deciding += time.perf_counter() - began
            if tick % period == 0:
                yield _Progress(count, count * period / ticks)
        episodes.step(commands)
    flown = max(episodes.tick - 1, 0)
    results = _results(episodes, courses)
    yield _Progress(count, count * (1 - flown // period * period / ticks), results, deciding, count * flown)


def trace(settings: Settings, racer: Racer, seed: int, course: Course | None = None, limit: float = np.inf) -> Flight:
    """Fly one episode, for `limit` ticks at the most, and keep every tick."""

    def fly(kind: type[Controller], courses: list[Course], stage: Stage) -> Iterator[Flight]:
        episodes, runner = _start(settings, racer, [seed], courses, kind, stage)
        states, scores, flying, aims = [], [], [], []
        thrusts: list[np.ndarray] = []
        while True:
            stage.tick = episodes.tick
            states.append(episodes.truth[0])
            scores.append(episodes.task.standings["score"][0])
            flying.append(episodes.flying[0])
            aims.append(episodes.aims[0])
            if episodes.over or episodes.tick >= limit:
                break
            commands = runner.command(episodes.observe())
            thrusts.append(commands[0, : settings.drone.rotors])
            episodes.step(commands)
        (result,) = _results(episodes, courses)
        yield Flight(np.array(states), np.array(thrusts), np.array(scores), np.array(flying), np.array(aims), result)

    (flight,) = run_flights(racer, settings.options, lambda kind: [[course] if course else []], fly)
    return flight
