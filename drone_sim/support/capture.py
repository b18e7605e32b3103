"""Keeps what child processes print, in place of showing it."""

import os
import sys
import tempfile
from contextvars import ContextVar

KEPT = 50_000  # bytes from the start, and as many from the end
GAP = "\n[...]\n"
SPILL = 2**23  # bytes at which the middle is dropped from the file

_current: ContextVar["Capture | None"] = ContextVar("capture", default=None)


class Capture:
    """Within its `with` block, forked children write to a temporary file. `text` has it afterwards."""

    text = ""

    def __enter__(self) -> "Capture":
        self._file, self._cut = tempfile.TemporaryFile("a+b", buffering=0), False
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        with self._file:
            descriptor = self._file.fileno()
            size = os.fstat(descriptor).st_size
            head, tail = os.pread(descriptor, KEPT, 0), os.pread(descriptor, KEPT, max(KEPT, size - KEPT))
        gap = GAP.encode() if self._cut or size > 2 * KEPT else b""
        self.text = (head + gap + tail).decode(errors="replace")


def abridged(text: str) -> str:
    """Several captures' text, cut to the length of one."""
    return text if len(text) <= 2 * KEPT + len(GAP) else text[:KEPT] + GAP + text[-KEPT:]


def trim_capture() -> None:
    """Call this now and then, so that a child that prints without end cannot fill the disk."""
    if (capture := _current.get()) and (size := os.fstat(capture._file.fileno()).st_size) > SPILL:
        tail = os.pread(capture._file.fileno(), KEPT, size - KEPT)
        capture._file.truncate(KEPT)
        capture._file.write(tail)
        capture._cut = True


def redirect_to_capture() -> None:
    """In a child that has just been forked. It then has no input either, since nobody would see its prompt."""
    if capture := _current.get():
        _current.set(None)  # its own children inherit the streams, and leave the trimming to our parent
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(capture._file.fileno(), 1)
        os.dup2(capture._file.fileno(), 2)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        sys.stdout = sys.stderr = open(1, "w", encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
