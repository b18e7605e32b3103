"""Writes a rosbag2 in MCAP storage that stays readable, up to the last flush, if the process is killed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from drone_sim.errors import DroneSimError
from drone_sim.support.files import write_atomically

METADATA_VERSION = 8  # the newest that every supported rosbag2 reads
_FOR_EVER = {"sec": 9223372036, "nsec": 854775807}
# Keep last, reliable, transient local: what `ros2 bag play` will offer, in version 8's numbering.
OFFERED_QOS = yaml.safe_dump(
    [
        {"history": 1, "depth": 64, "reliability": 1, "durability": 1, "liveliness": 1}
        | {name: dict(_FOR_EVER) for name in ("deadline", "lifespan", "liveliness_lease_duration")}
        | {"avoid_ros_namespace_conventions": False}
    ]
)


class BagWriter:
    def __init__(self, directory: Path) -> None:
        self._directory, self._path = directory, directory / f"{directory.name}_0.mcap"
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, tuple[int, str]] = {}
        self._counts: Counter[str] = Counter()
        self._end, self._described, self._broken = 0, False, False
        with self._errors_named():
            directory.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("xb")
            self._writer = Writer(self._file)
            self._writer.start(profile="ros2")

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._broken = True
            raise DroneSimError(f"cannot write the bag {self._directory}: {error.strerror}") from None

    def add_topic(self, topic: str, kind: str) -> None:
        """`kind` is a name such as nav_msgs/msg/Odometry."""
        if kind not in self._schemas:
            definition, _ = self._types.generate_msgdef(kind, ros_version=2)
            self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", definition.encode())
        metadata = {"offered_qos_profiles": OFFERED_QOS, "topic_type_hash": self._types.hash_rihs01(kind)}
        self._channels[topic] = (
            self._writer.register_channel(topic, "cdr", self._schemas[kind], metadata),
            kind,
        )

    def write(self, topic: str, nanoseconds: int, serialised: bytes) -> None:
        """Add CDR bytes to a topic that `add_topic` has declared. `nanoseconds` is their time in the bag."""
        self._counts[topic] += 1
        self._end = max(self._end, nanoseconds)
        try:
            self._writer.add_message(self._channels[topic][0], nanoseconds, serialised, nanoseconds)
        except OSError:
            with self._errors_named():
                raise

    def flush(self) -> None:
        with self._errors_named():
            self._writer.flush()
        if not self._described:  # so that even a killed run leaves a folder that tools take for a bag
            self._described = True
            write_atomically(
                self._directory / "metadata.yaml",
                self._dump({"rosbag2_bagfile_information": self._describe()}).encode(),
            )

    def close(self) -> None:
        if self._broken:
            return
        information = self._describe()
        with self._errors_named(), self._file:
            self._writer.add_metadata("rosbag2", {"serialized_metadata": self._dump(information)})
            self._writer.finish()
        write_atomically(
            self._directory / "metadata.yaml",
            self._dump({"rosbag2_bagfile_information": information}).encode(),
        )

    @staticmethod
    def _dump(value: Any) -> str:
        return yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False)

    def _describe(self) -> dict[str, Any]:
        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": 0},
                "duration": {"nanoseconds": self._end},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": OFFERED_QOS,
                    "type_description_hash": self._types.hash_rihs01(kind),
                },
                "message_count": self._counts[topic],
            }
            for topic, (_, kind) in self._channels.items()
        ]
        return {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent()}],
            "custom_data": None,
            "ros_distro": "",
        }
