"""The controller node for a person: it reads their terminal and the viewer's window, and shows the race."""

import time
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any

from sensor_msgs.msg import Joy

from drone_sim.errors import InputError
from drone_sim.messages import topics
from drone_sim.ros.node import LIVE
from drone_sim.ros.nodes.controller import ControllerNode
from drone_sim.ros.watcher import Watcher
from drone_sim.settings.schema import Settings
from drone_sim.view.display import NO_TERMINAL, has_display, has_terminal
from drone_sim.view.keyboard import Keyboard
from drone_sim.view.terminal import Scoreboard


class TeleopNode(ControllerNode):
    attend_period = 0.005

    def __init__(self, source: str, **keywords: Any) -> None:
        super().__init__(source, **keywords)
        if not has_terminal() and not (self.launcher and has_display()):
            raise InputError(NO_TERMINAL.format(name=self.racer))
        self._events: SimpleQueue[tuple[str, bool, bool]] = SimpleQueue()  # key, down, releases known
        self._window_buttons = [0] * len(topics.WINDOW_KEYS)
        self._started = False
        self._terminal = ExitStack()
        self._keyboard: Keyboard | None = None
        self._shown_at = 0.0
        if not self.launcher:
            self.get_logger().info(f"waiting for a race with controller:=external:{self.racer}; Ctrl-C quits")

    def join(self, settings: Settings) -> None:
        super().join(settings)
        self._watcher = Watcher(self, settings)
        self.subscribe(Joy, topics.KEYS, self._on_window_keys, LIVE)
        self.report(state="waiting", person=True)

    def _on_window_keys(self, message: Joy) -> None:
        for key, was, now in zip(topics.WINDOW_KEYS, self._window_buttons, message.buttons, strict=False):
            if was != now:
                self._events.put((key, bool(now), True))
        self._window_buttons = list(message.buttons)

    def on_tick(self, tick: int, parts: dict[str, Any]) -> None:
        assert self.controller_handle.runner
        person: Any = self.controller_handle.runner.controller
        while not self._events.empty():
            key, down, releases_known = self._events.get()
            if down:
                # The key that starts the race only shows where the person types.
                person.press(key if self._started else "other", releases_known=releases_known)
                self._started = True
            else:
                person.release(key)
        if self._started and self._report["state"] != "quit":
            super().on_tick(tick, parts)
            self.report(assisted=person.assisted)

    def report(self, **changes: Any) -> None:
        if self._report.get("state") != "quit":
            super().report(**changes)

    def attend(self) -> None:
        super().attend()
        if not self.settings or not self.controller_handle.runner or self._report["state"] == "quit":
            return
        if self.race_state["phase"] == "finished":
            self._terminal.close()  # before the ranking is printed
            return
        if not self._keyboard:
            if not has_terminal():
                return
            self._keyboard = self._terminal.enter_context(Keyboard())
            self._board = Scoreboard(self.settings, self.racer)
            self._terminal.callback(self._board.close)
        for key, down in self._keyboard.key_events():
            if key == "quit":
                self._terminal.close()
                self.report(state="quit")
                self.done = not self.launcher
                return
            self._events.put((key, down, self._keyboard.releases_known))
        if time.monotonic() > self._shown_at + 0.05:
            self._shown_at = time.monotonic()
            person: Any = self.controller_handle.runner.controller
            self._board.show(self._watcher.frame(), person.help(releases_known=self._keyboard.releases_known))

    def close(self) -> None:
        self._terminal.close()
        if not self.failed and self.race_state["phase"] not in ("finished", "closed"):
            self.report(state="quit")
        super().close()
