"""Where each racer has just been."""

from collections import deque

from drone_sim.scene import Point, RacerFrame

TRAIL_SECONDS = 1.2
LONGEST_STEP = 0.3  # s between two frames, beyond which a replay has been sought

Trail = list[tuple[Point, float]]  # positions, the oldest first, each with a freshness from 0 to 1


class Trails:
    def __init__(self, *, unbroken: bool) -> None:
        """An `unbroken` trail runs on from the place of a crash to that of the respawn."""
        self._unbroken = unbroken
        self._passed: dict[str, deque[tuple[float, Point]]] = {}  # times and positions, by racer
        self._lives: dict[str, tuple[int, bool]] = {}  # the count of crashes and whether it is out, by racer

    def extend(self, racer: RacerFrame, now: float) -> Trail:
        """The racer's trail up to this frame. It starts afresh after a crash, or a jump in time."""
        passed = self._passed.setdefault(racer.name, deque())
        life = racer.crashes, bool(racer.respawn_in)
        crashed = racer.respawn_in or (life != self._lives.get(racer.name) and not self._unbroken)
        self._lives[racer.name] = life
        if crashed or (passed and not 0 <= now - passed[-1][0] < LONGEST_STEP):
            passed.clear()
        if not passed or now > passed[-1][0]:
            passed.append((now, racer.position))
        while passed[0][0] < now - TRAIL_SECONDS:
            passed.popleft()
        return [(position, 1 - (now - then) / TRAIL_SECONDS) for then, position in passed]
