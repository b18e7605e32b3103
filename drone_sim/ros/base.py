"""What every node of a race shares: QoS, declared parameters, and joining and leaving the race."""

import json
import os
import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.timer import Timer
from std_msgs.msg import String

from drone_sim import topics
from drone_sim.errors import EXPLAINED, DroneSimError, unknown
from drone_sim.settings.schema import Options, Settings

HISTORY = 64  # ticks that a publisher keeps, for listeners that are slow or late
PATIENCE = 5.0  # seconds, at the least, before the simulator, referee or recorder counts as dead

_KEPT = DurabilityPolicy.TRANSIENT_LOCAL
EVERY_TICK = QoSProfile(depth=HISTORY, durability=_KEPT)
LATCHED = QoSProfile(depth=1, durability=_KEPT)
LIVE = QoSProfile(depth=HISTORY)
FROM_ANYONE = QoSProfile(depth=HISTORY, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches every publisher


class Stopwatch:
    """Wall time that skips stretches in which this process stood still, so that Ctrl-Z is no one's fault."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._seconds, self._read = 0.0, time.monotonic()

    def seconds(self) -> float:
        """Call this several times a second."""
        now = time.monotonic()
        self._seconds, self._read = self._seconds + min(now - self._read, 0.25), now
        return self._seconds


class RaceNode(Node):
    """Callbacks run on the executor's thread. `attend` and `close` run on the main thread."""

    attend_period = 0.05

    def __init__(self, name: str, **keywords: Any) -> None:
        self._failure: Exception | None = None
        self._callback_began: float | None = None
        super().__init__(name, **keywords)
        self.done = self.failed = False
        self._parent = os.getppid()
        self.declare("network", False, Options.model_fields["network"].description)
        self.launcher = self.declare(
            "launcher", 0, "process id of the starter; the node ends with it, and joins only its race"
        )

    def declare(
        self, name: str, value: Any, description: str | None, *, read_only: bool = True, resolved: bool = False
    ) -> Any:
        """Typing is dynamic because users write `2` for `2.0`. The settings' schema does the checking.

        A `resolved` value already takes account of what the node was started with.
        """
        descriptor = ParameterDescriptor(description=description or name, dynamic_typing=True, read_only=read_only)
        return self.declare_parameter(name, value, descriptor, ignore_override=resolved).value

    def _guard(self, callback: Callable[..., None], *arguments: Any) -> None:
        """Hand a callback's failure to the main thread. The executor would print a traceback of our code."""
        if self._failure is None:
            self._callback_began = time.monotonic()
            try:
                callback(*arguments)
            except EXPLAINED as error:
                self._failure = error
            self._callback_began = None

    def busy_for(self) -> float:
        """Seconds for which the present callback has run."""
        began = self._callback_began
        return time.monotonic() - began if began else 0.0

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile, *, raw: bool = False
    ) -> None:
        self.create_subscription(kind, topic, lambda message: self._guard(callback, message), qos, raw=raw)

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """A timer that neither `use_sim_time` nor a change of the date can stop."""
        return self.create_timer(seconds, lambda: self._guard(callback), clock=Clock(clock_type=ClockType.STEADY_TIME))

    def given(self) -> dict[str, Any]:
        """The parameters that this node was started with, declared or not."""
        return {name: parameter.value for name, parameter in self._parameter_overrides.items()}

    def warn_of_unknown_parameters(self) -> None:
        for name in self.given():
            if not self.has_parameter(name):
                self.get_logger().warning(unknown("parameter", name, self.list_parameters([], 0).names))

    def listen(
        self,
        kind: type,
        topic: str,
        read: Callable[[Any], Any],
        then: Callable[[int, Any], None],
        qos: QoSProfile,
    ) -> None:
        """Call `then(tick, read(message))` for each stamped message. One that repeats the last is not read again."""
        last: list[Any] = [None, None]

        def receive(serialised: bytes) -> None:
            if (body := serialised[12:]) != last[0]:
                last[:] = body, read(deserialize_message(serialised, kind))
            then(topics.peek_tick(serialised), last[1])

        self.subscribe(kind, topic, receive, qos, raw=True)

    def attend(self) -> None:
        """Work for the main thread, which goes on even if a callback hangs."""
        if self._failure:
            raise self._failure
        launched = self.launcher not in (0, os.getpid())
        if launched and (os.getppid() != self._parent or not _alive(self.launcher)):
            raise DroneSimError("the launcher has ended")

    def close(self) -> None:
        """Called once, however the node ends."""


def _alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


class Follower(RaceNode):
    """A node that takes its settings from the simulator, so that no two nodes can disagree."""

    def __init__(self, name: str, **keywords: Any) -> None:
        super().__init__(name, **keywords)
        self.settings: Settings | None = None
        self.race_state: dict[str, Any] = {"phase": "starting", "banner": "", "notes": {}}
        self._silence = Stopwatch()
        self._race = None
        self.subscribe(String, topics.SETTINGS, self._on_settings, LATCHED)

    def join(self, settings: Settings) -> None:
        raise NotImplementedError

    def _on_settings(self, message: String) -> None:
        announcement = json.loads(message.data)
        if self._race is None and self.launcher in (0, announcement["launcher"]):
            self._race = announcement["race"]
            settings = Settings.model_validate(announcement["settings"])
            self.join(settings)
            self.subscribe(String, topics.STATE, self._on_state, LATCHED)
            self._silence.restart()
            self.settings = settings

    def _on_state(self, message: String) -> None:
        state = json.loads(message.data)
        if state["race"] == self._race:
            self.race_state = state
            self._silence.restart()
            if state["phase"] == "failed":
                raise DroneSimError("the race has failed; the simulator says why")
            self.done = self.done or state["phase"] == "closed"

    def attend(self) -> None:
        super().attend()
        if self.busy_for() > 0.2 and self.count_publishers(topics.STATE):  # compiling, say, and so not listening
            self._silence.restart()
        timeout = self.settings.options.timeout if self.settings and self.launcher != os.getpid() else 0
        if timeout and not self.done and self._silence.seconds() > max(timeout, PATIENCE):
            raise DroneSimError(f"the simulator has been silent for {max(timeout, PATIENCE):g} s")
