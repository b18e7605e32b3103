"""Tells a process that is slow, suspended or compiling from one that hangs.

Every timeout is measured in *own time*: wall time, less what the processes concerned spent waiting for a core.
It starts again from zero whenever one of them is found suspended, or waiting for a disk.
"""

import os
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import psutil

LOOK_EVERY = 0.2  # s between two looks at the processes
LONGEST_COMPILE = 1800.0  # s of wall time, after which even a compiler counts as hung

LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
PREPARING = ("importlib._bootstrap", "/numba/core/", "/jax/_src/compiler", "/torch/_dynamo/", "/torch/_inductor/")
PLATFORM = tuple(f"{Path(__file__).parents[2] / package}/" for package in ("drone_sim", "drone_controllers"))


class Usage(NamedTuple):
    running: float  # s that a thread has spent on a core
    queued: float  # s that it has spent waiting for one


class OwnTime:
    """A stopwatch for some processes, their descendants and this one. Read it several times a second."""

    def __init__(self, pids: Callable[[], Collection[int]] = tuple) -> None:
        self._pids = pids
        self.restart()

    def restart(self) -> None:
        self._looked = time.monotonic()
        self._wall = self._seconds = 0.0
        self._first: dict[str, Usage] = {}  # by thread

    def seconds(self) -> float:
        """Own time since the last restart."""
        now = time.monotonic()
        if now - self._looked < LOOK_EVERY:
            return self._seconds
        # A longer gap means that this process stood still too.
        self._wall += min(now - self._looked, 2 * LOOK_EVERY)
        self._looked = now
        running = queued = 0.0
        for pid in self._pids():
            if (threads := _threads(pid, int(now / LOOK_EVERY))) is None:
                self.restart()
                return 0.0
            for thread, usage in threads.items():
                first = self._first.setdefault(thread, usage)
                running, queued = max(running, usage.running - first.running), max(queued, usage.queued - first.queued)
        self._seconds = min(self._wall, max(running, self._wall - queued))
        return self._seconds


@lru_cache(64)
def _threads(pid: int, moment: int) -> dict[str, Usage] | None:
    """Each thread of a process and its descendants, or None if one is held up. A `moment` is read once."""
    threads = {}
    for process in family(pid):
        with suppress(psutil.Error, OSError):  # it may end meanwhile
            if process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
                return None
            for task in Path(f"/proc/{process.pid}/task").iterdir():  # only Linux counts the wait for a core
                if (task / "stat").read_bytes().rpartition(b") ")[2].startswith(b"D"):
                    return None
                running, queued, _ = (task / "schedstat").read_bytes().split()
                threads[task.name] = Usage(int(running) / 1e9, int(queued) / 1e9)
    return threads


def family(pid: int) -> list[psutil.Process]:
    """A process and all its descendants."""
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def has_ended(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class StackFrame(NamedTuple):
    file: str
    line: int
    function: str


def stack_of(thread: int | None) -> list[StackFrame]:
    """What a thread of this process is doing, from the innermost call outward."""
    frame = sys._current_frames().get(thread or 0)
    frames = traceback.walk_stack(frame) if frame else ()
    return [StackFrame(each.f_code.co_filename, line or 0, each.f_code.co_name) for each, line in frames]


def is_library(file: str) -> bool:
    """Whether a source file is Python's, an installed package's or ours, and so not the user's."""
    return file.startswith((*LIBRARIES, *PLATFORM, "<")) or "-packages/" in file


def place(stack: Sequence[StackFrame]) -> str:
    """The innermost line that the user wrote, or else the innermost of all."""
    frame = next((frame for frame in stack if not is_library(frame.file)), stack[0] if stack else None)
    return f"{frame.file}, line {frame.line}" if frame else "compiled code"


class Watchdog:
    """Times one call in own time. Compiling, importing a library and sitting in a debugger do not count."""

    def __init__(self, pid: int) -> None:
        self._clock = OwnTime(lambda: {pid, os.getpid()})
        self.restart()

    def restart(self) -> None:
        self._began = time.monotonic()
        self._clock.restart()

    def overdue(self, limit: float, stack: Sequence[StackFrame]) -> bool:
        """`limit` is in seconds, and 0 is none. `stack` is where the call is now, if that is known."""
        if any(frame.file.endswith("/bdb.py") for frame in stack):
            self.restart()
        elif _is_preparing(stack) and time.monotonic() < self._began + LONGEST_COMPILE:
            self._clock.restart()
        return bool(limit) and self._clock.seconds() > limit


def _is_preparing(stack: Sequence[StackFrame]) -> bool:
    """Whether library code is compiling or being imported, and has not called back into the user's."""
    in_libraries = takewhile(lambda frame: is_library(frame.file), stack)
    return any(word in frame.file for frame in in_libraries for word in PREPARING)
