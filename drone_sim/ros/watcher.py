"""Follows a live race for a display. It keeps only the newest message, so it never holds anyone up."""

from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from drone_sim.messages import cdr, readers, topics
from drone_sim.ros.node import LATCHED, ParticipantNode, message_type
from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK
from drone_sim.view.frames import racer_frame

WATCHED = (topics.GROUND_TRUTH, topics.STATUS, topics.JOINTS, topics.SCENE, topics.IMAGE)
EPISODE_BANNER = 1.0  # simulated seconds for which a race of several episodes says which has begun


class Watcher:
    def __init__(self, node: ParticipantNode, settings: Settings) -> None:
        self._node, self._names = node, [racer.name for racer in settings.racers]
        self._seeds = settings.seeds
        self._newest: dict[tuple[str, str], bytes] = {}  # by racer and topic
        self._contents: dict[tuple[str, str], bytes] = {}  # of each message last read, after its stamp
        self._values: dict[tuple[str, str], Any] = {}
        for name in self._names:
            for topic in WATCHED:
                keep = partial(self._newest.__setitem__, (name, topic))
                node.subscribe(message_type(topic), f"/{name}/{topic}", keep, LATCHED, raw=True)

    @property
    def tick(self) -> int:
        """The newest tick for which the last racer has a verdict."""
        serialised = self._newest.get((self._names[-1], topics.STATUS))
        return cdr.peek_tick(serialised) if serialised else -1

    def _value(self, name: str, topic: str) -> Any:
        key = name, topic
        if (serialised := self._newest.get(key)) is None:
            return None
        content = cdr.after_stamp(serialised)
        if self._contents.get(key) != content:
            message: Any = deserialize_message(serialised, message_type(topic))
            self._contents[key], self._values[key] = content, readers.READERS[topic].read(message)
        return self._values[key]

    def frame(self) -> Frame:
        """The race as last heard. It has no racers until each has a state and a verdict."""
        state, racers, start = self._node.race_state, [], 0
        for name in self._names:
            wire, status, joints, shapes, image = (self._value(name, topic) for topic in WATCHED)
            if wire is None or status is None:
                return Frame(0.0, [], state["banner"] or "starting")
            racers.append(racer_frame(name, wire, status, joints, shapes, image, state["notes"].get(name, "")))
            start = status.start_tick
        banner = "finished" if state["phase"] == "finished" else state["banner"]
        seconds, seeds = max(0, self.tick - start) * TICK, self._seeds
        if not banner and len(seeds) > 1 and seconds < EPISODE_BANNER:
            banner = f"episode {status.seed - seeds[0] + 1} of {len(seeds)}"
        return Frame(seconds, racers, banner)
