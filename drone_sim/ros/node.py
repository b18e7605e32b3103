"""What every node of a race shares: QoS, declared parameters, and joining and leaving the race."""

import json
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.timer import Timer
from std_msgs.msg import String

from drone_sim.errors import EXPLAINED, DroneSimError, unknown
from drone_sim.messages import cdr, readers, topics
from drone_sim.ros import namespace
from drone_sim.ros.peer import Peer, own_process
from drone_sim.ros.rosbag2 import Playback
from drone_sim.settings.schema import Options, Settings
from drone_sim.support.liveness import LOOK_EVERY, Watchdog, has_ended, place, stack_of

HISTORY = 64  # ticks that a publisher keeps, for listeners that are slow or late
PATIENCE = 5.0  # seconds of own time, at the least, before the simulator, referee or recorder counts as hung

_KEPT = DurabilityPolicy.TRANSIENT_LOCAL
EVERY_TICK = QoSProfile(depth=HISTORY, durability=_KEPT)
LATCHED = QoSProfile(depth=1, durability=_KEPT)
LIVE = QoSProfile(depth=HISTORY)
FROM_ANYONE = QoSProfile(depth=HISTORY, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches every publisher


@cache
def message_type(topic: str) -> type:
    """rclpy's class for one of a racer's stamped topics, such as `odom`."""
    module, _, name = readers.READERS[topic].type_name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)


class RaceNode(Node):
    """Callbacks run on the executor's thread. `attend` and `close` run on the main thread."""

    attend_period = 0.05
    in_racers_namespace = False  # which is one level below the race's

    def __init__(self, name: str, **keywords: Any) -> None:
        self._raised: Exception | None = None
        self._callback: tuple[float, int] | None = None  # when the present one began, and on which thread
        self._watched: tuple[float, int] | None = None
        self._watchdog = Watchdog(os.getpid())
        self._scoped: Callable[[str], str] = str  # rclpy's own topics stay where they are
        super().__init__(name, **keywords)
        own = self.get_namespace()
        namespace.enter(own.rpartition("/")[0] if self.in_racers_namespace else own)
        self._scoped = namespace.scoped
        self.settings: Settings | None = None
        self.done = False
        self.failure: BaseException | None = None  # what ended this process, for `close` to report
        self.stopped_by = 0  # the signal that ended this process, if one did
        self._parent = os.getppid()
        self.declare("network", False, Options.model_fields["network"].description)
        self.launcher = self.declare(
            "launcher", 0, "process id of the starter; the node ends with it, and joins only its race"
        )

    # Every absolute name that a node of ours uses is within its race's namespace.

    def create_publisher(self, msg_type: Any, topic: str, *arguments: Any, **keywords: Any) -> Any:
        return super().create_publisher(msg_type, self._scoped(topic), *arguments, **keywords)

    def create_subscription(self, msg_type: Any, topic: str, *arguments: Any, **keywords: Any) -> Any:
        return super().create_subscription(msg_type, self._scoped(topic), *arguments, **keywords)

    def create_service(self, srv_type: Any, srv_name: str, *arguments: Any, **keywords: Any) -> Any:
        return super().create_service(srv_type, self._scoped(srv_name), *arguments, **keywords)

    def create_client(self, srv_type: Any, srv_name: str, **keywords: Any) -> Any:
        return super().create_client(srv_type, self._scoped(srv_name), **keywords)

    def count_publishers(self, topic_name: str) -> int:
        return super().count_publishers(self._scoped(topic_name))

    def count_subscribers(self, topic_name: str) -> int:
        return super().count_subscribers(self._scoped(topic_name))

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
        if self._raised is None:
            self._callback = time.monotonic(), threading.get_ident()
            try:
                callback(*arguments)
            except EXPLAINED as error:
                self.fail(error)
            self._callback = None

    def fail(self, error: Exception) -> None:
        """End this process with an error, from any thread."""
        self._raised = self._raised or error

    @property
    def failed(self) -> bool:
        """Whether an error, or a signal other than Ctrl-C, ended this process."""
        return bool(self.failure) or self.stopped_by not in (0, signal.SIGINT)

    @property
    def busy(self) -> bool:
        """Whether a callback has been running for long, so that this node neither listens nor answers."""
        callback = self._callback
        return bool(callback and time.monotonic() > callback[0] + LOOK_EVERY)

    @property
    def patience(self) -> float:
        """Seconds of own time after which a node that is no racer counts as hung. 0 is never."""
        timeout = self.settings.options.timeout if self.settings else 0.0
        return timeout and max(timeout, PATIENCE)

    def callback_limit(self) -> float:
        """Seconds of own time that the present callback may take. 0 is no limit."""
        return self.patience

    def hang(self, limit: float, where: str) -> Exception:
        """The error for a callback that has run for `limit` seconds. `where` is its file and line."""
        return DroneSimError(f"the {self.get_name()} has hung for {limit:g} s, at {where}")

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile, *, raw: bool = False
    ) -> Any:
        """A subscription whose callback is timed, and whose errors end the node. With `raw`, it gets CDR bytes."""
        return self.create_subscription(kind, topic, lambda message: self._guard(callback, message), qos, raw=raw)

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
        last_content, value = None, None

        def receive(serialised: bytes) -> None:
            nonlocal last_content, value
            if (content := cdr.after_stamp(serialised)) != last_content:
                last_content, value = content, read(deserialize_message(serialised, kind))
            then(cdr.peek_tick(serialised), value)

        self.subscribe(kind, topic, receive, qos, raw=True)

    def attend(self) -> None:
        """Work for the main thread, which goes on even if a callback hangs."""
        if self._raised:
            raise self._raised
        launched = self.launcher not in (0, os.getpid())
        if launched and (os.getppid() != self._parent or has_ended(self.launcher)):
            raise DroneSimError("the launcher has ended")
        if (callback := self._callback) != self._watched:
            self._watched = callback
            self._watchdog.restart()
        elif callback and self._watchdog.overdue(limit := self.callback_limit(), stack := stack_of(callback[1])):
            raise self.hang(limit, place(stack))

    def close(self) -> None:
        """Called once, however the node ends."""


