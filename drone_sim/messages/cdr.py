"""Looks into a serialised message, without the cost of deserialising it, and serialises TF without its package.

ROS serialises as CDR: four bytes that name the encoding, and then the fields in order. A number is aligned to
its own size, counting from the first field. A string is its length, its bytes and a zero.
"""

import struct
from collections.abc import Sequence

from drone_sim.units import nanoseconds_to_tick, tick_to_nanoseconds

_STAMP = struct.Struct("<iI")  # seconds and nanoseconds
_LENGTH, _POSE = struct.Struct("<I"), struct.Struct("<7d")
_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_FIRST_FIELD = 4  # offset in bytes, as are those below
_AFTER_STAMP = _FIRST_FIELD + _STAMP.size
_FIRST_MARKER = _FIRST_FIELD + 4  # a MarkerArray starts with its length
_AFTER_MARKER_STAMP = _FIRST_MARKER + _STAMP.size


def peek_tick(serialised: bytes, offset: int = _FIRST_FIELD) -> int:
    """The tick of a message that starts with a stamp, or has one at `offset`."""
    seconds, nanoseconds = _STAMP.unpack_from(serialised, offset)
    return nanoseconds_to_tick(seconds * 10**9 + nanoseconds)


def peek_marker_tick(serialised: bytes) -> int:
    """The tick of a MarkerArray's first marker."""
    return peek_tick(serialised, _FIRST_MARKER)


def has_stamp(serialised: bytes) -> bool:
    """Whether a message is long enough for either way of peeking. An empty MarkerArray is not."""
    return len(serialised) > _AFTER_MARKER_STAMP


def after_stamp(serialised: bytes) -> bytes:
    """The rest of a stamped message. If it equals that of the last, the message need not be read again."""
    return serialised[_AFTER_STAMP:]


def _aligned(offset: int, size: int) -> int:
    return offset + (_FIRST_FIELD - offset) % size


def peek_pose(odometry: bytes) -> tuple[float, ...]:
    """An Odometry's position and quaternion, which follow its stamp and the names of two frames."""
    offset = _AFTER_STAMP
    for _ in range(2):
        offset = _aligned(offset + _LENGTH.size + _LENGTH.unpack_from(odometry, offset)[0], _LENGTH.size)
    return _POSE.unpack_from(odometry, _aligned(offset, 8))


class TransformWriter:
    """Serialises `tf2_msgs/TFMessage` for a fixed list of parent and child frames."""

    def __init__(self, links: Sequence[tuple[str, str]]) -> None:
        self._message = message = bytearray(_LITTLE_ENDIAN + _LENGTH.pack(len(links)))
        self._offsets: list[tuple[int, int]] = []  # of each transform's stamp and pose

        def append(field: bytes, alignment: int) -> int:
            offset = _aligned(len(message), alignment)
            message.extend(bytes(offset - len(message)) + field)
            return offset

        for link in links:
            stamp = append(bytes(_STAMP.size), 4)
            for name in map(str.encode, link):
                append(_LENGTH.pack(len(name) + 1) + name + b"\0", 4)
            self._offsets.append((stamp, append(bytes(_POSE.size), 8)))

    def write(self, tick: int, poses: Sequence[Sequence[float]]) -> bytes:
        """`poses` has each child's position and quaternion in its parent."""
        time = divmod(tick_to_nanoseconds(tick), 10**9)
        for (stamp, place), pose in zip(self._offsets, poses, strict=True):
            _STAMP.pack_into(self._message, stamp, *time)
            _POSE.pack_into(self._message, place, *pose)
        return bytes(self._message)
