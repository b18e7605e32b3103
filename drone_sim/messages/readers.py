"""From messages to plain values. The readers take rclpy's messages and those of a bag alike, so they need no ROS."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from drone_sim.messages import topics
from drone_sim.scene import Shape
from drone_sim.settings.schema import Settings
from drone_sim.units import nanoseconds_to_tick


@dataclass(frozen=True)
class Status:
    """The referee's verdict on one racer for one tick."""

    episode: int  # counts every start, of a new seed or after a reset, from 0
    start_tick: int  # the clock's tick at which this episode began
    phase: str  # flying, waiting or finished
    wait: int  # ticks until the respawn
    score: int
    crashes: int  # in this episode, as is the score
    outcome: dict[str, Any] | None = None  # the episode's result, once it has finished
    seed: int | None = None  # older bags have none, and flew only the seed of their settings

    def seed_in(self, settings: Settings) -> int:
        return settings.options.seed if self.seed is None else self.seed

    def result(self, settings: Settings, tick: int) -> dict[str, Any]:
        """The outcome, or the count so far of an episode that was stopped on this tick."""
        course = {"course": settings.courses[0].name} if settings.courses else {}
        so_far = {"seed": self.seed_in(settings), "score": self.score, "crashes": self.crashes}
        return self.outcome or so_far | course | {"stopped_at": tick - self.start_tick}


class EpisodeStart(NamedTuple):
    """What the simulator announces before an episode's first tick."""

    episode: int  # as in `Status`
    seed: int
    start_tick: int


class Joints(NamedTuple):
    """What `thrust` commands, or `joint_states` reports."""

    thrusts: tuple[float, ...]  # N, for each rotor
    aim: float  # rad; the sensor's direction, or NaN if the message has none


def read_tick(stamp: Any) -> int:
    return nanoseconds_to_tick(stamp.sec * 10**9 + stamp.nanosec)


def read_wire(odometry: Any) -> tuple[float, ...]:
    """The 13 numbers that a vehicle's `decode` turns into a state."""
    pose, twist = odometry.pose.pose, odometry.twist.twist
    p, q, v, w = pose.position, pose.orientation, twist.linear, twist.angular
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z, w.x, w.y, w.z


def read_status(diagnostics: Any) -> Status:
    entry = diagnostics.status[0]
    return Status(phase=entry.message, **{pair.key: json.loads(pair.value) for pair in entry.values})


def read_episode(string: Any) -> EpisodeStart:
    fields = json.loads(string.data)
    return EpisodeStart(*(fields[name] for name in EpisodeStart._fields))


def read_joints(joints: Any, rotors: Sequence[str] | None = None) -> Joints:
    """Raises `ValueError` for a message that cannot be used.

    The joints named in `rotors` are found in any order. Without it the message is the simulator's, and is in order.
    """
    names = list(joints.name)
    rotors = rotors or [name for name in names if name != topics.SENSOR]
    if any(names.count(rotor) != 1 for rotor in rotors):
        raise ValueError(f"its names must include {', '.join(rotors[:-1])} and {rotors[-1]}, once each")
    places, efforts = [names.index(rotor) for rotor in rotors], joints.effort
    if max(places) >= len(efforts):
        raise ValueError("it needs an effort, in newtons, for each rotor")
    aimed = topics.SENSOR in names and names.index(topics.SENSOR) < len(joints.position)
    thrusts = tuple(map(efforts.__getitem__, places))
    aim = joints.position[names.index(topics.SENSOR)] if aimed else 0.0
    if not all(map(math.isfinite, (*thrusts, aim))):
        raise ValueError("it holds NaN or infinity")
    return Joints(thrusts, aim if aimed else np.nan)


def read_path(path: Any) -> np.ndarray:
    """(P, 3): the x, y and z of each pose, in m."""
    return np.array([_xyz(pose.pose.position) for pose in path.poses]).reshape(-1, 3)


def _xyz(point: Any) -> tuple[float, float, float]:
    return point.x, point.y, point.z


def read_scan(scan: Any) -> np.ndarray:
    """(R, 2): the range, in m, and the code of each ray that was cast."""
    beams = np.stack([scan.ranges, scan.intensities], axis=1)
    return beams[~np.isnan(beams[:, 0])]


def read_image(image: Any) -> np.ndarray:
    """(height, width, 3) bytes of red, green and blue."""
    return np.asarray(image.data, np.uint8).reshape(image.height, image.width, 3)


def read_shapes(markers: Any) -> tuple[Shape, ...]:
    """The shapes that `writers.marker` turned into a MarkerArray."""
    kinds: dict[int, Any] = {number: kind for kind, number in topics.MARKER_TYPES.items()}
    return tuple(
        Shape(
            name=marker.ns.partition("/")[2],
            kind=kinds[marker.type],
            points=tuple(map(_xyz, marker.points)),
            size=marker.scale.x / (1 if kinds[marker.type] in ("path", "lines") else 2),
            colour=(marker.color.r, marker.color.g, marker.color.b, marker.color.a),
        )
        for marker in markers.markers
    )


class Reader(NamedTuple):
    """What a topic carries, and how to read it."""

    type_name: str  # as ROS and a bag spell it
    read: Callable[[Any], Any]


# The stamped topics in each racer's namespace.
READERS = {
    topics.ODOM: Reader("nav_msgs/msg/Odometry", read_wire),
    topics.GROUND_TRUTH: Reader("nav_msgs/msg/Odometry", read_wire),
    topics.JOINTS: Reader("sensor_msgs/msg/JointState", read_joints),
    topics.STATUS: Reader("diagnostic_msgs/msg/DiagnosticArray", read_status),
    topics.SCENE: Reader("visualization_msgs/msg/MarkerArray", read_shapes),
    topics.IMAGE: Reader("sensor_msgs/msg/Image", read_image),
}
