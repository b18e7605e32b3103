"""From the `controller` option to racers with names."""

import re
from collections.abc import Sequence
from pathlib import Path

from drone_sim.errors import InputError, unknown
from drone_sim.registry import CONTROLLERS
from drone_sim.settings.schema import Racer
from drone_sim.settings.section import absolute

RESERVED = ("race", "clock", "rosout", "parameter_events", "drone", "arena", "train")
MAX_NAME = 64


def name_racers(sources: Sequence[str]) -> list[Racer]:
    """Racers with distinct, valid ROS names. A node that the user starts keeps the name that they gave it."""
    parsed = [_parse(source) for source in sources]
    taken = [name for name, source in parsed if source.startswith("external:")]
    for name in taken:
        if taken.count(name) > 1:
            raise InputError(f"controller: external:{name} is given twice, but one node flies one drone")
    racers = {}
    # Files are named last, so that `pid` in a ranking is never somebody's pid.py beside the shipped one.
    is_file = [Path(source).is_absolute() for _, source in parsed]
    for number in sorted(range(len(parsed)), key=is_file.__getitem__):
        stem, source = parsed[number]
        name, copy = stem, 1
        while not source.startswith("external:") and (name in taken or name in RESERVED):
            copy += 1
            name = f"{stem}_{copy}"
        taken.append(name)
        racers[number] = Racer(name=name, source=source)
    return [racers[number] for number in range(len(parsed))]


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
    if path.is_dir():
        raise InputError(f"{path}: a controller is a file, such as {path / 'policy.safetensors'}")
    if path.suffix or "/" in source:
        raise InputError(f"{path}: no such controller file")
    others = "a policy file, a Python file or external:NAME"
    raise InputError(f"{unknown('controller', source, CONTROLLERS.names())}, {others}")


def is_python_file(source: str) -> bool:
    return source.lower().endswith(".py")


def policy_path(source: str) -> Path | None:
    """The policy file that a racer's source names, if it names one."""
    return Path(source) if Path(source).is_absolute() and not is_python_file(source) else None
