"""Tasks, controllers and trainers are found through entry points, ours and users' alike."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from drone_sim.errors import InputError, unknown

OUR_PACKAGES = ("drone_sim.", "drone_controllers.", "drone_rl.")
_installed = cache(entry_points)


@dataclass(frozen=True)
class Registry:
    """The entry points of the group `drone_sim.<kind>s`. Names match in any case."""

    kind: str

    @cache  # noqa: B019 (the three registries live as long as the process)
    def _entries(self) -> EntryPoints:
        return _installed().select(group=f"drone_sim.{self.kind}s")

    def names(self) -> list[str]:
        return sorted({entry.name.lower() for entry in self._entries()})

    def is_shipped(self, name: str) -> bool:
        entry = next((entry for entry in self._entries() if entry.name.lower() == name.lower()), None)
        return bool(entry and entry.module.startswith(OUR_PACKAGES))

    def shipped_name(self, loaded: type) -> str | None:
        """The name under which one of our own classes is registered."""
        target = f"{loaded.__module__}:{loaded.__qualname__}"
        return next((e.name for e in self._entries() if e.value == target and target.startswith(OUR_PACKAGES)), None)

    def load(self, name: str) -> Any:
        """Import what is registered under a name. The `InputError` for an unknown name lists the choices."""
        for entry in self._entries():
            if entry.name.lower() == name.lower():
                return entry.load()
        raise InputError(unknown(self.kind, name, self.names()))


TASKS = Registry("task")
CONTROLLERS = Registry("controller")
TRAINERS = Registry("trainer")


def tasks_for(task: str) -> list[str]:
    """The tasks whose controllers and policies can fly this one, the most general last."""
    other = TASKS.load(task).flown_as if task in TASKS.names() else None
    return [task, other] if other else [task]
