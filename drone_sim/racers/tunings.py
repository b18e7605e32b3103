"""The parameters that a controller flew with over time, from its node's reports, live or in a bag."""

import math
from typing import Any


class Tunings:
    def __init__(self) -> None:
        self._since: dict[int, dict[str, Any]] = {}  # by the clock's tick from which they held

    def __bool__(self) -> bool:
        return bool(self._since)

    def hear(self, report: dict[str, Any]) -> None:
        """`report` is a controller node's JSON on `topics.REPORT`."""
        if report.keys() >= {"parameters", "since"}:
            self._since[report["since"]] = report["parameters"]

    def at(self, start: int) -> dict[str, Any] | None:
        """Those with which the episode that starts on this tick began, if any were reported."""
        first = max((tick for tick in self._since if tick <= start), default=min(self._since, default=None))
        return None if first is None else self._since[first]

    def changes(self, start: int, first: int, stop: float = math.inf) -> list[dict[str, Any]]:
        """Each change in the episode from `start` to `stop`, with the first of its ticks that was flown with it.

        What had changed since the race's `first` episode began counts as a change on tick 0.
        """
        changes, before = [], self.at(first) or {}
        for tick, after in sorted((self._since | {start: self.at(start) or {}}).items()):
            if start <= tick < stop and after != before:
                changed = {name: value for name, value in after.items() if before.get(name) != value}
                changes.append({"tick": tick - start, "parameters": changed})
                before = after
        return changes
