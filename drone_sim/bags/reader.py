"""The raw messages of a rosbag2, in MCAP or sqlite3 storage, whole or cut short."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from drone_sim.errors import InputError


def raw_messages(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each message's topic and CDR bytes. `path` is the bag's folder or a file in it."""
    if not path.exists():
        raise InputError(f"{path}: no such bag")
    path = path.parent if path.name == "metadata.yaml" else path
    files = (
        [path]
        if path.suffix == ".mcap" and path.is_file()
        else sorted(path.glob("*.mcap"), key=_split_number)
    )
    if files:
        for file in files:
            yield from _mcap_messages(file)
    elif path.suffix == ".db3" or (path / "metadata.yaml").exists():
        yield from _other_messages(path)
    else:
        raise InputError(f"{path}: not a bag, which is a folder with a metadata.yaml and .mcap or .db3 files")


def _split_number(file: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", file.stem)]


def _mcap_messages(path: Path) -> Iterator[tuple[str, bytes]]:
    """Read as a stream, since a killed recorder leaves no index."""
    topics: dict[int, str] = {}
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Message):
                    yield topics[record.channel_id], record.data
        except Exception as error:  # a cut surfaces in whichever parser or decompressor meets it
            if not topics:
                raise InputError(f"{path}: not an MCAP file, or cut before its first message") from error
            print(f"warning: {path} is cut or damaged; using what comes before that", file=sys.stderr)


def _other_messages(path: Path) -> Iterator[tuple[str, bytes]]:
    from rosbags.rosbag2 import Reader

    try:
        with Reader(path) as reader:
            for connection, _, serialised in reader.messages():
                yield connection.topic, bytes(serialised)
    except Exception as error:  # rosbags passes on its database's and its parser's own errors
        raise InputError(f"{path}: cannot be read as a bag: {error}") from error
