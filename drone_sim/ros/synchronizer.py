"""Gathers the messages of one tick from several topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile

from drone_sim.ros.node import HISTORY, RaceNode


class TickSynchronizer:
    """Calls `complete(tick, parts)` when a tick is whole, and again each time its first topic is repeated."""

    def __init__(
        self, node: RaceNode, racer: str, qos: QoSProfile, complete: Callable[[int, dict[str, Any]], None]
    ) -> None:
        self._node, self._racer, self._qos, self._complete = node, racer, qos, complete
        self._topics: list[str] = []
        self._pending: dict[int, dict[str, Any]] = {}
        self._latest = -1
        self.is_whole: Callable[[int, dict[str, Any]], bool] = lambda tick, parts: len(parts) == len(self._topics)

    def expect(self, kind: type, topic: str, read: Callable[[Any], Any], part: str = "") -> None:
        """What is read goes by the name `part`, or else by its topic's."""
        self._topics.append(part or topic)
        self._node.listen(kind, f"/{self._racer}/{topic}", read, partial(self._put, part or topic), self._qos)

    def _put(self, topic: str, tick: int, value: Any) -> None:
        if tick < self._latest or (tick == self._latest and topic != self._topics[0]):
            return
        parts = self._pending.setdefault(tick, {})
        parts[topic] = value
        if self.is_whole(tick, parts):
            self._latest = tick
            self._pending = {key: later for key, later in self._pending.items() if key >= tick}
            self._complete(tick, parts)
        elif len(self._pending) > 4 * HISTORY:
            del self._pending[min(self._pending)]
