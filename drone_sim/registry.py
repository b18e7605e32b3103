"""Tasks, controllers and trainers are found through entry points, ours and users' alike."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from drone_sim.errors import InputError, unknown

_installed = cache(entry_points)


@dataclass(frozen=True)
class Registry:
    kind: str

    def _entries(self) -> EntryPoints:
        return _installed().select(group=f"drone_sim.{self.kind}s")

    def names(self) -> list[str]:
        return sorted({entry.name.lower() for entry in self._entries()})

    def load(self, name: str) -> Any:
        for entry in self._entries():
            if entry.name.lower() == name.lower():
                return entry.load()
        raise InputError(unknown(self.kind, name, self.names()))


TASKS = Registry("task")
CONTROLLERS = Registry("controller")
TRAINERS = Registry("trainer")
