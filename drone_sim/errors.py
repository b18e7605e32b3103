"""The failures that are reported as one message, with no traceback of ours."""

from collections.abc import Iterable
from difflib import get_close_matches

INSTALL_RECIPE = 'follow "Install" in the drone_sim README'
EXTRAS = {"torch": "train", "gymnasium": "train", "tensorboard": "train", "distributed": "cluster"}


class DroneSimError(Exception):
    """Something the user can put right. The message names the cause."""


class InputError(DroneSimError, ValueError):
    """A bad option, setting or file."""


class ControllerError(DroneSimError):
    """A controller failed. The message holds its own traceback, and `fault` one line for the results."""

    def __init__(self, message: str, fault: str = "", tick: int = -1) -> None:
        """`tick` is below 0 for a failure before the first."""
        super().__init__(message)
        self.fault, self.tick = fault, tick
        self.episode: dict[str, object] = {}  # its seed and course, where they are known


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Words for a name that is not one of `choices`."""
    choices = sorted(choices)
    guess = get_close_matches(name, choices, n=1)
    hint = f" (did you mean {guess[0]!r}?)" if guess else ""
    return f"unknown {kind} {name!r}{hint}; the choices are {', '.join(choices) or 'none'}"


def explain(error: Exception) -> str:
    """One message for a failure that a command's user can put right."""
    if isinstance(error, ImportError):
        extra = EXTRAS.get(error.name or "")
        remedy = f"run `pip install '.[{extra}]'` in the drone_sim folder" if extra else INSTALL_RECIPE
        return f"the Python package {error.name!r} is missing or too old; {remedy}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


EXPLAINED = (DroneSimError, ImportError, OSError)
