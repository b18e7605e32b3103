"""Sorts a bag's messages into those of one race. `ros2 bag record -a` takes in whatever else is on the graph."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from drone_sim.bags.history import History
from drone_sim.bags.reader import raw_messages, warn
from drone_sim.bags.store import Store, deserialise
from drone_sim.errors import InputError
from drone_sim.messages import cdr, readers, topics
from drone_sim.settings.schema import Settings
from drone_sim.settings.section import validate


def _parse(serialised: bytes) -> dict[str, Any]:
    """The JSON object in a String message. It is empty if the message is something else."""
    try:
        document = json.loads(deserialise(serialised, "std_msgs/msg/String").data)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


class Contents:
    """The last race in a bag: its settings, its stamped messages, and the last message on each topic."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._races: list[str] = []
        self._last: dict[str, bytes] = {}
        self.histories: dict[str, History] = defaultdict(History)  # by racer
        self.store = Store(())
        self._read(raw_messages(path))
        if not self._races and (namespace := self._namespace()):
            inside = (message for message in raw_messages(path) if message[0].startswith(f"{namespace}/"))
            self._read((topic.removeprefix(namespace), serialised) for topic, serialised in inside)
        if len(self._races) > 1:
            warn(f"{path} holds {len(self._races)} races; using the last")
        self.settings = self._settings()

    def document(self, topic: str) -> dict[str, Any]:
        """The last JSON on a topic, or an empty one."""
        return _parse(self._last[topic]) if topic in self._last else {}

    def _read(self, messages: Iterator[tuple[str, bytes]]) -> None:
        for _, of_one_race in groupby(messages, self._race_number):
            self._last.clear()
            self.histories.clear()
            self.store = Store(self._stamped(of_one_race))

    def _namespace(self) -> str:
        """That of a race which is not at the root. `ros2 bag record` keeps it in the topics' names."""
        found = sorted(topic.removesuffix(topics.SETTINGS) for topic in self._last if topic.endswith(topics.SETTINGS))
        if len(found) > 1:
            raise InputError(
                f"{self._path}: it holds the races of {' and '.join(found)}; record each in a bag of its own"
            )
        return "".join(found)

    def _race_number(self, message: tuple[str, bytes]) -> int:
        topic, serialised = message
        race = _parse(serialised).get("race") if topic in (topics.SETTINGS, topics.STATE) else None
        if race and race not in self._races[-1:]:
            if race in self._races:
                raise InputError(f"{self._path}: its races overlap in time; record each in a bag of its own")
            self._races.append(race)
        return max(1, len(self._races))

    def _stamped(self, messages: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, int, bytes]]:
        for topic, serialised in messages:
            self._last[topic], leaf = serialised, topic.rpartition("/")[2]
            if leaf in readers.READERS and topic.count("/") == 2 and cdr.has_stamp(serialised):
                peek = cdr.peek_marker_tick if leaf == topics.SCENE else cdr.peek_tick
                yield topic, peek(serialised), serialised
            elif leaf == topics.REPORT:
                self.histories[topic.rpartition("/")[0][1:]].hear_report(_parse(serialised))
            elif topic == topics.STATE:
                for racer, note in _parse(serialised).get("notes", {}).items():
                    state = self._last.get(f"/{racer}/{topics.GROUND_TRUTH}")
                    self.histories[racer].hear_note(cdr.peek_tick(state) if state else 0, note)

    def _settings(self) -> Settings:
        path, announcement = self._path, self.document(topics.SETTINGS) or self._settings_in_results()
        if not announcement.keys() >= {"format", "settings"}:
            if self._races or any(topic.endswith(f"/{topics.GROUND_TRUTH}") for topic in self._last):
                raise InputError(
                    f"{path}: nothing says what was flown, since it has no {topics.SETTINGS}; "
                    "record that topic too, and when you trim a bag keep one of its messages"
                )
            has = ", ".join(sorted(self._last)[:8]) or "no messages"
            raise InputError(f"{path}: no drone flies in this bag; it has {has}, but no {topics.SETTINGS} of ours")
        if (version := announcement["format"]) > topics.SETTINGS_FORMAT:
            raise InputError(f"{path}: bag format {version} is newer than {topics.SETTINGS_FORMAT}; upgrade drone_sim")
        return validate(Settings, announcement["settings"], path)

    def _settings_in_results(self) -> dict[str, Any]:
        """The results hold the settings too, apart from a course's layout."""
        settings = self.document(topics.RESULTS).get("settings")
        if not settings or settings["options"]["course"]:
            return {}
        return {"format": topics.SETTINGS_FORMAT, "settings": settings | {"courses": []}}
