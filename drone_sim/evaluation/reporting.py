"""Assembles a comparison's report, and flies again what it draws."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from drone_sim.evaluation import retake
from drone_sim.evaluation.comparison import Comparison
from drone_sim.evaluation.replay_command import RaceCommands, bag_command
from drone_sim.evaluation.results import RacerResult, racer_results
from drone_sim.evaluation.retake import Episode, Retake, course_of
from drone_sim.evaluation.statistics import ranked
from drone_sim.evaluation.sweep import shown
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Racer, Settings
from drone_sim.simulation.crashes import CRASH_LOG
from drone_sim.support.parallel import Workers
from drone_sim.view import episode_plot, plots, report
from drone_sim.view.plots import Flown
from drone_sim.view.report import Case, ReportSection

MOST_CASES = 40  # controllers whose worst episode is drawn
MOST_PANELS = 6  # controllers in the plots that give each a panel
MOST_LINES = 10  # flights or curves that are laid over one another

Drawing = tuple[list[bytes], str]  # PNGs of an episode, and the `doubt` of its `Retake`


def write_report(
    comparison: Comparison, directory: Path, document: dict[str, Any], workers: Workers | None = None
) -> Path:
    """Write the page for the `document` that the comparison's `run` returned. Returns the page's path."""
    results = ranked(racer_results(document))
    sections = [report.ranking_section(document)]
    if results:
        sections += _sweep_sections(comparison, results)
        sections += report.score_sections(results)
        sections += _first_episode_sections(comparison, results)
    cases = _cases(comparison, results, workers or Workers())
    return report.write_report(directory, document, sections, cases, comparison.failures)


def _racer(settings: Settings, name: str) -> Racer:
    return next(racer for racer in settings.racers if racer.name == name)


def _leaders(results: Sequence[RacerResult], most: int) -> str:
    return f" Only the first {most} in the ranking are drawn." if len(results) > most else ""


def _first_flight(settings: Settings, result: RacerResult, label: str) -> dict[str, Flown]:
    """A result's first episode under its `label`, or nothing if the controller fails this time."""
    flight, _, doubt = retake.fly_again(settings, _racer(settings, result.controller), result.episodes[0])
    label += " (flew differently)" if doubt else ""
    return {label: Flown(flight, settings, course_of(settings, result.episodes[0]))} if flight else {}


def _task_plots(settings: Settings, flights: Mapping[str, Flown]) -> dict[str, bytes]:
    """The task's own pictures, by heading."""
    wanted = TASKS.load(settings.options.task).report_plots
    return {heading: pkgutil.resolve_name(function)(flights) for heading, function in wanted.items()}


def _first_episode_sections(comparison: Comparison, results: Sequence[RacerResult]) -> Iterator[ReportSection]:
    settings, flights = comparison.settings, dict[str, Flown]()
    drawn = results[: MOST_LINES if TASKS.load(settings.options.task).report_plots else MOST_PANELS]
    for result in drawn:
        if result.controller in comparison.recorded:
            recording, racer = comparison.recorded[result.controller]
            course, flight = course_of(recording.settings, {}), recording.flight(racer, seed=min(recording.counted))
            flights[result.controller] = Flown(flight, recording.settings, course)
        else:
            flights |= _first_flight(settings, result, result.controller)
    if not flights:
        return
    for heading, picture in _task_plots(settings, flights).items():
        yield ReportSection(heading, "In the first episode." + _leaders(results, MOST_LINES), pictures=[picture])
    panels = {label: flown.flight for label, flown in list(flights.items())[:MOST_PANELS]}
    colours = plots.colours_of(panels)
    yield ReportSection(
        "Flight paths",
        f"Up to {plots.PATH_SECONDS} s of the first episode, and the score by then. "
        "The ring is the start, a dot a point scored, a cross a crash." + _leaders(results, MOST_PANELS),
        pictures=[plots.flight_paths(panels, colours, settings)],
    )
    caption = f"Up to {plots.THRUST_SECONDS} s of the same flights."
    yield ReportSection("Thrust", caption, pictures=[plots.thrusts(panels, colours, settings)])


