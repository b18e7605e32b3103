"""A comparison: controllers on the same episodes, beside recorded flights, and perhaps across a sweep."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from drone_sim.comparison import Estimate
from drone_sim.errors import InputError
from drone_sim.evaluation import BATCH, check_evaluable, evaluate, plan_episodes, trace
from drone_sim.parallel import Workers
from drone_sim.results import Flight, RacerResult, results_document
from drone_sim.settings.resolve import resolve
from drone_sim.settings.schema import Conditions, Settings
from drone_sim.settings.section import validate
from drone_sim.units import TICK

MAX_SWEEP = 100
SHARES, CLUSTER_SIZE = 3, 4  # one racer's episodes are cut into this many parts for each worker, so progress shows


class Study:
    def __init__(
        self,
        arguments: Mapping[str, Any],
        episodes: int | None,
        bags: Sequence[Path] = (),
        sweep: str | None = None,
    ) -> None:
        self._recordings = [_open(bag) for bag in bags]
        self.settings = settings = self._resolve(arguments)
        check_evaluable(settings)
        self._seeds, self._courses = plan_episodes(settings, episodes)
        self.sweep = _parse_sweep(sweep, settings.conditions) if sweep else None
        self._swept: dict[float, list[RacerResult]] = {}
        self._recorded: dict[str, tuple[Any, str]] = {}
        self.size = len(self._seeds) * len(settings.racers) * len(self._variants())

    def _resolve(self, arguments: Mapping[str, Any]) -> Settings:
        """What the options leave open is taken from the first bag, so that the comparison is like for like."""
        if not self._recordings:
            return resolve(**arguments)
        first = self._recordings[0].settings
        same = first.options.model_dump(include={"task", "seed", "preview", "duration"})
        settings = resolve(**{**same, **arguments})
        if "config" not in arguments and settings.options.task == first.options.task:
            kept = {"drone": first.drone, "arena": first.arena, "rules": first.rules}
            names = {}
            for option, field in (("conditions", "conditions"), ("course", "courses")):
                if option not in arguments:
                    kept[field], names[option] = getattr(first, field), getattr(first.options, option)
            settings = settings.model_copy(update=kept | {"options": settings.options.model_copy(update=names)})
        for recording in self._recordings:
            ours, theirs = _terms(settings), _terms(recording.settings)
            for name in ours:
                if ours[name] != theirs[name]:
                    values = "" if isinstance(ours[name], dict) else f" ({theirs[name]}, not {ours[name]})"
                    raise InputError(
                        f"{recording.path}: flown with other {name} settings{values}, so it does not compare"
                    )
        return settings

    def _variants(self) -> list[Settings]:
        swept = self.sweep[1].values() if self.sweep else ()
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
            for number, value in enumerate(self.sweep[1], 1):
                self._swept[value] = results[number * len(racers) : (number + 1) * len(racers)]
            points = [
                {"value": value, "results": results_document(self.settings, each)["results"]}
                for value, each in self._swept.items()
            ]
            document["sweep"] = {"setting": self.sweep[0], "points": points}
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
        results = []
        for recording in self._recordings:
            for result in recording.results():
                name = stem = f"{result.controller} ({recording.path.name})"
                while name in self._recorded:
                    name = f"{stem} {len(self._recorded) + 1}" if name == stem else f"{name}'"
                self._recorded[name] = recording, result.controller
                results.append(RacerResult(name, [episode | {"recorded": True} for episode in result.episodes]))
        return results

    def sweep_rows(self) -> list[dict[str, str]]:
        assert self.sweep
        return [
            {self.sweep[0]: f"{value:g}"} | {f" {r.controller}": f"{Estimate.of_scores(r.episodes)}" for r in results}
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
        from drone_sim.view import plots, report

        sections = report.comparison_sections(document, self._flights(plots.PATH_SECONDS), self.settings)
        if self.sweep:
            colours = report.colours_of(next(iter(self._swept.values())))
            picture = plots.sweep_curves(self.sweep[0], self._swept, colours)
            caption = "The same episodes, with this one condition changed."
            sections.insert(1, report.Section(f"Score against {self.sweep[0]}", caption, self.sweep_rows(), picture))
        return report.write_report(directory, document, sections)


def _open(bag: Path) -> Any:
    from drone_sim.bags.recording import Recording

    return Recording(bag)


def _terms(settings: Settings) -> dict[str, Any]:
    """What must agree for two scores to compare."""
    options = settings.options.model_dump(include={"task", "preview", "duration"})
    return options | settings.model_dump(include={"drone", "arena", "conditions", "rules"})


def _parse_sweep(text: str, base: Conditions) -> tuple[str, dict[float, Conditions]]:
    name, _, listed = text.partition("=")
    name, values = (
        name.strip().lower().replace("-", "_"),
        [value for value in listed.split(",") if value.strip()],
    )
    if not 1 <= len(values) <= MAX_SWEEP:
        raise InputError(f"sweep: give a condition and 1 to {MAX_SWEEP} values, as in wind=0,1,2,4")
    swept = [validate(Conditions, base.model_dump() | {name: value.strip()}, "sweep") for value in values]
    return name, {getattr(conditions, name): conditions for conditions in swept}
