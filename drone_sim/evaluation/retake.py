"""A graded episode, tick by tick: flown a second time, or read from its bag."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from drone_sim.errors import DroneSimError
from drone_sim.evaluation.results import Flight
from drone_sim.evaluation.run import trace
from drone_sim.messages import topics
from drone_sim.racers.faults import Failure, describe_failure
from drone_sim.racers.loading import needs_other_nodes
from drone_sim.registry import TASKS
from drone_sim.scene import Colour, Shape
from drone_sim.settings.schema import Course, Racer, Settings
from drone_sim.simulation.crashes import CRASH_LOG
from drone_sim.support.capture import Capture
from drone_sim.units import ticks

if TYPE_CHECKING:
    from drone_sim.bags.recording import Recording

MOST_SECONDS = 600  # of an episode that are flown again, which bounds the memory

Episode = dict[str, Any]  # as the results have it
Scenes = dict[int, Sequence[Shape]]  # by tick


class Retake(NamedTuple):
    flight: Flight | None  # None if the controller failed this time
    crashes: Sequence[dict[str, Any]] = ()  # the crash log of `flight`
    doubt: str = ""  # how this differs from the flight that was graded, if it does


def worst_episode(episodes: Sequence[Episode]) -> Episode:
    """The one with the most crashes, and of those the first with the lowest score."""
    return min(episodes, key=badness)


def badness(episode: Episode) -> tuple[int, int]:
    """A key that sorts the worst first."""
    return -episode["crashes"], episode["score"]


def course_of(settings: Settings, episode: Episode) -> Course | None:
    named = (course for course in settings.courses if course.name == episode.get("course"))
    return next(named, settings.courses[0] if settings.courses else None)


def fly_again(settings: Settings, racer: Racer, episode: Episode) -> Retake:
    if needs_other_nodes(racer):
        return Retake(
            None, doubt="It flew live, so it is not drawn. To see this episode, race it with your nodes running."
        )
    try:
        with Capture():  # it has printed it all once already
            flight = trace(settings, racer, episode["seed"], course_of(settings, episode), ticks(MOST_SECONDS))
    except DroneSimError as error:
        return Retake(None, doubt=f"Flown a second time, it failed: {describe_failure(Failure.of(error).entry())}")
    again = flight.result
    crashes = again.get(CRASH_LOG, [])
    if len(flight.states) > ticks(MOST_SECONDS) < settings.ticks:
        same = crashes == [crash for crash in episode.get(CRASH_LOG, []) if ticks(crash["time"]) < len(flight.states)]
    else:
        same = (again["score"], crashes) == (episode["score"], episode.get(CRASH_LOG, []))
        same = same and math.isclose(again["effort"], episode["effort"], rel_tol=1e-9)
    doubt = (
        f"Flown a second time, it flew differently (score {again['score']}, crashes {again['crashes']}). "
        "The plots show that second flight, and a replay will differ too. Does it draw unseeded random numbers?"
    )
    return Retake(flight, crashes, "" if same else doubt)


def judged_scenes(flight: Flight, settings: Settings, episode: Episode, at: Collection[int], colour: Colour) -> Scenes:
    """The task's scene `at` some ticks of a flight from `trace`."""
    assert flight.aims is not None
    course, scenes = course_of(settings, episode), Scenes()
    task = TASKS.load(settings.options.task)(settings, [episode["seed"]], [course] if course else [])
    for tick in range(max(at) + 1):
        task.judge(tick, flight.states[tick : tick + 1].copy(), flight.aims[tick : tick + 1].copy())
        if tick in at:
            scenes[tick] = task.scene(0, colour)
    return scenes


def recorded_scenes(recording: "Recording", racer: str, seed: int, at: Collection[int]) -> Scenes:
    """The scene `at` some ticks of a bag's episode. It is empty where the bag has none."""
    series, start = recording.series[racer][topics.SCENE], recording.episode(seed).start
    return {tick: series.at(start + tick) or () for tick in at}
