"""The ways in which a controller fails, each named with its racer, tick and line."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from drone_sim.errors import ControllerError, DroneSimError
from drone_sim.racers.advice import advice_for
from drone_sim.settings.schema import Options, Racer
from drone_sim.support.child import Child, ChildLostError
from drone_sim.support.liveness import StackFrame, is_library, place

LOADING, STARTING = -2, -1  # in place of a tick: importing the controller, and making an instance


def failure(racer: str, tick: int, kind: str, cause: str, detail: str = "") -> ControllerError:
    """`cause` is one line, for the results. `detail`, such as a traceback, stands for it in the message."""
    when = {LOADING: "to load", STARTING: "to start"}.get(tick, f"on tick {tick}")
    words = f"\n{detail}" if detail else f" {cause}"
    return ControllerError(f"racer {racer} failed {when}:{words}", f"{kind}: {cause}", tick)


def raised(racer: str, tick: int, error: BaseException, advice: str = "") -> ControllerError:
    """For an exception out of a controller's code. Its traceback starts at the first line that the user wrote."""
    report = traceback.TracebackException.from_exception(error)
    own = next((k for k, frame in enumerate(report.stack) if not is_library(frame.filename)), None)
    del report.stack[: own or (len(report.stack) if tick == LOADING or isinstance(error, SyntaxError) else 1)]
    stack = [StackFrame(frame.filename, frame.lineno or 0, frame.name) for frame in reversed(report.stack)]
    where = f", at {place(stack)}" if stack else ""
    if isinstance(error, SystemExit):
        return failure(racer, tick, "exit", f"it called exit(){where}")
    summary = f"{type(error).__name__}: {error}".splitlines()[0][:200].removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        summary, where = f"{type(error).__name__}: {error.msg}", f", at {error.filename}, line {error.lineno}"
    kind = "memory" if isinstance(error, MemoryError) else "syntax" if isinstance(error, SyntaxError) else "exception"
    cause, detail = ". ".join(filter(None, [summary + where, advice])), "".join(report.format()).rstrip()
    return failure(racer, tick, kind, cause, "\n".join(filter(None, [detail, advice])))


@contextmanager
def blamed_on(racer: str, tick: int) -> Iterator[None]:
    """Name the racer for whatever the block raises, unless that is already explained."""
    try:
        yield
    except DroneSimError:
        raise
    except (Exception, SystemExit) as error:
        raise raised(racer, tick, error, advice_for(error)) from error


def allowance(options: Options, tick: int) -> tuple[int, float]:
    """A tick, with the seconds of own time that a controller may spend on it. 0 is no limit."""
    return tick, options.timeout and (options.timeout if tick >= 0 else options.start_timeout)


def watched(child: Child, racer: str, stage: Callable[[], tuple[int, float]], memory: float = 0.0) -> Any:
    """The next message of a child that runs a racer's code. `stage()` gives its tick, and the seconds allowed.

    It may take `memory` GB, and 0 is no limit.
    """
    try:
        return child.receive(stage, memory)
    except ChildLostError as lost:
        tick = stage()[0]
        option = {"hang": "timeout" if tick >= 0 else "start_timeout", "memory": "memory"}.get(lost.kind)
        raise failure(
            racer, tick, lost.kind, f"{lost} (raise {option} if it needs more)" if option else str(lost)
        ) from None


class Failure(NamedTuple):
    """Why a controller has no result."""

    fault: str  # one line, which starts with its kind
    message: str  # in full, with any traceback
    when: dict[str, Any]  # the tick, the seed and the course, as far as they are known

    @classmethod
    def of(cls, error: DroneSimError) -> "Failure":
        if not isinstance(error, ControllerError):
            return cls(f"refused: {error}", str(error), {})
        return cls(error.fault, str(error), {"tick": error.tick} | error.episode if error.tick >= 0 else {})

    def entry(self) -> dict[str, Any]:
        """As the results file has it."""
        return {"fault": self.fault} | self.when


def describe_failure(entry: dict[str, Any]) -> str:
    """One line for an entry of a results file's `failures`."""
    when = ", ".join(f"{key} {entry[key]}" for key in ("tick", "seed", "course") if key in entry)
    return f"{entry['fault']} [{when or 'before the first tick'}]"


def is_its_own(error: DroneSimError, racer: Racer) -> bool:
    """Whether an error is a racer's failure, and not a mistake in the command that must end it."""
    return isinstance(error, ControllerError) or racer._found
