"""Another node of the race, as one that waits for it sees it."""

import os
from contextlib import suppress
from typing import Any

import psutil

from drone_sim.support.liveness import OwnTime, has_ended

LAST_WORDS = 1.0  # s for which the messages of a process that has ended may still arrive


def own_process() -> dict[str, Any]:
    """What a node tells others of its process. The start time tells it from one with that id on another host."""
    return {"pid": os.getpid(), "started": psutil.Process().create_time()}


class Peer:
    """Its silence is counted in own time, which a busy host or a suspended process does not use up.

    A node on another host, or one that is not ours, has no known process. The launcher's processes stand in for it.
    """

    def __init__(self, launcher: int) -> None:
        self._launcher, self._pid = launcher, 0
        self._clock = OwnTime(lambda: {os.getpid(), self._pid or self._launcher} - {0})
        self.known = False  # whether it is one of our nodes, and has said so
        self._ended = False

    def identify(self, process: dict[str, Any] | None) -> None:
        """`process` is what the node's own `own_process()` gave. It counts only if it is on this host."""
        self.known, self._pid, self._ended = True, 0, False
        with suppress(psutil.Error):
            if process and abs(psutil.Process(process["pid"]).create_time() - process["started"]) < 2:
                self._pid = process["pid"]
        self.heard()

    def heard(self) -> None:
        """It has answered, or says that it is at work, or nothing is being asked of it."""
        self._clock.restart()

    def silence(self) -> float:
        """Seconds since it was `heard`. A node of this process cannot be silent while the caller runs."""
        return 0.0 if self._pid == os.getpid() else self._clock.seconds()

    @property
    def dead(self) -> bool:
        """Whether its process has ended, and its last messages have had time to arrive."""
        if not self._ended and self._pid and self.silence() and has_ended(self._pid):
            self._ended = True
            self.heard()
        return self._ended and self.silence() > LAST_WORDS

    def trouble(self, limit: float) -> str | None:
        """Words for what is wrong with it, if it is dead or has been silent for `limit` seconds. 0 waits for ever."""
        if not limit:
            return None
        if self.dead:
            return "has died"
        return f"has not answered for {limit:g} s" if self.silence() > limit and not self._ended else None