class ParticipantNode(RaceNode):
    """A node that takes its settings from the simulator, so that no two nodes can disagree."""

    def __init__(self, name: str, **keywords: Any) -> None:
        super().__init__(name, **keywords)
        self.race_state: dict[str, Any] = {"phase": "starting", "banner": "", "notes": {}}
        self._simulator, self._playback = Peer(self.launcher), Playback(self)
        self._race = None
        name_in_race = self.get_fully_qualified_name().removeprefix(namespace.current())
        self._sign = String(data=json.dumps({"node": name_in_race, "launcher": self.launcher} | own_process()))
        self._alive, self._signed_at = self.create_publisher(String, topics.ALIVE, LATCHED), 0.0
        self.subscribe(String, topics.SETTINGS, self._on_settings, LATCHED)

    def join(self, settings: Settings) -> None:
        """Called once, with the settings of the race that this node has found."""
        raise NotImplementedError

    def _on_settings(self, message: String) -> None:
        if self._race is None and self.launcher in (0, (announcement := json.loads(message.data))["launcher"]):
            self._race = announcement["race"]
            self._simulator.identify(announcement.get("process"))
            settings = Settings.model_validate(announcement["settings"])
            self.join(settings)
            self.subscribe(String, topics.STATE, self._on_state, LATCHED)
            self._simulator.heard()
            self.settings = settings

    def _on_state(self, message: String) -> None:
        state = json.loads(message.data)
        if state["race"] == self._race:
            self.race_state = state
            self._simulator.heard()
            if state["phase"] == "failed":
                raise DroneSimError("the race has failed; the simulator says why")
            self.done = self.done or state["phase"] == "closed"

    def attend(self) -> None:
        super().attend()
        # Name this process once. Repeat it during a long callback, so that the simulator knows the node is alive.
        if not self._signed_at or (self.busy and time.monotonic() > self._signed_at + LOOK_EVERY):
            self._signed_at = time.monotonic()
            self._alive.publish(self._sign)
        if not self.launcher:  # a launched node follows only its launcher's race
            self._playback.look(joined=bool(self.settings))
            self.done = self.done or self._playback.ended
        if self.busy or self._playback.playing:  # silence means nothing while we do not listen, or a bag is paused
            self._simulator.heard()
        if not self.done and (trouble := self._simulator.trouble(self.patience)):
            if self.race_state["phase"] != "finished":
                raise DroneSimError(f"the simulator {trouble}")
            self.done = True
