"""A recorded run, from our recorder or from `ros2 bag record -a`. Ticks come from the messages' own stamps."""

from bisect import bisect
from collections.abc import Iterable
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from drone_sim.bags.contents import Contents
from drone_sim.bags.history import ASSISTED
from drone_sim.bags.reader import warn
from drone_sim.bags.store import Series
from drone_sim.bags.timeline import Episode, describe_gaps, find_episodes, find_gaps
from drone_sim.errors import InputError
from drone_sim.evaluation.results import Flight, RacerResult, racer_results
from drone_sim.messages import readers, topics
from drone_sim.scene import Frame
from drone_sim.units import TICK, ticks
from drone_sim.view.frames import racer_frame

NEEDED = (topics.GROUND_TRUTH, topics.STATUS)  # a racer cannot be shown without these
EACH_TICK = (*NEEDED, topics.JOINTS, topics.ODOM)
STALE = 6  # ticks into a gap at which the picture says so; a banner on each lost tick would flicker


def _common(series: Iterable[Series]) -> np.ndarray:
    return reduce(partial(np.intersect1d, assume_unique=True), (each.ticks() for each in series))


class Recording:
    """Opening one warns of all that it lacks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._contents = contents = Contents(path)
        self.settings = contents.settings
        self.series = {
            racer.name: {topic: Series(contents.store, racer.name, topic) for topic in readers.READERS}
            for racer in self.settings.racers
        }
        self.racers = self._recorded_racers()
        self.ticks = _common(self._select(NEEDED))  # those on which every racer has a state and a verdict
        if not len(self.ticks):
            raise InputError(f"{path}: no drone flies in this bag; no tick has both a state and a status")
        heard = reduce(np.union1d, (series.ticks() for series in self._select(EACH_TICK)))
        self.episodes = find_episodes(self._select([topics.STATUS]), heard, ended=self._reaches_the_end(heard[-1]))
        self.gaps = find_gaps(self.episodes, _common(self._select(EACH_TICK)))
        statuses = self.series[self.racers[0]][topics.STATUS]
        # The episodes that count, by seed. A reset replaces what was flown of its seed before.
        self.counted: dict[int, Episode] = {
            statuses.nearest(each.span[-1], each.start).seed_in(self.settings): each for each in self.episodes
        }
        if len(self.counted) < len(self.settings.seeds):
            warn(f"{path} holds {len(self.counted)} of its race's {len(self.settings.seeds)} episodes")
        if self.gaps:
            warn(f"{path} lacks ticks at {describe_gaps(self.gaps, several_episodes=len(self.episodes) > 1)}")

    def _recorded_racers(self) -> list[str]:
        absent = [(name, topic) for name, series in self.series.items() for topic in EACH_TICK if not series[topic]]
        left_out = [name for name in self.series if any((name, topic) in absent for topic in NEEDED)]
        if len(left_out) == len(self.series):
            needed = ", ".join(f"/{name}/{topic}" for name, topic in absent if topic in NEEDED)
            raise InputError(
                f"{self.path}: no drone flies in this bag; it has no {needed}. "
                "Either they were not recorded, or the recording ended before the race began"
            )
        if absent:
            names = ", ".join(f"/{name}/{topic}" for name, topic in absent)
            warn(f"{self.path} has no {names}" + f"; leaving out {', '.join(left_out)}" * bool(left_out))
        return [name for name in self.series if name not in left_out]

    def _select(self, leaves: Iterable[str]) -> list[Series]:
        """These topics of every recorded racer, where they have any message."""
        return [self.series[name][topic] for topic in leaves for name in self.racers if self.series[name][topic]]

    def _reaches_the_end(self, last: int) -> bool:
        """Whether the race itself was over by tick `last`, and not merely the recording."""
        statuses = [series.at(last) for series in self._select([topics.STATUS])]
        if all(status.phase == "finished" for status in statuses):
            return True
        if not (reported := self._reported()):
            return self._contents.document(topics.STATE).get("phase") in ("closed", "failed")
        stops = [
            final["stopped_at"]
            for final in (result.episodes[-1] for result in reported)
            if "stopped_at" in final and final["seed"] == statuses[0].seed_in(self.settings)
        ]
        return bool(stops) and last - statuses[0].start_tick >= max(stops) - 1  # the last may not have been judged

    @property
    def seconds(self) -> float:
        """Simulated time from the first tick to the last, with the gaps, but not the skips between episodes."""
        return (sum(len(episode.span) for episode in self.episodes) - 1) * TICK

    def frame(self, seconds: float) -> Frame:
        """What was on show this far into the recording. In a gap, the last picture holds while the time runs on."""
        ahead = ticks(min(max(seconds, 0), self.seconds))
        for episode in self.episodes:
            if ahead < len(episode.span):
                break
            ahead -= len(episode.span)
        tick, racers, statuses = episode.span[ahead], [], []
        for name in self.racers:
            series, image = self.series[name], None
            wire, status = (series[topic].nearest(tick, episode.start) for topic in NEEDED)
            with suppress(InputError):  # in a task with no camera, this topic is someone else's
                image = series[topics.IMAGE].at(tick)
            joints, shapes = series[topics.JOINTS].at(tick), series[topics.SCENE].at(tick)
            note = ASSISTED if self._contents.histories[name].assisted else ""
            racers.append(racer_frame(name, wire, status, joints, shapes, image, note))
            statuses.append(status)
        count_before, count_now = self.ticks.searchsorted([tick - STALE, tick], "right")
        lost = count_before == count_now and ahead >= STALE
        over = all(status.phase == "finished" for status in statuses)
        return Frame((tick - episode.start) * TICK, racers, "finished" if over else "not recorded" if lost else "")

    def episode(self, seed: int | None = None) -> Episode:
        """The one that counts for this seed, or else the last of all."""
        if seed is not None and seed not in self.counted:
            raise InputError(f"{self.path}: the episode of seed {seed} was not recorded")
        return self.episodes[-1] if seed is None else self.counted[seed]

    def flight(self, racer: str, source: str = topics.GROUND_TRUTH, seed: int | None = None) -> Flight:
        """An `episode` from its first tick, with states from `ground_truth` or `odom`.

        A state or thrust that the bag lacks is NaN. So is a state with no verdict, which may hide a crash.
        """
        from drone_sim.vehicles.vehicle import vehicle_of

        vehicle = vehicle_of(self.settings.drone)
        series, start, end = self.series[racer], self.episode(seed).start, self.episode(seed).span.stop
        states = np.full((end - start, len(vehicle.state_names)), np.nan)
        thrusts = np.full((end - start - 1, len(vehicle.rotor_names)), np.nan)
        for tick in _common([series[source], series[topics.STATUS]]).tolist():
            if start <= tick < end:
                states[tick - start] = vehicle.decode(series[source].at(tick))
        for tick in series[topics.JOINTS].ticks().tolist():
            if start < tick < end:  # joint states give the thrusts that led to their tick
                thrusts[tick - start - 1] = series[topics.JOINTS].at(tick).thrusts
        statuses = [series[topics.STATUS].nearest(tick, start) for tick in range(start, end)]
        return Flight(
            states=states,
            thrusts=thrusts,
            scores=np.array([status.score for status in statuses]),
            flying=np.array([status.wait == 0 for status in statuses]),
        )

    def own_flight(self, racer: str, seed: int | None = None) -> Flight:
        """`flight`, up to the tick on which this racer's episode ended, while the others' may have gone on."""
        flight, start = self.flight(racer, seed=seed), self.episode(seed).start
        statuses = self.series[racer][topics.STATUS]
        last = bisect(
            range(len(flight.states) - 1),
            False,
            key=lambda tick: statuses.nearest(start + tick, start).phase == "finished",
        )
        return Flight(
            flight.states[: last + 1], flight.thrusts[:last], flight.scores[: last + 1], flight.flying[: last + 1]
        )

    def results(self) -> list[RacerResult]:
        """As the race reported them, or as far as the bag goes."""
        return self._reported() or [
            RacerResult(name, [self._result_so_far(name, seed) for seed in self.counted]) for name in self.racers
        ]

    def _reported(self) -> list[RacerResult]:
        document = self._contents.document(topics.RESULTS)
        results = racer_results(document) if "results" in document else []
        return [result for result in results if result.controller in self.racers]

    def _result_so_far(self, racer: str, seed: int) -> dict[str, Any]:
        """Its effort is over the ticks whose thrusts were recorded."""
        from drone_sim.simulation.crashes import CRASH_LOG, describe_crash
        from drone_sim.simulation.effort import EffortMeter

        episode, flight, meter = self.episode(seed), self.flight(racer, seed=seed), EffortMeter(self.settings.drone, 1)
        status = self.series[racer][topics.STATUS].nearest(episode.span[-1], episode.start)
        for thrusts, flying in zip(flight.thrusts, flight.flying, strict=False):
            meter.add(thrusts[None], flying & np.isfinite(thrusts[:1]))
        effort = {"effort": meter.means()[0]} if self.series[racer][topics.JOINTS] else {}
        first = next(iter(self.counted.values())).start
        stop = min((later.start for later in self.episodes if later.start > episode.start), default=np.inf)
        marks = self._contents.histories[racer].marks(episode.start, first, stop)
        crashes = np.flatnonzero((flight.flying[:-1] > flight.flying[1:]) & np.isfinite(flight.states[1:, 0])) + 1
        log = [describe_crash(self.settings, tick, flight.states[tick]) for tick in crashes.tolist()]
        return status.result(self.settings, episode.span[-1]) | effort | ({CRASH_LOG: log} if log else {}) | marks
