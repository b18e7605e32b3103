"""From a racer's source to its controller class.

A user's code is imported only in a child process. So nothing that it does at import, or keeps in a module, can reach
another racer, another episode or the platform.
"""

import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from drone_sim.controller import Controller, KeyboardController, OffboardController
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy
from drone_sim.racers.faults import LOADING, allowance, blamed_on, watched
from drone_sim.racers.functions import as_controller
from drone_sim.racers.names import is_users_code, policy_path, ros_name
from drone_sim.registry import CONTROLLERS, tasks_for
from drone_sim.settings.schema import Options, Racer
from drone_sim.support.child import Child
from drone_sim.vehicles.vehicle import PLANAR, options_for, vehicle_named

Result = TypeVar("Result")


def registered_name(source: str, task: str | None = None) -> str | None:
    """The registered controller that flies a source. A Python file has none."""
    if policy := policy_path(source):
        return read_policy(policy, task).controller
    return None if is_users_code(source) else source


def is_shipped(source: str) -> bool:
    """Whether our own code flies it. That keeps nothing outside its instances, so it needs no process of its own."""
    return CONTROLLERS.is_shipped(registered_name(source) or "")


def flown_by_person(racer: Racer) -> bool:
    return not racer.external and is_shipped(racer.source) and issubclass(load_class(racer), KeyboardController)


def flown_from_outside(racer: Racer) -> bool:
    """Whether it flies the velocities and goals of other nodes."""
    return not racer.external and is_shipped(racer.source) and issubclass(load_class(racer), OffboardController)


def needs_other_nodes(racer: Racer) -> bool:
    """Whether it can fly only in a live race, where the user's own nodes command it."""
    return racer.external or (not racer._found and flown_from_outside(racer))


def load_class(racer: Racer, options: Options | None = None) -> type[Controller]:
    """Import a racer's controller into this process, and check that it fits the task and vehicle of any `options`."""
    name = registered_name(racer.source, options.task if options else None)
    with blamed_on(racer.name, LOADING):
        kind = (
            CONTROLLERS.load(name)
            if name
            else racer._given.load()
            if racer._given
            else _class_in_file(Path(racer.source))
        )
    if not (isinstance(kind, type) and issubclass(kind, Controller)):
        raise InputError(f"the controller {racer.source} is no subclass of drone_sim.controller.Controller")
    if issubclass(kind, KeyboardController) and not is_shipped(racer.source):
        raise InputError(f"the controller {racer.source} reads the keyboard, which only teleop can")
    if issubclass(kind, OffboardController) and not is_shipped(racer.source):
        raise InputError(f"the controller {racer.source} takes cmd_vel and goal_pose, which only offboard can")
    if options:
        check_fit(kind, racer, options)
    return kind


def check_fit(kind: type[Controller], racer: Racer, options: Options) -> None:
    if kind.tasks is not None and not _flies(kind, options.task):
        raise InputError(f"the controller {racer.source} cannot fly {options.task}; it flies {', '.join(kind.tasks)}")
    if kind.vehicles is not None and not _fits(kind, options):
        shipped = filter(CONTROLLERS.is_shipped, CONTROLLERS.names())
        fitting = [name for name in shipped if _fits(CONTROLLERS.load(name), options)]
        raise InputError(
            f"the controller {racer.source} cannot fly the vehicle {options.vehicle}. Its vehicles are "
            f"{options_for(kind.vehicles)}, and this one's controllers are {', '.join(fitting)}"
        )
    if (policy := policy_path(racer.source)) and is_shipped(racer.source):
        _check_trained_for(policy, options.vehicle)


def _check_trained_for(path: Path, option: str) -> None:
    """Refuse a policy that was trained for another vehicle than the `option` chooses."""
    trained = read_policy(path).flight.get("vehicle", PLANAR.name)
    if trained != vehicle_named(option).name:
        raise InputError(
            f"{path}: this policy cannot fly the vehicle {option}. Its vehicles are {options_for([trained])}; "
            f"choose one of them, or train a policy with `drone-sim train sac --vehicle {option}`"
        )


def _flies(kind: type[Controller], task: str) -> bool:
    return kind.tasks is None or any(name in kind.tasks for name in tasks_for(task))


def _fits(kind: type[Controller], options: Options) -> bool:
    names = {options.vehicle, vehicle_named(options.vehicle).name}
    return _flies(kind, options.task) and not names.isdisjoint(kind.vehicles or names)


def with_class(
    racer: Racer, options: Options, use: Callable[[type[Controller]], Result], *, flies: bool = True
) -> Result:
    """`use(the racer's class)`, in a child process if that is a user's. Unless it `flies`, it need not fit."""
    if is_shipped(racer.source):
        return use(load_class(racer, options if flies else None))
    with Child.fork(lambda parent: parent.send(use(load_class(racer, options if flies else None)))) as child:
        return watched(child, racer.name, lambda: allowance(options, LOADING), options.memory)


def _class_in_file(path: Path) -> type[Controller]:
    name = f"_drone_sim_user_{ros_name(path.stem)}"
    spec = spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    # Its neighbours win over installed packages and the working directory, but not over the standard library.
    standard = [entry for entry in sys.path if entry.startswith(sys.base_prefix) and "-packages" not in entry]
    sys.path[:] = [*standard, str(path.parent), *sys.path]
    sys.dont_write_bytecode = True  # Python's cache would miss an edit made within the same second
    spec.loader.exec_module(module)
    defined = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Controller) and value.__module__ == name
    }
    leaves = [cls for cls in defined if not any(cls in other.__mro__[1:] for other in defined)]
    if len(leaves) > 1:
        names = ", ".join(sorted(leaf.__name__ for leaf in leaves))
        raise InputError(f"{path}: must define one subclass of drone_sim.controller.Controller, not {names}")
    if leaves:
        return leaves[0]
    if callable(act := vars(module).get("act")):
        return as_controller(act, vars(module).get("reset"))
    raise InputError(f"{path}: it holds no controller. {_what_is_missing(module)}")


def _what_is_missing(module: ModuleType) -> str:
    own = {k: v for k, v in vars(module).items() if getattr(v, "__module__", None) == module.__name__ and callable(v)}
    for name, value in own.items():
        if isinstance(value, type) and hasattr(value, "act"):
            return f"Write `class {name}(Controller):`, after `from drone_sim.controller import Controller`"
    has = f"; the file has {', '.join(list(own)[:6])}" if own else ""
    return f"Write a function `def act(seen):`, with no indent, or a subclass of drone_sim.controller.Controller{has}"
