"""From the `controller` option to racers with names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from drone_sim.errors import InputError, unknown
from drone_sim.racers.folder import find_controllers
from drone_sim.racers.given import SOURCE, GivenController
from drone_sim.registry import CONTROLLERS
from drone_sim.settings.schema import MAX_CONTROLLERS, Racer
from drone_sim.settings.section import absolute

RESERVED = ("race", "clock", "rosout", "parameter_events", "drone", "arena", "train")
MAX_NAME = 64


def name_racers(entries: Sequence[Any], *, live: bool = True) -> list[Racer]:
    """Racers with distinct names, which are valid ROS names if they are for a `live` race.

    An entry is a source, a pair of a name and a source, or a `GivenController`. A node that the user starts keeps the
    name that they gave it.
    """
    racers = [racer for entry in entries for racer in _racers(entry, live)]
    if len(racers) > MAX_CONTROLLERS:
        raise InputError(f"controller: {len(racers):,} are more than the limit of {MAX_CONTROLLERS:,}")
    taken = Counter(racer.name for racer in racers if racer.external)
    for name in taken:
        if taken[name] > 1:
            raise InputError(f"controller: external:{name} is given twice, but one node flies one drone")
    # Shipped controllers are named first, so that `pid` in a ranking is never somebody's pid.py beside it.
    for number, racer in sorted(enumerate(racers), key=lambda entry: entry[1].source not in CONTROLLERS.names()):
        name, copy = racer.name, 1
        while not racer.external and (name in taken or name in RESERVED):
            copy += 1
            name = f"{racer.name}_{copy}"
        taken[name] = 1
        racers[number] = racer.model_copy(update={"name": name})
    return racers


def source_of(entry: Any) -> str:
    """An entry of `name_racers`, as the option `controller` records it."""
    return (
        SOURCE + entry.name
        if isinstance(entry, GivenController)
        else str(entry[1] if isinstance(entry, tuple) else entry)
    )


def _racers(entry: Any, live: bool) -> Iterator[Racer]:
    source = source_of(entry)
    if isinstance(entry, GivenController):
        racer = Racer(name=entry.name, source=source)
        racer._given = entry
        yield racer
    elif source.lower() not in CONTROLLERS.names() and absolute(source).is_dir():
        for name, path in find_controllers(absolute(source)).items():
            racer = Racer(name=ros_name(name) if live else printable(name), source=str(path))
            racer._found = True
            yield racer
    else:
        name, source = _parse(source)
        yield Racer(name=entry[0] if isinstance(entry, tuple) else name, source=source)


def printable(name: str) -> str:
    """As its author spelled it, apart from characters that would break a table or command a terminal."""
    return "".join(mark if mark.isprintable() else "?" for mark in unicodedata.normalize("NFC", name))


def ros_name(text: str) -> str:
    """The nearest name to `text` that is valid as a ROS namespace."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:MAX_NAME].rstrip("_")
    return name if name[:1].isalpha() else f"racer_{name}".rstrip("_")


def _parse(source: str) -> tuple[str, str]:
    if source.lower().startswith("external:"):
        name = source.partition(":")[2].strip("/ ")
        if name != ros_name(name) or name in RESERVED:
            raise InputError(
                f"controller: {source!r} needs a name of up to {MAX_NAME} letters, digits and single "
                f"underscores that starts with a letter and is none of {', '.join(RESERVED)}"
            )
        return name, f"external:{name}"
    if source.lower() in CONTROLLERS.names():
        return ros_name(source.lower()), source.lower()
    path = absolute(source)
    if path.is_file():
        return ros_name(path.stem), str(path)
    if path.suffix or "/" in source:
        raise InputError(f"{path}: no such controller file")
    others = "a policy file, a Python file, a folder or external:NAME"
    raise InputError(f"{unknown('controller', source, CONTROLLERS.names())}, {others}")


def is_users_code(source: str) -> bool:
    """Whether it is a Python file, a class or a function."""
    return is_python_file(source) or source.startswith(SOURCE)


def is_python_file(source: str) -> bool:
    return source.lower().endswith(".py")


def policy_path(source: str) -> Path | None:
    """The policy file that a racer's source names, if it names one."""
    return Path(source) if Path(source).is_absolute() and not is_python_file(source) else None
