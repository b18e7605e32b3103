"""A batch of episodes in this process, with the numbers that a race over ROS would give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drone_sim.controller import OBSERVATIONS, Observation
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Course, Settings
from drone_sim.simulation.crashes import CrashLog
from drone_sim.simulation.simulator import Simulator, Verdicts
from drone_sim.support.jit import BoundKernel, light_kernel
from drone_sim.task import Task


class Episodes:
    """A simulator and its referee. Until they are `over`, call `observe`, and then `step` with the commands."""

    def __init__(self, settings: Settings, seeds: Sequence[int], courses: Sequence[Course] = ()) -> None:
        """`courses` has one course for each seed, or none."""
        task: type[Task] = TASKS.load(settings.options.task)
        self.task = task(settings, seeds, courses)
        verdicts = Verdicts(self.task.standings["wait"], self.task.standings["finished"])
        self._simulator = Simulator(settings, task, seeds, courses, verdicts)
        self.world, self.effort = self._simulator.world, self._simulator.effort
        self._observation = OBSERVATIONS[self.task.vehicle.name]
        self.tick, self._last_tick = 0, settings.ticks
        self.flying = np.ones(len(seeds), bool)
        self.crashes, self._counts = CrashLog(settings, len(seeds)), self.task.standings["crashes"]
        self._mark_flying = BoundKernel(_mark_flying, verdicts, self.flying, self._counts, self.crashes.counts)
        self._judge()

    @property
    def aims(self) -> np.ndarray:
        """(N,) rad; where each sensor points."""
        return self._simulator.aims

    def observe(self) -> Observation:
        sensed = self.task.sense()
        if self.task.aimed:
            sensed = sensed | {"aim": self._simulator.aims.copy()}
        return self._observation(self.tick, self._simulator.measured.states.copy(), self.flying.copy(), sensed)

    def step(self, commands: np.ndarray) -> None:
        """One tick under (N, rotors) thrusts in N, perhaps with one more column for each sensor's aim."""
        self._simulator.step(commands)
        self.tick += 1
        self._judge()

    def _judge(self) -> None:
        self.truth = self._simulator.truth.states.copy()  # a task may keep it
        self.task.judge(self.tick, self.truth, self._simulator.aims)
        finished, crashed = self._mark_flying()
        self.over = finished or self.tick >= self._last_tick
        if crashed:
            self.crashes.note(self.tick, self._counts, self._simulator.truth.states)


def outcome(task: Task, episode: int, courses: Sequence[Course]) -> dict[str, Any]:
    """The referee's part of the result of one episode of a batch."""
    counts = {name: int(task.standings[name][episode]) for name in ("seed", "score", "crashes")}
    return counts | ({"course": courses[episode].name} if courses else {}) | task.metrics(episode)


@light_kernel
def _mark_flying(verdicts: Verdicts, flying: np.ndarray, crashes: np.ndarray, logged: np.ndarray) -> tuple[bool, bool]:
    """Returns whether every episode has finished, and whether any has more `crashes` than are `logged`."""
    finished, crashed = True, False
    for i in range(len(flying)):
        flying[i] = verdicts.waits[i] == 0 and verdicts.finished[i] == 0
        finished, crashed = finished and verdicts.finished[i] != 0, crashed or crashes[i] > logged[i]
    return finished, crashed
