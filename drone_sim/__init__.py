"""The platform: drones, their tasks and referee, and the ROS 2 graph that runs them.

`evaluate`, `fly` and `read_bag` are imported on first use, so that commands and nodes start without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drone_sim.api import evaluate, fly, read_bag

__all__ = ["evaluate", "fly", "read_bag"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("drone_sim.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
