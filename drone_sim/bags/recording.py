"""A recorded run, from our recorder or from `ros2 bag record -a`. Ticks come from the messages' own stamps."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from drone_sim import topics
from drone_sim.bags.reader import raw_messages
from drone_sim.errors import InputError
from drone_sim.results import Flight, RacerResult, racer_results
from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.settings.section import validate
from drone_sim.units import TICK, ticks
from drone_sim.view.frames import racer_frame

STAMPED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    topics.GROUND_TRUTH: ("nav_msgs/msg/Odometry", topics.read_wire),
    topics.ODOM: ("nav_msgs/msg/Odometry", topics.read_wire),
    topics.STATUS: ("diagnostic_msgs/msg/DiagnosticArray", topics.read_status),
    topics.JOINTS: ("sensor_msgs/msg/JointState", topics.read_joints),
    topics.SCENE: ("visualization_msgs/msg/MarkerArray", topics.read_shapes),
    topics.IMAGE: ("sensor_msgs/msg/Image", topics.read_image),
}
_types = cache(lambda: get_typestore(Stores.ROS2_JAZZY))


class Series:
    """One topic's messages by tick. Each is deserialised only when it is asked for."""

    def __init__(self, topic: str, messages: dict[int, bytes]) -> None:
        self._kind, self._read = STAMPED[topic]
        self._messages, self.ticks = messages, sorted(messages)
        self._last: tuple[bytes, Any] = b"", None

    def at(self, tick: int) -> Any:
        """The latest value up to this tick, or None before the first."""
        if not (place := bisect_right(self.ticks, tick)):
            return None
        serialised = self._messages[self.ticks[place - 1]]
        if serialised[12:] != self._last[0]:
            self._last = serialised[12:], self._read(_types().deserialize_cdr(serialised, self._kind))
        return self._last[1]


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        stamped: dict[str, dict[int, bytes]] = defaultdict(dict)
        documents: dict[str, Any] = {}
        seen = set()
        for topic, serialised in raw_messages(path):
            seen.add(topic)
            leaf = topic.rpartition("/")[2]
            if topic in (topics.SETTINGS, topics.RESULTS) or leaf == topics.PILOT:
                document = json.loads(_types().deserialize_cdr(serialised, "std_msgs/msg/String").data)  # type: ignore[attr-defined]
                if topic == topics.SETTINGS and document["race"] != documents.get(topic, document)["race"]:
                    raise InputError(f"{path}: holds more than one race; record each in a bag of its own")
                documents[topic] = document
            elif leaf in STAMPED and len(serialised) > 16:
                stamped[topic][topics.peek_tick(serialised[4:] if leaf == topics.SCENE else serialised)] = serialised
        if topics.SETTINGS not in documents:
            has = ", ".join(sorted(seen)[:8]) or "no messages"
            raise InputError(f"{path}: no drone flies in this bag; it has {has}, but no {topics.SETTINGS}")
        if (version := documents[topics.SETTINGS]["format"]) > topics.SETTINGS_FORMAT:
            raise InputError(f"{path}: bag format {version} is newer than {topics.SETTINGS_FORMAT}; upgrade drone_sim")
        self.settings = validate(Settings, documents[topics.SETTINGS]["settings"], path)
        self._documents = documents
        self.series = {
            racer.name: {topic: Series(topic, stamped[f"/{racer.name}/{topic}"]) for topic in STAMPED}
            for racer in self.settings.racers
        }
        # The ticks on which every racer has a state and a verdict. A reset leaves a gap, which is skipped.
        needed = [
            set(series[topic].ticks)
            for series in self.series.values()
            for topic in (topics.GROUND_TRUTH, topics.STATUS)
        ]
        self.ticks = sorted(set.intersection(*needed))
        if not self.ticks:
            raise InputError(f"{path}: no drone flies in this bag; the recording ended before the race began")

    @property
    def seconds(self) -> float:
        return (len(self.ticks) - 1) * TICK

    def frame(self, seconds: float) -> Frame:
        """What was on show this far into the recording."""
        tick = self.ticks[min(max(ticks(seconds), 0), len(self.ticks) - 1)]
        racers, statuses = [], []
        for name, series in self.series.items():
            wire, status, joints, shapes, image = (series[topic].at(tick) for topic in STAMPED if topic != topics.ODOM)
            racers.append(
                racer_frame(name, wire, status, joints, shapes, image, "assisted" if self._assisted(name) else "")
            )
            statuses.append(status)
        over = all(status.phase == "finished" for status in statuses)
        return Frame((tick - statuses[0].start_tick) * TICK, racers, "finished" if over else "")

    def _assisted(self, racer: str) -> bool:
        return bool(self._documents.get(f"/{racer}/{topics.PILOT}", {}).get("assisted"))

    def last_episode(self, racer: str) -> range:
        """The recorded ticks of the episode that the results are about."""
        start = self.series[racer][topics.STATUS].at(self.ticks[-1]).start_tick
        return range(self.ticks[bisect_right(self.ticks, start - 1)], self.ticks[-1] + 1)

    def flight(self, racer: str, source: str = topics.GROUND_TRUTH) -> Flight:
        """The last episode, with states from `ground_truth` or `odom`."""
        from drone_sim.odometry import decode

        series, span = self.series[racer], self.last_episode(racer)
        statuses = [series[topics.STATUS].at(tick) for tick in span]
        # Joint states give the thrusts that led to their tick.
        thrusts = [(series[topics.JOINTS].at(tick) or (0.0, 0.0))[:2] for tick in span[1:]]
        return Flight(
            states=np.array([decode(series[source].at(max(tick, series[source].ticks[0]))) for tick in span]),
            thrusts=np.array(thrusts).reshape(-1, 2),
            scores=np.array([status.score for status in statuses]),
            flying=np.array([status.wait == 0 for status in statuses]),
        )

    def results(self) -> list[RacerResult]:
        """As the race reported them, or as far as it got."""
        if topics.RESULTS in self._documents:
            return racer_results(self._documents[topics.RESULTS])
        from drone_sim.effort import EffortMeter

        results = []
        for name, series in self.series.items():
            status, flight = series[topics.STATUS].at(self.ticks[-1]), self.flight(name)
            meter = EffortMeter(self.settings.drone, 1)
            for thrusts, flying in zip(flight.thrusts, flight.flying, strict=False):
                meter.add(thrusts[None], np.array([flying]))
            episode = status.result(self.settings, self.ticks[-1]) | {"effort": meter.means()[0]}
            results.append(RacerResult(name, [episode | ({"assisted": True} if self._assisted(name) else {})]))
        return results
