"""Gathers the messages of one tick from several topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile

from drone_sim.messages.readers import READERS
from drone_sim.ros.node import HISTORY, RaceNode, message_type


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

    def expect(self, topic: str) -> None:
        """Wait for one of the racer's topics in `READERS`. Its value goes by the topic's name."""
        self.expect_as(topic, message_type(topic), topic, READERS[topic].read)

    def expect_as(self, part: str, kind: type, topic: str, read: Callable[[Any], Any]) -> None:
        """Wait for any stamped topic of the racer's. What `read` makes of its message goes by the name `part`."""
        self._topics.append(part)
        self._node.listen(kind, f"/{self._racer}/{topic}", read, partial(self._put, part), self._qos)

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
