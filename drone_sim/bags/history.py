"""A racer's faults and changes of parameters, for a bag that lacks the race's results."""

from typing import Any

from drone_sim.racers.tunings import Tunings

ASSISTED = "assisted"  # the one note of the simulator's that is no fault


class History:
    def __init__(self) -> None:
        self.assisted = False
        self._tunings = Tunings()
        self._causes: dict[str, str] = {}  # each kind of fault that its node reported, in full
        self._faults: list[tuple[int, str]] = [(0, "")]  # the clock's tick at each change, and the kind from then on

    def hear_report(self, report: dict[str, Any]) -> None:
        """`report` is a controller node's JSON on `topics.REPORT`."""
        self._tunings.hear(report)
        self.assisted = bool(report.get(ASSISTED))
        if isinstance(fault := report.get("fault"), str):
            self._causes[fault.partition(":")[0]] = fault

    def hear_note(self, tick: int, note: str) -> None:
        """The simulator's note on this racer. It is repeated, so it outlasts a trim, and it covers any controller."""
        self.assisted = self.assisted or note == ASSISTED
        if (kind := "" if note == ASSISTED else note) != self._faults[-1][1]:
            self._faults.append((tick, kind))

    def marks(self, start: int, first: int, stop: float) -> dict[str, Any]:
        """For an episode's result; see `Tunings.changes`. A fault's tick is that at which it was recorded."""
        standing = [kind for tick, kind in self._faults if tick < start][-1:]
        changes = [(start, kind) for kind in standing if kind]
        changes += [(tick, kind) for tick, kind in self._faults[1:] if start <= tick < stop]
        faults = [{"tick": tick - start, "fault": self._causes.get(kind, kind or "rejoined")} for tick, kind in changes]
        marks = {"faults": faults, ASSISTED: self.assisted, "retuned": self._tunings.changes(start, first, stop)}
        return {name: mark for name, mark in marks.items() if mark}
