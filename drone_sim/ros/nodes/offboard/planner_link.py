"""A planner in lock-step, as the node that waits for it sees it: its answers by tick, and its silence."""

from drone_sim.controller import Goal, Velocity
from drone_sim.ros.node import HISTORY
from drone_sim.ros.peer import Peer


class PlannerLink:
    def __init__(self, launcher: int) -> None:
        self.peer = Peer(launcher)
        self.lapsed = False  # from when the race stopped waiting for it, until it is in step again
        self.doubt = ""  # what is wrong with the stamps that came during this silence
        self._answers: dict[int, Velocity | Goal | None] = {}  # None is an answer that cannot be flown
        self._newest = -1  # the latest tick of the race that it has answered

    def hear(self, tick: int, order: Velocity | Goal | None, now: int) -> None:
        """An answer to `tick`, while the node is at the tick `now`. The first answer to each tick counts."""
        if tick < now and tick <= max(self._newest, 0):
            # Late answers to a repeated tick are normal, so this is told only if a silence follows.
            self.doubt = "zero" if tick == 0 and now > 0 else self.doubt
            return
        if tick >= now or self.lapsed:
            self._answers.setdefault(tick, order)  # it may hear of a tick before the node does
        if tick > now + 2 * HISTORY:
            self.doubt = "from the future"
        elif tick > self._newest:
            self._newest, self.doubt = tick, ""
            self.peer.heard()
        if len(self._answers) > HISTORY:
            del self._answers[max(self._answers)]

    def take(self, now: int) -> list[Velocity | Goal] | None:
        """The orders for this tick, or None while it is unanswered. After a lapse, a late answer will do."""
        due = sorted(tick for tick in self._answers if tick <= now)
        orders = [self._answers.pop(tick) for tick in due]
        if now in due:
            self.lapsed, orders = False, orders[-1:]
        elif not (self.lapsed and due):
            return None
        self._newest = max(self._newest, due[-1])
        return [order for order in orders if order]
