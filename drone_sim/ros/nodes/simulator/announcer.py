"""What the simulator tells every other node: the race's settings, each episode, its phase, and at last its results."""

import time
import uuid
from typing import Any

from rclpy.duration import Duration
from std_msgs.msg import String

from drone_sim.messages import readers, topics
from drone_sim.ros import writers
from drone_sim.ros.node import LATCHED, RaceNode
from drone_sim.ros.peer import own_process
from drone_sim.settings.schema import Settings
from drone_sim.units import TICK_RATE

HEARTBEAT = 0.5  # s between two messages of a state that has not changed
SETTINGS_RATE = 10_000  # bytes of settings for each simulated second; a long course is repeated less often


class Announcer:
    def __init__(self, node: RaceNode) -> None:
        self._race, self._launcher = uuid.uuid4().hex, node.launcher
        self._topics = {
            topic: node.create_publisher(String, topic, LATCHED)
            for topic in (topics.STATE, topics.RESULTS, topics.SETTINGS, topics.EPISODE)
        }
        self.settings: Settings | None = None  # as last announced
        self._settings_message = String()
        self._state: dict[str, Any] = {}
        self._state_at = 0.0

    def announce_settings(self, settings: Settings) -> None:
        """Publish them, unless they are those last announced."""
        if settings != self.settings:
            self.settings = settings
            race = {"format": topics.SETTINGS_FORMAT, "race": self._race, "launcher": self._launcher}
            announcement = race | {"process": own_process(), "settings": settings.model_dump(mode="json")}
            self._settings_message = writers.json_message(announcement)
            self._topics[topics.SETTINGS].publish(self._settings_message)

    def repeat_settings(self, tick: int) -> None:
        """Call this on each tick. The repeats let any stretch of a bag say what was flown."""
        if tick % (TICK_RATE * (1 + len(self._settings_message.data) // SETTINGS_RATE)) == 0:
            self._topics[topics.SETTINGS].publish(self._settings_message)

    def announce_episode(self, start: readers.EpisodeStart) -> None:
        self._topics[topics.EPISODE].publish(writers.json_message(start._asdict()))

    def announce_state(self, phase: str, banner: str, notes: dict[str, str]) -> None:
        """Call this often. It publishes each change, and a sign of life between them. `notes` are by racer."""
        state = {"race": self._race, "phase": phase, "banner": banner, "notes": notes}
        if state != self._state or time.monotonic() > self._state_at + HEARTBEAT:
            self._state, self._state_at = state, time.monotonic()
            self._topics[topics.STATE].publish(writers.json_message(state))

    def announce_results(self, document: dict[str, Any]) -> None:
        self._topics[topics.RESULTS].publish(writers.json_message(document))

    def wait_until_heard(self) -> None:
        """Block, for half a second at the most, until every subscriber has the last state."""
        self._topics[topics.STATE].wait_for_all_acked(Duration(seconds=0.5))
