"""When, where and why a drone crashed, for the results."""

from typing import Any

import numpy as np

from drone_sim.settings.schema import Settings
from drone_sim.units import TICK
from drone_sim.vehicles.vehicle import vehicle_of

CRASH_LOG = "crash_log"  # the key of an episode's results


def describe_crash(settings: Settings, tick: int, state: np.ndarray) -> dict[str, Any]:
    """From the true state on the episode's `tick` at which the referee counted it."""
    vehicle, arena = vehicle_of(settings.drone), settings.arena
    position = dict(zip(vehicle.axes, state.tolist(), strict=False))
    causes = {
        "floor": position["z"] < 0,
        "ceiling": position["z"] > arena.height,
        **{f"wall at {'-+'[position[a] > 0]}{a}": abs(position[a]) > arena.half_width for a in vehicle.axes[:-1]},
        "spin": np.linalg.norm(state[vehicle.rates]) > vehicle.crash_rate,
    }
    cause = next((name for name, holds in causes.items() if holds), "the task's rules")
    return {"time": tick * TICK, **position, "speed": float(np.linalg.norm(state[vehicle.velocity])), "cause": cause}


class CrashLog:
    def __init__(self, settings: Settings, count: int) -> None:
        self._settings, self.counts = settings, np.zeros(count, int)
        self._crashes: list[list[dict[str, Any]]] = [[] for _ in range(count)]

    def note(self, tick: int, counts: np.ndarray, states: np.ndarray) -> None:
        """Given the referee's (N,) counts of crashes after a tick, and the (N, columns) true states that it judged."""
        for i in np.flatnonzero(counts > self.counts).tolist():
            self._crashes[i].append(describe_crash(self._settings, tick, states[i]))
        self.counts[:] = counts

    def entry(self, i: int) -> dict[str, Any]:
        """What it adds to the results of episode `i`, which is nothing if there was no crash."""
        return {CRASH_LOG: self._crashes[i]} if self._crashes[i] else {}
