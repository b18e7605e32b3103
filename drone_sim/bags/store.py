"""A bag's stamped messages by tick. They wait in a temporary database, so a long bag takes no more memory."""

import sqlite3
import struct
import weakref
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from drone_sim.bags.reader import no_room
from drone_sim.errors import InputError
from drone_sim.messages import cdr
from drone_sim.messages.readers import READERS

_types = cache(lambda: get_typestore(Stores.ROS2_JAZZY))
SPAN = 2**40  # a message's key is its topic's number times this, plus its tick


def deserialise(serialised: bytes, kind: str) -> Any:
    """`kind` is a type's name, such as `std_msgs/msg/String`. Raises `ValueError` if the bytes are not one."""
    try:
        return _types().deserialize_cdr(serialised, kind)
    except (SerdeError, struct.error, AssertionError, IndexError) as error:
        raise ValueError(f"not a {kind}") from error


class Store:
    def __init__(self, messages: Iterable[tuple[str, int, bytes]]) -> None:
        """Each message is a topic, a tick and CDR bytes. Of two with the same tick, the later is kept."""
        self._database = database = sqlite3.connect("")
        weakref.finalize(self, database.close)
        self._bases: dict[str, int] = defaultdict(count(0, SPAN).__next__)
        rows = ((self._bases[topic] + tick, data) for topic, tick, data in messages if tick >= 0)
        try:
            database.executescript("PRAGMA journal_mode = OFF; CREATE TABLE messages (key INTEGER PRIMARY KEY, data)")
            database.executemany("INSERT OR REPLACE INTO messages VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise no_room(error) from None

    def ticks(self, topic: str, start: int = 0, limit: int = -1) -> np.ndarray:
        """The topic's recorded ticks from `start` on, in order. A `limit` of -1 gives them all."""
        base, query = self._bases[topic], "SELECT key FROM messages WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
        rows = self._database.execute(query, (base + start, base + SPAN, limit))
        return np.fromiter((key - base for (key,) in rows), int)

    def latest(self, topic: str, tick: int) -> bytes | None:
        """The topic's last message up to and including this tick, if there is one."""
        query = "SELECT data FROM messages WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1"
        base = self._bases[topic]
        row = self._database.execute(query, (base, base + int(tick))).fetchone()
        return row[0] if row else None


class Series:
    """One of a racer's stamped topics. A message is deserialised only when it is asked for."""

    def __init__(self, store: Store, racer: str, topic: str) -> None:
        self._store, self._topic = store, f"/{racer}/{topic}"
        self._kind, self._read = READERS[topic]
        self.first: int | None = next(iter(store.ticks(self._topic, limit=1).tolist()), None)
        self._content = b""  # of the message last read, after its stamp
        self._value: Any = None

    def __bool__(self) -> bool:
        return self.first is not None

    def ticks(self) -> np.ndarray:
        return self._store.ticks(self._topic)

    def at(self, tick: int) -> Any:
        """The latest value up to this tick, or None before the first."""
        if (serialised := self._store.latest(self._topic, tick)) is None:
            return None
        if (content := cdr.after_stamp(serialised)) != self._content:
            try:
                self._content, self._value = content, self._read(deserialise(serialised, self._kind))
            except (ValueError, TypeError, LookupError) as error:
                raise InputError(f"the bag's {self._topic} holds a message that is not ours ({error})") from None
        return self._value

    def nearest(self, tick: int, start: int) -> Any:
        """The latest value from `start` up to `tick`, or failing that the first that follows."""
        return self.at(max([tick, *self._store.ticks(self._topic, start, 1).tolist()]))
