"""A training run's folder, which one process at a time may write."""

import fcntl
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from drone_sim.errors import InputError
from drone_sim.outputs.checks import Kind, Output, check_outputs
from drone_sim.support.files import PARTIAL


@contextmanager
def run_folder(folder: Path, files: Mapping[str, Kind], inputs: Iterable[str | Path | None] = ()) -> Iterator[None]:
    """Make and lock `folder`, and check the `files` that the run will write in it."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.resolve().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is not a directory" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write {folder}: {cause}") from None
    with locked(folder):
        try:
            check_outputs([Output("out", folder / name, kind) for name, kind in files.items()], inputs)
            yield
        finally:
            with suppress(OSError):  # a run that wrote nothing leaves nothing
                for each in made:
                    each.rmdir()


def remove_partial_files(folder: Path) -> None:
    """Those of a run that was killed as it saved. Each may be as large as a checkpoint."""
    for partial in folder.glob(PARTIAL.format("*")):
        partial.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lifts this lock when its process ends, however it ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder} is in use: another `drone-sim train` is writing it") from None
        except OSError:  # some clusters' file systems have no locks, and training must still work there
            pass
        yield
    finally:
        os.close(descriptor)
