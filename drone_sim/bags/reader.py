"""The raw messages of a rosbag2: in MCAP or sqlite3 storage, split or not, compressed or not, whole or cut short."""

import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from drone_sim.errors import DroneSimError, InputError
from drone_sim.support.progress import progress_bar

REPORT_EVERY = 2000  # messages
COMPRESSED = ".zstd"  # what rosbag2 adds to the name of a file that it compresses whole


def warn(words: str) -> None:
    print(f"warning: {words}", file=sys.stderr)


def raw_messages(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each message's topic and CDR bytes. `path` is the bag's folder or a file in it."""
    if not path.exists():
        raise InputError(f"{path}: no such bag")
    path = path.parent if path.name == "metadata.yaml" else path
    splits, decompressor = _splits(path), zstandard.ZstdDecompressor()
    count, damaged = 0, []
    with progress_bar(f"reading {path.name}", len(splits)) as update:
        for done, split in enumerate(splits):
            with _unpacked(split) as file:
                size = file.stat().st_size
                try:
                    for topic, stored, position in READERS[split.suffix](file):
                        if count % REPORT_EVERY == 0:
                            update(completed=done + position / size)
                        # Compression by message shows in the first bytes, since CDR starts with a zero.
                        compressed = stored.startswith(zstandard.FRAME_HEADER)
                        yield topic, decompressor.decompress(stored) if compressed else stored
                        count += 1
                except OSError:
                    raise
                except Exception:  # a cut surfaces in whichever parser or decompressor meets it
                    damaged.append(split)
    if damaged and not count:
        raise InputError(f"{damaged[0]}: not a bag's file, or cut before its first message")
    for split in damaged:
        warn(f"{split} is cut or damaged; using what can be read")


def _splits(path: Path) -> list[Path]:
    """The bag's files in order, named as when unpacked. A killed recorder leaves no metadata to list them."""
    # macOS puts a hidden `._name` beside each file that it copies to a foreign disk.
    files = [file for file in path.iterdir() if not file.name.startswith("._")] if path.is_dir() else [path]
    unpacked = {file.with_name(file.name.removesuffix(COMPRESSED) or file.name) for file in files}
    if not (splits := [file for file in unpacked if file.suffix in READERS]):
        raise InputError(f"{path}: not a bag, which is a folder of .mcap or .db3 files")
    return sorted(splits, key=lambda file: ([int(digits) for digits in re.findall(r"\d+", file.stem)], file))


@contextmanager
def _unpacked(split: Path) -> Iterator[Path]:
    """Yields the plain file, or a temporary copy of the compressed one.

    Where both exist the longer counts: an interrupted player cuts the first, an interrupted recorder the second.
    """
    compressed = split.with_name(split.name + COMPRESSED)
    if not compressed.exists():
        yield split
        return
    with compressed.open("rb") as source, TemporaryDirectory() as folder:
        copy = Path(folder) / split.name
        try:
            with copy.open("wb") as target, suppress(zstandard.ZstdError):  # the reader reports the damage
                zstandard.ZstdDecompressor().copy_stream(source, target)
        except OSError as error:
            raise no_room(error.strerror) from None
        yield split if split.exists() and split.stat().st_size > copy.stat().st_size else copy


def no_room(cause: object) -> DroneSimError:
    """The error for a temporary folder that cannot hold an unpacked bag."""
    return DroneSimError(f"cannot unpack the bag into the temporary folder ({cause}); set TMPDIR")


def _mcap_messages(path: Path) -> Iterator[tuple[str, bytes, int]]:
    """With how far into the file each is. It is read as a stream, since a killed recorder leaves no index."""
    topics: dict[int, str] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, Channel):
                topics[record.id] = record.topic
            elif isinstance(record, Message):
                yield topics[record.channel_id], record.data, file.tell()


def _sqlite_messages(path: Path) -> Iterator[tuple[str, bytes, int]]:
    query = "SELECT name, data FROM messages JOIN topics ON topics.id = topic_id ORDER BY messages.id"
    # Without a write-ahead log to merge, nothing need be written, so a read-only folder works.
    access = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{access}", uri=True)) as database:
        position = 0
        for topic, serialised in database.execute(query):
            position += len(serialised)
            yield topic, serialised, position


READERS = {".mcap": _mcap_messages, ".db3": _sqlite_messages}
