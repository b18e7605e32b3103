"""The recorder node: every tick into a rosbag2, stamped in simulated time.

The simulator never runs more than a second ahead of what this node has saved.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Int32, String
from visualization_msgs.msg import MarkerArray

from drone_sim.bags.writer import BagWriter
from drone_sim.errors import InputError
from drone_sim.messages import cdr, readers, topics
from drone_sim.registry import TASKS
from drone_sim.ros import writers
from drone_sim.ros.node import HISTORY, LIVE, ParticipantNode, message_type
from drone_sim.ros.transforms import TF_TYPE, Transforms
from drone_sim.settings.schema import Settings
from drone_sim.units import tick_to_nanoseconds

SAVE_EVERY = 20  # ticks
EVERYTHING = QoSProfile(depth=8 * HISTORY, durability=DurabilityPolicy.TRANSIENT_LOCAL)
WHAT_ARRIVES = QoSProfile(depth=8 * HISTORY, reliability=ReliabilityPolicy.BEST_EFFORT)


class RecorderNode(ParticipantNode):
    def __init__(self, **keywords: Any) -> None:
        super().__init__("recorder", **keywords)
        self._bag: BagWriter | None = None
        self._lock = threading.Lock()  # `close` may come while a callback writes
        self._newest: dict[str, int] = {}  # the last tick written, for each stamped topic
        self._every_tick: list[str] = []
        self._to_tf: dict[str, Callable[[int, bytes], None]] = {}  # by the topics from which /tf is made
        self._now, self._saved, self._saved_at = 0, -1, 0.0

    def join(self, settings: Settings) -> None:
        if not settings.options.record:
            raise InputError("the simulator was started without record:=DIR")
        self._bag = BagWriter(settings.options.record)
        self._sync = settings.options.sync
        self._acknowledge = self.create_publisher(Time, topics.RECORDED, LIVE).publish
        for topic in (topics.SETTINGS, topics.STATE, topics.RESULTS):
            self._record(String, topic, self._on_unstamped)
        self._record(MarkerArray, topics.MARKERS, self._on_markers)
        stamped: dict[str, type] = {topics.CLOCK: Clock}
        slower = []
        for topic in (topics.TF, topics.TF_STATIC):
            self._bag.add_topic(topic, TF_TYPE)
        for racer in settings.racers:
            space = f"/{racer.name}/"
            stamped[space + topics.IMU] = Imu
            for topic in (topics.ODOM, topics.GROUND_TRUTH, topics.JOINTS, topics.STATUS):
                stamped[space + topic] = message_type(topic)
            for name, sensor in TASKS.load(settings.options.task).sensors.items():
                stamped[space + name] = writers.CARRIERS[sensor.kind].type
                slower += [space + name] if sensor.period > 1 else []
            self._record(
                JointState,
                space + topics.THRUST,
                self._on_thrust,
                WHAT_ARRIVES if racer.external else EVERYTHING,
            )
            self._record(MarkerArray, space + topics.SCENE, self._on_markers)
            self._record(Int32, space + topics.SCORE, self._on_unstamped)
            self._record(String, space + topics.REPORT, self._on_unstamped)
            self._record(String, space + topics.DESCRIPTION, self._on_unstamped)
            tf = RacerTf(Transforms(racer.name, settings), self._write)
            self._to_tf |= {space + topics.GROUND_TRUTH: tf.on_truth, space + topics.JOINTS: tf.on_joints}
        for topic, kind in stamped.items():
            self._record(kind, topic, self._on_stamped)
        self._every_tick = [topic for topic in stamped if topic not in slower]
        self.every(0.05, self._save)

    def _record(self, kind: type, topic: str, handler: Any, qos: QoSProfile = EVERYTHING) -> None:
        assert self._bag
        self._bag.add_topic(topic, f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}")
        self.subscribe(kind, topic, partial(handler, topic), qos, raw=True)

    def _write(self, topic: str, tick: int, serialised: bytes) -> None:
        with self._lock:
            if self._bag:
                self._bag.write(topic, tick_to_nanoseconds(tick), serialised)

    def _on_unstamped(self, topic: str, serialised: bytes) -> None:
        self._write(topic, self._now, serialised)

    def _on_markers(self, topic: str, serialised: bytes) -> None:
        self._write(topic, cdr.peek_marker_tick(serialised) if cdr.has_stamp(serialised) else self._now, serialised)

    def _on_stamped(self, topic: str, serialised: bytes) -> None:
        tick = cdr.peek_tick(serialised)
        if tick > self._newest.get(topic, -1):  # a repeated tick is stored once
            self._newest[topic], self._now = tick, max(self._now, tick)
            self._write(topic, tick, serialised)
            if topic in self._to_tf:
                self._to_tf[topic](tick, serialised)
            if tick >= self._saved + SAVE_EVERY and topic == self._every_tick[-1]:
                self._save()

    def _on_thrust(self, topic: str, serialised: bytes) -> None:
        tick = cdr.peek_tick(serialised)
        if not self._sync or abs(tick - self._now) > 2 * HISTORY:
            self._write(topic, self._now, serialised)  # its stamp is no guide to when it was sent
        elif tick != self._newest.get(topic):
            self._newest[topic] = tick
            self._write(topic, tick, serialised)

    def _save(self) -> None:
        whole = min(self._newest.get(topic, -1) for topic in self._every_tick)
        if whole >= self._saved + SAVE_EVERY or (whole >= 0 and time.monotonic() > self._saved_at + 0.3):
            with self._lock:
                if self._bag:
                    self._bag.flush()
            self._saved, self._saved_at = whole, time.monotonic()
            self._acknowledge(writers.stamp(whole))

    def close(self) -> None:
        with self._lock:
            bag, self._bag = self._bag, None
        if bag:
            bag.close()


class RacerTf:
    """Writes one racer's TF from its other topics. So a bag has it without tf2_msgs, and has nobody else's."""

    def __init__(self, transforms: Transforms, write: Callable[[str, int, bytes], None]) -> None:
        self._transforms, self._write = transforms, write
        self._poses: dict[int, tuple[float, ...]] = {}  # by tick, until the aim comes too
        self._aims: dict[int, float] = {}
        write(topics.TF_STATIC, 0, transforms.static())

    def on_truth(self, tick: int, serialised: bytes) -> None:
        self._poses[tick] = cdr.peek_pose(serialised)
        self._write_if_whole(tick)

    def on_joints(self, tick: int, serialised: bytes) -> None:
        if self._transforms.aimed:
            self._aims[tick] = readers.read_joints(deserialize_message(serialised, JointState)).aim
            self._write_if_whole(tick)

    def _write_if_whole(self, tick: int) -> None:
        if tick in self._poses and (tick in self._aims or not self._transforms.aimed):
            self._write(
                topics.TF, tick, self._transforms.moving(tick, self._poses.pop(tick), self._aims.pop(tick, 0.0))
            )
