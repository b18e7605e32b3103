"""A recorded run, from our recorder or from `ros2 bag record -a`. Ticks come from the messages' own stamps."""

import json
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from drone_sim import topics
from drone_sim.bags.reader import raw_messages
from drone_sim.bags.store import STAMPED, Series, Store, deserialise
from drone_sim.errors import InputError
from drone_sim.results import Flight, RacerResult, racer_results
from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.settings.section import validate
from drone_sim.units import TICK, ticks
from drone_sim.view.frames import racer_frame


def _document(serialised: bytes) -> Any:
    return json.loads(deserialise(serialised, "std_msgs/msg/String").data)


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._last: dict[str, bytes] = {}  # the last message on each topic
        store = Store(self._stamped_messages())
        if topics.SETTINGS not in self._last:
            has = ", ".join(sorted(self._last)[:8]) or "no messages"
            raise InputError(f"{path}: no drone flies in this bag; it has {has}, but no {topics.SETTINGS}")
        announcement = _document(self._last[topics.SETTINGS])
        if (version := announcement["format"]) > topics.SETTINGS_FORMAT:
            raise InputError(f"{path}: bag format {version} is newer than {topics.SETTINGS_FORMAT}; upgrade drone_sim")
        self.settings = validate(Settings, announcement["settings"], path)
        names = [racer.name for racer in self.settings.racers]
        self.series = {name: {topic: Series(store, name, topic) for topic in STAMPED} for name in names}
        pilots = {name: self._last.get(f"/{name}/{topics.PILOT}") for name in names}
        self._assisted = {name for name, report in pilots.items() if report and _document(report).get("assisted")}
        # The ticks on which every racer has a state and a verdict. A reset leaves a gap, which is skipped.
        needed = (self.series[name][topic].ticks() for name in names for topic in (topics.GROUND_TRUTH, topics.STATUS))
        self.ticks: np.ndarray = reduce(partial(np.intersect1d, assume_unique=True), needed)
        if not len(self.ticks):
            raise InputError(f"{path}: no drone flies in this bag; the recording ended before the race began")

    def _stamped_messages(self) -> Iterator[tuple[str, int, bytes]]:
        races = set()
        for topic, serialised in raw_messages(self.path):
            self._last[topic], leaf = serialised, topic.rpartition("/")[2]
            if topic == topics.SETTINGS:
                races.add(_document(serialised)["race"])
                if len(races) > 1:
                    raise InputError(f"{self.path}: holds more than one race; record each in a bag of its own")
            elif leaf in STAMPED and len(serialised) > 16:
                yield topic, topics.peek_tick(serialised[4:] if leaf == topics.SCENE else serialised), serialised

    @property
    def seconds(self) -> float:
        return (len(self.ticks) - 1) * TICK

    def frame(self, seconds: float) -> Frame:
        """What was on show this far into the recording."""
        tick = int(self.ticks[min(max(ticks(seconds), 0), len(self.ticks) - 1)])
        racers, statuses = [], []
        for name, series in self.series.items():
            wire, status, joints, shapes, image = (series[topic].at(tick) for topic in STAMPED if topic != topics.ODOM)
            note = "assisted" if name in self._assisted else ""
            racers.append(racer_frame(name, wire, status, joints, shapes, image, note))
            statuses.append(status)
        over = all(status.phase == "finished" for status in statuses)
        return Frame((tick - statuses[0].start_tick) * TICK, racers, "finished" if over else "")

    def last_episode(self, racer: str) -> range:
        """The recorded ticks of the episode that the results are about."""
        start = self.series[racer][topics.STATUS].at(self.ticks[-1]).start_tick
        return range(self.ticks[self.ticks.searchsorted(start)], self.ticks[-1] + 1)

    def flight(self, racer: str, source: str = topics.GROUND_TRUTH) -> Flight:
        """The last episode, with states from `ground_truth` or `odom`."""
        from drone_sim.odometry import decode

        series, span = self.series[racer], self.last_episode(racer)
        statuses = [series[topics.STATUS].at(tick) for tick in span]
        # Joint states give the thrusts that led to their tick.
        thrusts = [(series[topics.JOINTS].at(tick) or (0.0, 0.0))[:2] for tick in span[1:]]
        return Flight(
            states=np.array([decode(series[source].at(max(tick, series[source].first or 0))) for tick in span]),
            thrusts=np.array(thrusts).reshape(-1, 2),
            scores=np.array([status.score for status in statuses]),
            flying=np.array([status.wait == 0 for status in statuses]),
        )

    def results(self) -> list[RacerResult]:
        """As the race reported them, or as far as it got."""
        if topics.RESULTS in self._last:
            return racer_results(_document(self._last[topics.RESULTS]))
        from drone_sim.effort import EffortMeter

        results = []
        for name, series in self.series.items():
            status, flight = series[topics.STATUS].at(self.ticks[-1]), self.flight(name)
            meter = EffortMeter(self.settings.drone, 1)
            for thrusts, flying in zip(flight.thrusts, flight.flying, strict=False):
                meter.add(thrusts[None], np.array([flying]))
            episode = status.result(self.settings, int(self.ticks[-1])) | {"effort": meter.means()[0]}
            results.append(RacerResult(name, [episode | ({"assisted": True} if name in self._assisted else {})]))
        return results
