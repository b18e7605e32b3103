"""From the `controller` option to named racers and their controller classes."""

import importlib.util
import re
import sys
import traceback
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from drone_sim.controller import Controller, KeyboardController
from drone_sim.errors import ControllerError, InputError, unknown
from drone_sim.policy_file import read_policy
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
    racers = []
    for stem, source in parsed:
        name, copy = stem, 1
        while not source.startswith("external:") and (name in taken or name in RESERVED):
            copy += 1
            name = f"{stem}_{copy}"
        taken.append(name)
        racers.append(Racer(name=name, source=source))
    return racers


def ros_name(text: str) -> str:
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


def policy_path(source: str) -> Path | None:
    """The policy file that a racer's source names, if it names one."""
    path = Path(source)
    return path if path.is_absolute() and path.suffix != ".py" else None


def controller_class(source: str, task: str | None) -> tuple[str, type[Controller]]:
    """The class that flies `source`, and the name of its section in a config file."""
    if policy := policy_path(source):
        kind = read_policy(policy, task).controller
    elif source.endswith(".py"):
        return ros_name(Path(source).stem), _able(_class_in_file(Path(source)), source, task)
    else:
        kind = source
    return kind, _able(CONTROLLERS.load(kind), source, task)


def flown_by_person(racer: Racer, task: str) -> bool:
    return not racer.external and issubclass(controller_class(racer.source, task)[1], KeyboardController)


def _able(controller: type[Controller], source: str, task: str | None) -> type[Controller]:
    if task and controller.tasks is not None and task not in controller.tasks:
        raise InputError(f"the controller {source} cannot fly {task}; it flies {', '.join(controller.tasks)}")
    return controller


@cache
def _class_in_file(path: Path) -> type[Controller]:
    name = f"_drone_sim_user_{len(sys.modules)}_{ros_name(path.stem)}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ControllerError(f"{path} failed to load:\n{own_traceback(error)}") from error
    defined = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Controller) and value.__module__ == name
    ]
    leaves = [cls for cls in defined if not any(cls in other.__mro__[1:] for other in defined)]
    if len(leaves) != 1:
        raise InputError(f"{path}: must define one subclass of drone_sim.controller.Controller, not {len(leaves)}")
    return leaves[0]


def own_traceback(error: BaseException) -> str:
    """The traceback from the controller's first frame on."""
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    while frames and frames.tb_frame.f_code.co_filename.startswith("<frozen"):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
