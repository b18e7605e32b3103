"""The ways in which a controller fails, each named with its racer, tick and line."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from drone_sim.errors import ControllerError, DroneSimError
from drone_sim.settings.schema import Options
from drone_sim.support.child import Child, ChildLostError
from drone_sim.support.liveness import StackFrame, is_library, place

LOADING, STARTING = -2, -1  # in place of a tick: importing the controller, and making an instance


def failure(racer: str, tick: int, kind: str, cause: str, detail: str = "") -> ControllerError:
    """`cause` is one line, for the results. `detail`, such as a traceback, stands for it in the message."""
    when = {LOADING: "to load", STARTING: "to start"}.get(tick, f"on tick {tick}")
    words = f"\n{detail}" if detail else f" {cause}"
    return ControllerError(f"racer {racer} failed {when}:{words}", f"{kind}: {cause}")


def raised(racer: str, tick: int, error: BaseException) -> ControllerError:
    """For an exception out of a controller's code. Its traceback starts at the first line that the user wrote."""
    report = traceback.TracebackException.from_exception(error)
    own = next((k for k, frame in enumerate(report.stack) if not is_library(frame.filename)), None)
    del report.stack[: len(report.stack) if own is None and isinstance(error, SyntaxError) else own or 1]
    stack = [StackFrame(frame.filename, frame.lineno or 0, frame.name) for frame in reversed(report.stack)]
    where = f", at {place(stack)}" if stack else ""
    if isinstance(error, SystemExit):
        return failure(racer, tick, "exit", f"it called exit(){where}")
    summary = f"{type(error).__name__}: {error}".splitlines()[0][:200].removesuffix(": ")
    return failure(racer, tick, "exception", summary + where, "".join(report.format()).rstrip())


@contextmanager
def blamed_on(racer: str, tick: int) -> Iterator[None]:
    """Name the racer for whatever the block raises, unless that is already explained."""
    try:
        yield
    except DroneSimError:
        raise
    except (Exception, SystemExit) as error:
        raise raised(racer, tick, error) from error


def allowance(options: Options, tick: int) -> tuple[int, float]:
    """A tick, with the seconds of own time that a controller may spend on it. 0 is no limit."""
    return tick, options.timeout and (options.timeout if tick >= 0 else options.start_timeout)


def watched(child: Child, racer: str, stage: Callable[[], tuple[int, float]]) -> Any:
    """The next message of a child that runs a racer's code. `stage()` gives its tick, and the seconds allowed."""
    try:
        return child.receive(stage)
    except ChildLostError as lost:
        tick = stage()[0]
        remedy = f" (raise {'timeout' if tick >= 0 else 'start_timeout'} if it needs longer)" * (lost.kind == "hang")
        raise failure(racer, tick, lost.kind, str(lost) + remedy) from None
