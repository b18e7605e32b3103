"""A comparison: controllers on the same episodes, beside recorded flights, and perhaps across a sweep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from drone_sim.errors import InputError
from drone_sim.evaluation.results import Flight, RacerResult, racer_results, results_document
from drone_sim.evaluation.run import BATCH, check_evaluable, evaluate, plan_episodes, trace
from drone_sim.evaluation.statistics import Estimate
from drone_sim.evaluation.terms import check_comparable, course_names
from drone_sim.settings.flyable import check_flyable, check_world
from drone_sim.settings.resolve import resolve, resolve_over
from drone_sim.settings.schema import Conditions, Settings
from drone_sim.settings.section import validate
from drone_sim.support.parallel import Workers
from drone_sim.units import TICK

MAX_SWEEP = 100
SHARES = 3  # one racer's episodes are cut into this many parts for each worker, so that progress shows
CLUSTER_SIZE = 4  # the workers that a cluster is taken to have


class Sweep(NamedTuple):
    setting: str  # the condition that is varied, such as "wind"
    conditions: dict[float, Conditions]  # for each of its values


class Comparison:
    def __init__(
        self,
        arguments: Mapping[str, Any],
        episodes: int | None,
        bags: Sequence[Path] = (),
        sweep: str | None = None,
    ) -> None:
        """`arguments` are a race's options, `episodes` is as in `plan_episodes`, and `sweep` reads `wind=0,1,2`."""
        self._recordings = [_open(bag) for bag in bags]
        self.settings = settings = self._resolve(arguments)
        check_evaluable(settings)
        self._seeds, self._courses = plan_episodes(settings, episodes)
        self.sweep = _parse_sweep(sweep, settings.conditions) if sweep else None
        for variant in self._variants():
            if variant.conditions != settings.conditions:
                check_world(variant, "sweep")
        self._swept: dict[float, list[RacerResult]] = {}
        self._recorded: dict[str, tuple[Any, str]] = {}
        self.size = len(self._seeds) * len(settings.racers) * len(self._variants())

    def _resolve(self, arguments: Mapping[str, Any]) -> Settings:
        """What the options leave open is taken from the first bag, so that the comparison is like for like."""
        if not self._recordings:
            return resolve(**arguments)
        settings = resolve_over(self._recordings[0].settings, arguments)
        for recording in self._recordings:
            check_comparable(recording.settings, settings, recording.path)
        recorded = {digest for recording in self._recordings for digest in course_names(recording.settings)}
        if others := [course for course in settings.courses if course.digest not in recorded]:
            check_flyable(settings.model_copy(update={"courses": others}))
        return settings

    def _variants(self) -> list[Settings]:
        swept = self.sweep.conditions.values() if self.sweep else ()
        return [self.settings, *(self.settings.model_copy(update={"conditions": each}) for each in swept)]

    def run(self, workers: Workers, progress: Callable[[float], None] = lambda episodes: None) -> dict[str, Any]:
        """Fly everything, and return the results document."""
        racers = self.settings.racers
        runs = [(variant, racer) for variant in self._variants() for racer in racers]
        if workers.serial:
            results = [evaluate(*run, self._seeds, self._courses, progress=progress) for run in runs]
        else:
            results = self._run_in_parallel(runs, workers, progress)
        document = results_document(self.settings, results[: len(racers)] + self._recorded_results())
        if self.sweep:
            points = []
            for number, value in enumerate(self.sweep.conditions, 1):
                point = results_document(self.settings, results[number * len(racers) : (number + 1) * len(racers)])
                self._swept[value] = racer_results(point)
                points.append({"value": value, "results": point["results"]})
            document["sweep"] = {"setting": self.sweep.setting, "points": points}
        return document

    def _run_in_parallel(
        self, runs: list[Any], workers: Workers, progress: Callable[[float], None]
    ) -> list[RacerResult]:
        size = min(BATCH, -(-len(self._seeds) // (SHARES * (CLUSTER_SIZE if workers.cluster else workers.jobs))))
        shares = [slice(first, first + size) for first in range(0, len(self._seeds), size)]
        calls = (
            partial(evaluate, settings, racer, self._seeds[share], self._courses[share])
            for settings, racer in runs
            for share in shares
        )
        parts = []
        for part in workers.run(calls):
            parts.append(part)
            progress(len(part.episodes))
        groups = (parts[first : first + len(shares)] for first in range(0, len(parts), len(shares)))
        return [replace(group[0], episodes=[e for part in group for e in part.episodes]) for group in groups]

    def _recorded_results(self) -> list[RacerResult]:
        results, names = [], course_names(self.settings) if self._recordings else {}
        for recording in self._recordings:
            # A course goes by the name that it has in this comparison, whatever it was called in the bag.
            course = names[next(iter(course_names(recording.settings)))]
            added = {"recorded": True} | ({"course": course} if course else {})
            for result in recording.results():
                name = stem = f"{result.controller} ({recording.path.name})"
                while name in self._recorded:
                    name = f"{stem} {len(self._recorded) + 1}" if name == stem else f"{name}'"
                self._recorded[name] = recording, result.controller
                episodes = [{k: v for k, v in each.items() if k != "course"} | added for each in result.episodes]
                results.append(RacerResult(name, episodes))
        return results

    def sweep_rows(self) -> list[dict[str, str]]:
        """After `run`: a table's row for each swept value, with each controller's score."""
        assert self.sweep
        return [
            {self.sweep.setting: f"{value:g}"}
            | {f" {r.controller}": f"{Estimate.of_scores(r.episodes)}" for r in results}
            for value, results in self._swept.items()
        ]

    def _flights(self, seconds: float) -> dict[str, Flight]:
        """The start of each racer's first episode."""
        course = self._courses[0] if self._courses else None
        flown = {
            r.name: trace(self.settings, r, self._seeds[0], course, round(seconds / TICK)) for r in self.settings.racers
        }
        return flown | {name: recording.flight(racer) for name, (recording, racer) in self._recorded.items()}

    def write_report(self, directory: Path, document: dict[str, Any]) -> Path:
        """Write the HTML report of the `document` that `run` returned. Returns the page's path."""
        from drone_sim.view import plots, report

        sections = report.comparison_sections(document, self._flights(plots.PATH_SECONDS), self.settings)
        if self.sweep:
            colours = report.colours_of(next(iter(self._swept.values())))
            picture = plots.sweep_curves(self.sweep.setting, self._swept, colours)
            caption = "The same episodes, with this one condition changed."
            sections.insert(
                1, report.ReportSection(f"Score against {self.sweep.setting}", caption, self.sweep_rows(), picture)
            )
        return report.write_report(directory, document, sections)


def _open(bag: Path) -> Any:
    from drone_sim.bags.recording import Recording

    return Recording(bag)


def _parse_sweep(text: str, base: Conditions) -> Sweep:
    name, _, listed = text.partition("=")
    name, values = (
        name.strip().lower().replace("-", "_"),
        [value for value in listed.split(",") if value.strip()],
    )
    if not 1 <= len(values) <= MAX_SWEEP:
        raise InputError(f"sweep: give a condition and 1 to {MAX_SWEEP} values, as in wind=0,1,2,4")
    swept = [validate(Conditions, base.model_dump() | {name: value.strip()}, "sweep") for value in values]
    return Sweep(name, {getattr(conditions, name): conditions for conditions in swept})
