"""Writing files so that a failure leaves what was there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from drone_sim.errors import DroneSimError, InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write. After a crash or a full disk, `path` has its old content or all of the new."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.partial")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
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


def check_writable(path: Path, *, directory: bool = False) -> None:
    """Fail now, not after the work, if the file or directory cannot be made."""
    if path.exists() and path.is_dir() != directory:
        raise InputError(f"cannot write {path}: it is {'not ' if directory else ''}a directory")
    if path.exists() and not path.is_dir() and not path.is_file():
        return
    folder = next(p for p in ([path] if directory else []) + list(path.parents) if p.exists())
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
