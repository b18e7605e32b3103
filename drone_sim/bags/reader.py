"""The raw messages of a rosbag2, in MCAP or sqlite3 storage, whole or cut short."""

import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from drone_sim.errors import InputError
from drone_sim.view.progress import progress_bar

REPORT_EVERY = 2000  # messages


def raw_messages(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each message's topic and CDR bytes. `path` is the bag's folder or a file in it."""
    if not path.exists():
        raise InputError(f"{path}: no such bag")
    path = path.parent if path.name == "metadata.yaml" else path
    readers = {".mcap": _mcap_messages, ".db3": _sqlite_messages}
    files = [file for file in (path.iterdir() if path.is_dir() else [path]) if file.suffix in readers]
    if not files:
        hint = "; unpack a compressed one with `ros2 bag convert`" if any(path.glob("*.zstd")) else ""
        raise InputError(f"{path}: not a bag, which is a folder of .mcap or .db3 files{hint}")
    with progress_bar(f"reading {path.name}", sum(file.stat().st_size for file in files)) as update:
        done = 0
        for file in sorted(files, key=_split_number):
            for number, (topic, serialised, position) in enumerate(readers[file.suffix](file)):
                if number % REPORT_EVERY == 0:
                    update(completed=done + position)
                yield topic, serialised
            done += file.stat().st_size


def _split_number(file: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", file.stem)]


def _mcap_messages(path: Path) -> Iterator[tuple[str, bytes, int]]:
    """With how far into the file each is. It is read as a stream, since a killed recorder leaves no index."""
    topics: dict[int, str] = {}
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Message):
                    yield topics[record.channel_id], record.data, file.tell()
        except Exception as error:  # a cut surfaces in whichever parser or decompressor meets it
            if not topics:
                raise InputError(f"{path}: not an MCAP file, or cut before its first message") from error
            print(f"warning: {path} is cut or damaged; using what comes before that", file=sys.stderr)


def _sqlite_messages(path: Path) -> Iterator[tuple[str, bytes, int]]:
    query = "SELECT name, data FROM messages JOIN topics ON topics.id = topic_id ORDER BY messages.id"
    # Without a write-ahead log to merge, nothing need be written, so a read-only folder works.
    access = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True)) as database:
            position = 0
            for topic, serialised in database.execute(query):
                position += len(serialised)
                yield topic, serialised, position
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: not a whole sqlite3 bag; it may have been cut ({error})") from None
