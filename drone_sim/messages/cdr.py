"""Looks into a serialised message, without the cost of deserialising it.

ROS serialises as CDR: four bytes that name the encoding, and then the fields in order.
"""

import struct

from drone_sim.units import nanoseconds_to_tick

_STAMP = struct.Struct("<iI")  # seconds and nanoseconds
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
