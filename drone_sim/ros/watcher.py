"""Follows a live race for a display. It keeps only the newest message, so it never holds anyone up."""

from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, JointState
from visualization_msgs.msg import MarkerArray

from drone_sim.messages import topics
from drone_sim.ros.node import LATCHED, ParticipantNode
from drone_sim.scene import Frame
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK
from drone_sim.view.frames import racer_frame

WATCHED: dict[str, tuple[type, Callable[[Any], Any]]] = {
    topics.GROUND_TRUTH: (Odometry, topics.read_wire),
    topics.STATUS: (DiagnosticArray, topics.read_status),
    topics.JOINTS: (JointState, topics.read_joints),
    topics.SCENE: (MarkerArray, topics.read_shapes),
    topics.IMAGE: (Image, topics.read_image),
}


class Watcher:
    def __init__(self, node: ParticipantNode, settings: Settings) -> None:
        self._node, self._names = node, [racer.name for racer in settings.racers]
        self._newest: dict[tuple[str, str], bytes] = {}
        self._read: dict[tuple[str, str], tuple[bytes, Any]] = {}
        for name in self._names:
            for topic, (kind, _) in WATCHED.items():
                keep = partial(self._newest.__setitem__, (name, topic))
                node.subscribe(kind, f"/{name}/{topic}", keep, LATCHED, raw=True)

    @property
    def tick(self) -> int:
        """The newest tick for which the last racer has a verdict."""
        serialised = self._newest.get((self._names[-1], topics.STATUS))
        return topics.peek_tick(serialised) if serialised else -1

    def _value(self, name: str, topic: str) -> Any:
        key, (kind, read) = (name, topic), WATCHED[topic]
        if (serialised := self._newest.get(key)) is None:
            return None
        if key not in self._read or self._read[key][0] != serialised[12:]:
            self._read[key] = serialised[12:], read(deserialize_message(serialised, kind))
        return self._read[key][1]

    def frame(self) -> Frame:
        state, racers, start = self._node.race_state, [], 0
        for name in self._names:
            wire, status, joints, shapes, image = (self._value(name, topic) for topic in WATCHED)
            if wire is None or status is None:
                return Frame(0.0, [], state["banner"] or "starting")
            racers.append(racer_frame(name, wire, status, joints, shapes, image, state["notes"].get(name, "")))
            start = status.start_tick
        banner = "finished" if state["phase"] == "finished" else state["banner"]
        return Frame(max(0, self.tick - start) * TICK, racers, banner)
