"""A child process for a user's code. Whatever that code does, its parent lives to say what happened.

This guards against accidents. It is no sandbox: the child has all the rights of its parent.
"""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import psutil

from drone_sim.errors import EXPLAINED
from drone_sim.support.capture import redirect_to_capture, trim_capture
from drone_sim.support.liveness import StackFrame, Watchdog, family, place, stack_of

POLL = 0.1  # s
RUNAWAY = 0.25  # GB; a call that takes this much more memory while it hangs is put down to that
Work = Callable[[Connection], None]  # runs in the child, and sends its answers over the connection


class ChildLostError(Exception):
    """The child gave no answer, and has been ended. `kind` is hang, memory, exit or death."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


class Child:
    """Use `fork` or `spawn` to start one, in a `with` block or with a call of `close` to follow."""

    def __init__(self, process: psutil.Process, connection: Connection, lifeline: Connection) -> None:
        self._process, self._connection, self._lifeline = process, connection, lifeline
        self._watchdog = Watchdog(process.pid)
        self._inherited = _resident(psutil.Process())
        self._asked = False  # whether the child owes us its stack

    @classmethod
    def fork(cls, work: Work) -> "Child":
        """A copy of this process. It starts in milliseconds, but no other thread may be at work in Python."""
        (connection, theirs), (lifeline, their_lifeline) = Pipe(), Pipe()
        _flush_output()
        if not (pid := os.fork()):
            connection.close()
            lifeline.close()
            redirect_to_capture()
            _serve(work, theirs, their_lifeline)
        theirs.close()
        their_lifeline.close()
        return cls(psutil.Process(pid), connection, lifeline)

    @classmethod
    def spawn(cls, work: Work) -> "Child":
        """A new interpreter. `work` must be a module's function."""
        (connection, theirs), (lifeline, their_lifeline) = Pipe(), Pipe()
        with theirs, their_lifeline:
            ends = theirs.fileno(), their_lifeline.fileno()
            program = (
                f"import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = {sys.path!r}; "
                f"from {__name__} import _spawned; _spawned{ends}"
            )
            process = psutil.Popen([sys.executable, "-c", program], pass_fds=ends)
        connection.send(work)
        return cls(process, connection, lifeline)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        self.close(patience=0.0 if kind else 10.0)

    def send(self, message: Any) -> None:
        with suppress(ConnectionError):  # `receive` will say how it ended
            self._connection.send(message)

    def receive(self, stage: Callable[[], tuple[object, float]], memory: float = 0.0) -> Any:
        """The child's next message. An exception that it sends is raised here.

        `stage()` names what the child is doing, and gives the seconds of own time that this may take.
        The child may hold `memory` GB more than this process did when it began, and 0 is no limit.
        """
        watched: object = None
        last_seen: list[StackFrame] = []
        held_before = 0.0
        self._watchdog.restart()
        trim_capture()
        while not self._connection.poll(POLL):
            trim_capture()
            stack = self._stack()
            (now, limit), held = stage(), _resident(self._process) - self._inherited
            last_seen = stack or last_seen
            if now != watched:
                watched, last_seen, held_before = now, stack, held
                self._watchdog.restart()
            overdue = self._watchdog.overdue(limit, stack)
            if 0 < memory < held or (overdue and held > held_before + RUNAWAY):
                self.close(patience=0.0)
                raise ChildLostError("memory", f"it has taken {held:.1f} GB, at {place(last_seen)}")
            if overdue:
                self.close(patience=0.0)
                raise ChildLostError("hang", f"no answer for {limit:g} s, at {place(last_seen)}")
        try:
            message = self._connection.recv()
        except (EOFError, ConnectionError):
            raise _describe_end(self.close(patience=1.0)) from None
        if isinstance(message, Exception):
            raise message
        return message

    def _stack(self) -> list[StackFrame]:
        """Where the child is. It cannot say while compiled code holds its interpreter."""
        with suppress(EOFError, ConnectionError):
            if not self._asked:
                self._lifeline.send(None)
            self._asked = not self._lifeline.poll(POLL)
            if not self._asked:
                return self._lifeline.recv()
        return []

    def close(self, patience: float = 10.0) -> int | None:
        """Give the child `patience` seconds to finish, then end it. Returns its exit status."""
        self._connection.close()
        try:
            status = self._process.wait(patience)
        except psutil.TimeoutExpired:
            for process in family(self._process.pid):
                with suppress(psutil.Error):
                    process.kill()
            status = self._process.wait()
        self._lifeline.close()
        return status


def _resident(process: psutil.Process) -> float:
    """GB of memory that a process holds."""
    with suppress(psutil.Error):
        return process.memory_info().rss / 1e9
    return 0.0


def _describe_end(status: int | None) -> ChildLostError:
    if status is not None and status < 0:
        return ChildLostError("death", f"its process was killed by {signal.Signals(-status).name}")
    return ChildLostError("exit", f"its process ended with status {status}")


def _spawned(connection: int, lifeline: int) -> None:
    ours = Connection(connection)
    _serve(lambda ours: ours.recv()(ours), ours, Connection(lifeline))


def _serve(work: Work, connection: Connection, lifeline: Connection) -> NoReturn:
    status = 1
    try:
        gc.freeze()  # what was inherited is not ours to collect or flush
        atexit._clear()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and decides what follows
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.SIG_DFL)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)  # so that the last words before a hang are seen
        threading.Thread(target=_attend_parent, args=(lifeline, threading.get_ident()), daemon=True).start()
        with suppress(EOFError, ConnectionError):  # the parent has no more need of us
            try:
                work(connection)
            except EXPLAINED as error:
                connection.send(error)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        _finish()
        os._exit(status)


def _attend_parent(lifeline: Connection, thread: int) -> None:
    """Say where `thread` is whenever the parent asks, and end with the parent."""
    with suppress(EOFError, OSError):
        while True:
            lifeline.recv()
            lifeline.send(stack_of(thread))
    os._exit(1)


def _finish() -> None:
    """What the end of a program does for the user's code: run its exit handlers, and save its open files."""
    atexit._run_exitfuncs()
    for file in gc.get_objects():
        if issubclass(type(file), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            with suppress(OSError, ValueError):
                file.flush()
    _flush_output()


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()


def end_with(parent: int) -> None:
    """Make this process end when its parent does, even if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