def _sweep_sections(comparison: Comparison, results: Sequence[RacerResult]) -> Iterator[ReportSection]:
    results = [result for result in results if result.controller not in comparison.recorded]
    if not comparison.sweep or not results:
        return
    setting = comparison.sweep.setting
    points = {value: {result.controller: result for result in point} for value, point in comparison.swept.items()}
    curves = {r.controller: {value: points[value][r.controller] for value in points} for r in results[:MOST_LINES]}
    yield ReportSection(
        f"Score against {setting}",
        "The same episodes, with this one setting changed." + _leaders(results, MOST_LINES),
        comparison.sweep_rows(),
        [plots.sweep_curves(setting, curves)],
    )
    values = list(points)
    values = [values[round(k)] for k in np.linspace(0, len(values) - 1, min(len(values), MOST_LINES))]
    pictures: list[bytes] = []
    for name, curve in list(curves.items())[:MOST_PANELS]:
        flights: dict[str, Flown] = {}
        for value in values:
            flights |= _first_flight(comparison.variants[value], curve[value], f"{name}, {setting}={shown(value)}")
        if flights:
            pictures += _task_plots(comparison.settings, flights).values() or [plots.overlaid_flights(flights)]
    some = f" These are {len(values)} of the {len(points)} values." if len(values) < len(points) else ""
    caption = "The first episode at each value, with a plot for each controller." + _leaders(results, MOST_PANELS)
    yield ReportSection(f"Flights across {setting}", caption + some, pictures=pictures)


def _cases(comparison: Comparison, results: Sequence[RacerResult], workers: Workers) -> list[Case]:
    """Each controller's worst episode, in the ranking's order. The worst `MOST_CASES` of these are drawn."""
    settings, recorded = comparison.settings, comparison.recorded
    racers = {racer.name: racer for racer in settings.racers}
    worst = {result.controller: retake.worst_episode(result.episodes) for result in results}
    drawn = sorted(worst, key=lambda name: retake.badness(worst[name]))[:MOST_CASES]
    flown = [name for name in drawn if name not in recorded]
    calls = (partial(_draw_flown, settings, racers[name], worst[name]) for name in flown)
    drawings = dict(zip(flown, workers.run(calls), strict=True))
    cases, commands = [], RaceCommands(settings)
    for name, episode in worst.items():
        if name in recorded:
            recording, racer = recorded[name]
            command = bag_command(recording.path, racer if len(recording.racers) > 1 else None)
            if name in drawn:
                drawings[name] = _draw_recorded(recording, racer, episode)
        else:
            command = commands.command(racers[name], episode["seed"], course_of(settings, episode))
        cases.append(Case(name, episode, command, *drawings.get(name, ([], ""))))
    return cases


def _draw_flown(settings: Settings, racer: Racer, episode: Episode) -> Drawing:
    again = retake.fly_again(settings, racer, episode)
    if not again.flight:
        return [], again.doubt
    ticks = episode_plot.scene_ticks(again.flight, again.crashes)
    scenes = retake.judged_scenes(again.flight, settings, episode, ticks, episode_plot.SCENE_COLOUR)
    return _draw(racer.name, again, settings, episode, scenes)


def _draw_recorded(recording: Any, racer: str, episode: Episode) -> Drawing:
    if (seed := episode["seed"]) not in recording.counted:
        return [], "The bag has the result of this episode, but not its flight."
    flight, crashes = recording.flight(racer, seed=seed), episode.get(CRASH_LOG, [])
    scenes = retake.recorded_scenes(recording, racer, seed, episode_plot.scene_ticks(flight, crashes))
    return _draw(racer, Retake(flight, crashes), recording.settings, episode, scenes)


def _draw(name: str, again: Retake, settings: Settings, episode: Episode, scenes: retake.Scenes) -> Drawing:
    assert again.flight
    picture = episode_plot.plot_episode(again.flight, settings, again.crashes, scenes, graded=not again.doubt)
    own = _task_plots(settings, {name: Flown(again.flight, settings, course_of(settings, episode))})
    return [picture, *own.values()], again.doubt
