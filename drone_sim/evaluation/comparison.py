"""A comparison: controllers on the same episodes, beside recorded flights, and perhaps across a sweep."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from drone_sim.errors import InputError
from drone_sim.evaluation.live import fly_live, live_race
from drone_sim.evaluation.results import RacerResult, racer_results, results_document
from drone_sim.evaluation.run import BATCH, Attempt, attempt, check_evaluable, plan_episodes
from drone_sim.evaluation.statistics import COMMON_KEYS, Estimate
from drone_sim.evaluation.sweep import Sweep, shown
from drone_sim.evaluation.terms import check_comparable, course_names
from drone_sim.racers.faults import Failure
from drone_sim.racers.loading import needs_other_nodes
from drone_sim.settings.flyable import check_flyable, check_world
from drone_sim.settings.resolve import resolve_over
from drone_sim.settings.schema import Racer, Settings
from drone_sim.support.parallel import Workers

SHARES = 3  # the work is cut into at least this many parts for each worker, so that all stay busy and progress shows
CLUSTER_SIZE = 4  # the workers that a cluster is taken to have
SWEEP_COLUMNS = 8  # the most controllers that stand side by side in a sweep's table


class Comparison:
    """A controller that fails has no result. It is in `failures`, and the others are flown all the same."""

    def __init__(
        self,
        arguments: Mapping[str, Any],
        episodes: int | None,
        bags: Sequence[Path] = (),
        sweep: str | None = None,
        *,
        capture: bool = False,
    ) -> None:
        """`arguments` are a race's options, `episodes` is as in `plan_episodes`, and `sweep` reads `wind=0,1,2`.

        With `capture`, what controllers print goes into `printed`.
        """
        self._recordings, self._capture = [_open(bag) for bag in bags], capture
        self.failures: dict[str, Failure] = {}  # by racer
        self.printed: dict[str, str] = {}  # by racer
        self.recorded: dict[str, tuple[Any, str]] = {}  # the recording and the racer of each result from a bag
        self.swept: dict[Any, list[RacerResult]] = {}  # by value
        self.settings = settings = self._resolve(arguments, {})
        self._check_against_bags()
        check_evaluable(settings, live=True)
        if self._recordings:
            episodes = episodes or settings.options.episodes or self._recordings[0].settings.options.episodes
        self.seeds, self.courses = plan_episodes(settings, episodes)
        self.sweep = Sweep.parse(sweep) if sweep else None
        self._live = live_race(settings, len(self.seeds), swept=bool(sweep))  # for the external racers, if any
        self.variants = self._vary(arguments, self.sweep) if self.sweep else {}  # the settings for each swept value
        self._runs = {
            _run_key(variant, racer): (variant, racer)
            for variant in (settings, *self.variants.values())
            for racer in variant.racers
            if racer.name not in self.failures and not needs_other_nodes(racer)
        }
        self.size = len(self.seeds) * (len(self._runs) + sum(map(needs_other_nodes, settings.racers)))
        self._episodes = episodes

    def _resolve(self, arguments: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
        """What the options leave open is taken from the first bag, so that the comparison is like for like."""
        recorded = self._recordings[0].settings if self._recordings else None
        return resolve_over(recorded, arguments, changes, self.failures, self.printed if self._capture else None)

    def _check_against_bags(self) -> None:
        settings = self.settings
        for recording in self._recordings:
            check_comparable(recording.settings, settings, recording.path)
        recorded = {digest for recording in self._recordings for digest in course_names(recording.settings)}
        if (others := [course for course in settings.courses if course.digest not in recorded]) or not recorded:
            check_flyable(settings.model_copy(update={"courses": others}))

    def _vary(self, arguments: Mapping[str, Any], sweep: Sweep) -> dict[Any, Settings]:
        variants = {}
        for value in sweep.values:
            try:
                variants[value] = variant = self._resolve(arguments, sweep.changes(value))
                if (variant.rules, variant.courses) != (self.settings.rules, self.settings.courses):
                    check_flyable(variant)
            except InputError as error:
                raise InputError(f"sweep: at {sweep.setting}={shown(value)}: {error}") from None
            if (variant.drone, variant.conditions) != (self.settings.drone, self.settings.conditions):
                check_world(variant, "sweep")
        flown = {tuple(_run_key(variant, racer) for racer in variant.racers) for variant in variants.values()}
        if len(variants) > 1 == len(flown) and not self.failures:
            raise InputError(f"sweep: {sweep.setting} changes nothing for this task, course and these controllers")
        return variants

    def run(self, workers: Workers, progress: Callable[[float], None] = lambda episodes: None) -> dict[str, Any]:
        """Fly everything, and return the results document."""
        results = {}
        if self._live:  # first, since someone's nodes are waiting
            for racer, flown in zip(self._live.racers, fly_live(self._live, progress), strict=True):
                results[_run_key(self.settings, racer)] = flown.result
                if flown.failure:
                    self.failures[racer.name] = flown.failure
        for (key, (_, racer)), flown in zip(self._runs.items(), self._attempts(workers, progress), strict=True):
            results[key] = flown.result
            if flown.failure:
                self.failures.setdefault(racer.name, flown.failure)
            if flown.printed:
                self.printed.setdefault(racer.name, flown.printed)

        def graded(variant: Settings) -> list[RacerResult]:
            return [results[_run_key(variant, racer)] for racer in variant.racers if racer.name not in self.failures]

        document = results_document(self.settings, graded(self.settings) + self._recorded_results())
        if self.failures:
            names = [racer.name for racer in self.settings.racers if racer.name in self.failures]
            document["failures"] = [{"controller": name} | self.failures[name].entry() for name in names]
        if self.sweep:
            points = {value: results_document(variant, graded(variant)) for value, variant in self.variants.items()}
            self.swept = {value: racer_results(point) for value, point in points.items()}
            listed = [{"value": value, "results": point["results"]} for value, point in points.items()]
            document["sweep"] = {"setting": self.sweep.setting, "points": listed}
        return document

    def _attempts(self, workers: Workers, progress: Callable[[float], None]) -> Iterator[Attempt]:
        """One for each run, in order."""
        runs = [(variant, racer, *plan_episodes(variant, self._episodes)) for variant, racer in self._runs.values()]
        if workers.serial:
            yield from (attempt(*run, capture=self._capture, progress=progress) for run in runs)
            return
        wanted = SHARES * (CLUSTER_SIZE if workers.cluster else workers.jobs)
        size = min(BATCH, -(-len(self.seeds) // -(-wanted // max(len(runs), 1))))
        shares = [slice(first, first + size) for first in range(0, len(self.seeds), size)]
        parts = workers.run(
            partial(attempt, variant, racer, seeds[share], courses[share], capture=self._capture)
            for variant, racer, seeds, courses in runs
            for share in shares
        )
        for _ in runs:
            own = []
            for share, part in zip(shares, islice(parts, len(shares)), strict=True):
                own.append(part)
                progress(len(self.seeds[share]))
            yield Attempt.joined(own)
        next(parts, None)  # which lets the workers go

    def _recorded_results(self) -> list[RacerResult]:
        results, names = [], course_names(self.settings) if self._recordings else {}
        for recording in self._recordings:
            # A course goes by the name that it has in this comparison, whatever it was called in the bag.
            course = names[next(iter(course_names(recording.settings)))]
            added = {"recorded": True} | ({"course": course} if course else {})
            for result in recording.results():
                name = stem = f"{result.controller} ({recording.path.name})"
                while name in self.recorded:
                    name = f"{stem} {len(self.recorded) + 1}" if name == stem else f"{name}'"
                self.recorded[name] = recording, result.controller
                episodes = [{k: v for k, v in each.items() if k != "course"} | added for each in result.episodes]
                results.append(RacerResult(name, episodes))
        return results

    def sweep_rows(self) -> list[dict[str, str]]:
        """After `run`: a table's row for each swept value, with each controller's score.

        If the task has metrics, or the controllers are many, there is a row for each controller and value.
        """
        assert self.sweep
        setting, points = self.sweep.setting, self.swept
        episodes = (episode for results in points.values() for result in results for episode in result.episodes)
        metrics = dict.fromkeys(key for episode in episodes for key in episode if key not in COMMON_KEYS)
        if not metrics and all(len(results) <= SWEEP_COLUMNS for results in points.values()):
            return [
                {setting: shown(value)} | {f" {r.controller}": f"{Estimate.of_scores(r.episodes)}" for r in results}
                for value, results in points.items()
            ]
        return [
            {"controller": r.controller, setting: shown(value), "score": f"{Estimate.of_scores(r.episodes)}"}
            | {name: f"{r.average(name):.3g}".replace("nan", "") for name in ("crashes", *metrics)}
            for curve in zip(*points.values(), strict=True)
            for value, r in zip(points, curve, strict=True)
        ]


def _run_key(settings: Settings, racer: Racer) -> tuple[Any, ...]:
    """Equal for two runs that would fly alike, such as those of `sac` across a sweep of the PID's gain."""
    world = settings.drone, settings.arena, settings.conditions, repr(settings.rules)
    return (
        *world,
        settings.ticks,
        settings.options.preview,
        settings.options.vehicle,
        racer.name,
        repr(racer.parameters),
    )


def _open(bag: Path) -> Any:
    from drone_sim.bags.recording import Recording

    return Recording(bag)
