"""The viewer node: a window where there is a display, and a terminal scoreboard where there is none."""

import time
from typing import Any

from sensor_msgs.msg import Joy
from std_srvs.srv import SetBool, Trigger

from drone_sim.messages import topics
from drone_sim.ros.node import LIVE, ParticipantNode
from drone_sim.ros.watcher import Watcher
from drone_sim.settings.schema import Settings
from drone_sim.vehicles.vehicle import vehicle_of
from drone_sim.view.display import has_display
from drone_sim.view.keyboard import FLYING_HELP

WINDOW_HELP = "P pause    N step    R restart\nF follow one racer    Esc stop"


class ViewerNode(ParticipantNode):
    attend_period = 0.004

    def __init__(self, **keywords: Any) -> None:
        super().__init__("viewer", **keywords)
        self._terminal_taken = self.declare("terminal_taken", False, "teleop shows the race in this terminal")
        self._window: Any = None
        self._board: Any = None
        self._keys: Any = None
        self._shown_tick, self._shown_at = -1, 0.0
        self._pause: Any = self.create_client(SetBool, topics.PAUSE)
        services = {"n": topics.STEP, "r": topics.RESET, "quit": topics.STOP}
        self._triggers: dict[str, Any] = {key: self.create_client(Trigger, name) for key, name in services.items()}
        self._held: set[str] = set()

    def join(self, settings: Settings) -> None:
        self._watcher = Watcher(self, settings)

    def attend(self) -> None:
        super().attend()
        if not self.settings:
            return
        if not self._keys:
            self._open(self.settings)
        # Draw each new tick of a race in real time. A faster race needs the processor more than the eye does.
        since, tick = time.monotonic() - self._shown_at, self._watcher.tick
        smooth = self._window and 0 < self.settings.options.speed <= 2
        self.attend_period = 0.004 if smooth else 0.05
        if self._window:
            self._read_keys()
        elif self._board and self.race_state["phase"] in ("finished", "closed"):
            self._board.close()  # before the ranking is printed
            self._board = None
        if since > 0.1 or (smooth and tick != self._shown_tick and since > 0.01):
            self._shown_tick, self._shown_at = tick, time.monotonic()
            if display := self._window or self._board:
                display.show(self._watcher.frame())

    def _open(self, settings: Settings) -> None:
        if has_display():
            from drone_sim.view.window import Window

            flying = FLYING_HELP[vehicle_of(settings.drone).name] if self._terminal_taken else ()
            self._window = Window(settings, "\n".join([*flying, WINDOW_HELP]))
        elif not self._terminal_taken:
            from drone_sim.view.terminal import Scoreboard

            self._board = Scoreboard(settings)
        self._keys = self.create_publisher(Joy, topics.KEYS, LIVE)  # the simulator waits for this

    def _read_keys(self) -> None:
        for key, down in self._window.key_events():
            if down and key == "p":
                self._pause.call_async(SetBool.Request(data=self.race_state["banner"] != "paused"))
            elif down and key in self._triggers:
                self._triggers[key].call_async(Trigger.Request())
                self.done = self.done or (key == "quit" and not self._triggers[key].service_is_ready())
            else:
                (self._held.add if down else self._held.discard)(key if key in topics.WINDOW_KEYS else "other")
                self._keys.publish(Joy(buttons=[int(name in self._held) for name in topics.WINDOW_KEYS]))

    def close(self) -> None:
        if display := self._window or self._board:
            display.close()
