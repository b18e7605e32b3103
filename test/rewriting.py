"""Copies of a bag as `ros2 bag record` or `ros2 bag convert` might have left it."""

from flights import STORED
from rosbags.rosbag2 import CompressionFormat, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from drone_sim.units import nanoseconds_to_tick

BAG = STORED / "bag"
TYPES = get_typestore(Stores.ROS2_JAZZY)


def rewrite(
    path, keep=lambda topic, tick: True, plugin=StoragePlugin.MCAP, compression=None, edit=None, source=BAG, under=("",)
):
    """On the wall clock, by another writer, with repeats. `edit(topic, message)` may change a message in place.

    There is a copy of the race in each of the namespaces `under`.
    """
    writer = Writer(path, version=9, storage_plugin=plugin)
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with Reader(source) as reader, writer:
        copies = {
            c.topic: [writer.add_connection(space + c.topic, c.msgtype, typestore=TYPES) for space in under]
            for c in reader.connections
        }
        for connection, time, serialised in reader.messages():
            if keep(connection.topic, nanoseconds_to_tick(time)):
                if edit:
                    edit(connection.topic, message := TYPES.deserialize_cdr(serialised, connection.msgtype))
                    serialised = TYPES.serialize_cdr(message, connection.msgtype)
                for copy in 2 * copies[connection.topic]:
                    writer.write(copy, time + 1_700_000_000 * 10**9, serialised)
    return path


def without(ticks, topic=""):
    """A `keep` that loses these ticks, of the topics whose names hold `topic`. The race's own topics stay."""
    return lambda name, tick: tick not in ticks or topic not in name or name.startswith("/race/")
