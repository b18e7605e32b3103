"""Writing files so that a failure leaves what was there."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drone_sim.errors import DroneSimError

PARTIAL = ".drone_sim-{}.partial"
STDOUT, STDERR = 1, 2


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write. After a crash or a full disk, `path` has its old content or all of the new."""
    target = path.resolve()
    partial = target.parent / PARTIAL.format(secrets.token_hex(8))  # a name that nobody else has
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if stream := standard_stream(path):  # nor must a log to which the shell sends our output
            sys.stdout.flush()
            with open(stream, "wb", closefd=False) as log:
                log.write(partial.read_bytes())
            return
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise DroneSimError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def standard_stream(path: Path) -> int | None:
    """`STDOUT` or `STDERR`, if that is where `path` leads."""
    for stream in (STDOUT, STDERR):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(stream)):
                return stream
    return None
