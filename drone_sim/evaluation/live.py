"""Flies a comparison's external racers: one live race in lock-step, over all the seeds, in a process of its own."""

from collections.abc import Callable
from multiprocessing.connection import Connection

from drone_sim.errors import DroneSimError, InputError
from drone_sim.evaluation.run import Attempt
from drone_sim.racers.loading import needs_other_nodes
from drone_sim.settings.schema import Settings
from drone_sim.support.child import Child, ChildLostError

UNWATCHED = {"speed": 0.0, "sync": True, "view": False, "record": None, "json_file": None}


def live_race(settings: Settings, episodes: int, *, swept: bool) -> Settings | None:
    """The settings of the race for the external racers, if there are any. Raises if it cannot run."""
    racers = [racer for racer in settings.racers if needs_other_nodes(racer)]
    if not racers:
        return None
    for racer in racers:
        if not racer.external and not racer.parameters["lock_step"]:
            raise InputError(
                f"{racer.name} flies what your planner sends, so eval must wait for that on every tick: "
                f"give it a config with `{racer.name}: {{lock_step: true}}`, and run the planner beside eval"
            )
    if swept or len(settings.courses) > 1:
        option, each = ("sweep", "value") if swept else ("course", "course")
        raise InputError(
            f"{option}: {racers[0].source} flies in one live race, which has one course and one set of settings; "
            f"run eval once for each {each}"
        )
    from drone_sim.ros.graph import check_race
    from drone_sim.ros.version import require_ros

    require_ros()
    changes = UNWATCHED | {"episodes": episodes, "controller": [racer.source for racer in racers]}
    race = settings.model_copy(update={"options": settings.options.model_copy(update=changes), "racers": racers})
    check_race(race, starts_nodes=False)
    return race


def fly_live(race: Settings, progress: Callable[[float], None]) -> list[Attempt]:
    """An attempt for each racer. ROS stays out of this process, which forks and keeps its own signals."""
    with Child.spawn(_serve) as child:
        child.send(race.model_dump(mode="json"))
        try:
            while not isinstance(news := child.receive(lambda: (None, 0.0)), list):
                progress(news)
        except ChildLostError as lost:
            raise DroneSimError(f"the live race has ended early: {lost}") from None
    return news


def _serve(connection: Connection) -> None:
    from drone_sim.ros.trial import run_trial

    run_trial(Settings.model_validate(connection.recv()), connection.send)
