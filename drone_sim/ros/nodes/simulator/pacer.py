"""Holds the simulated clock to the wall clock."""

import time
from collections.abc import Callable

from drone_sim.ros.node import RaceNode
from drone_sim.units import TICK

CATCH_UP = 0.25  # s; the clock hurries to make up at most this much lost time


class Pacer:
    def __init__(self, node: RaceNode, speed: float, wake: Callable[[], None]) -> None:
        """`wake` is called whenever a tick may have fallen due."""
        self._timer = node.every(TICK, wake)
        self.set_speed(speed)

    def set_speed(self, speed: float) -> None:
        """`speed` is simulated seconds for each real one. 0 is as fast as possible."""
        self.period = TICK / speed if speed else 0.0
        self._timer.timer_period_ns = int(1e9 * min(max(self.period or 1.0, 0.002), 1.0))
        self._timer.reset()
        self.restart()

    def restart(self) -> None:
        """Make the next tick due now, and forget any lost time."""
        self._due = time.monotonic()

    def take_tick(self) -> bool:
        """Whether the next tick may be flown now. The timer can fire a little early, hence the half period."""
        now = time.monotonic()
        if now < self._due - self.period / 2:
            return False
        self._due = max(self._due, now - CATCH_UP) + self.period
        return True
