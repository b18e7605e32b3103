"""A batch of episodes in this process, with the numbers that a race over ROS would give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drone_sim.controller import Observation
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Course, Settings
from drone_sim.simulation.effort import EffortMeter, add_effort
from drone_sim.simulation.world import LIE_STILL, World, advance, measure
from drone_sim.support.jit import kernel
from drone_sim.task import Task
from drone_sim.vehicles.planar.odometry import as_received, decode, encode
from drone_sim.vehicles.planar.physics import load, store


class Episodes:
    """A world and its task, in the order in which the simulator and the referee take turns."""

    def __init__(self, settings: Settings, seeds: Sequence[int], courses: Sequence[Course] = ()) -> None:
        task: type[Task] = TASKS.load(settings.options.task)
        self.task = task(settings, seeds, courses)
        self.world = World(settings, seeds, task.spawn(settings))
        self.aims = np.array(task.start_aims(seeds), float)
        self.effort = EffortMeter(settings.drone, len(seeds))
        self.tick, self._last_tick = 0, settings.ticks
        self._calm = settings.conditions.calm
        self._waits, self._finished = self.task.standings["wait"], self.task.standings["finished"]
        self.truth = as_received(self.world.states)
        self.flying = np.ones(len(seeds), bool)
        self._judge()

    def observe(self) -> Observation:
        measured = self.truth.copy() if self._calm else _measure(self.world.bodies, self.world.past)
        sensed = self.task.sense()
        if self.task.aimed:
            sensed = sensed | {"aim": self.aims.copy()}
        return Observation(self.tick, measured, self.flying.copy(), sensed)

    def step(self, commands: np.ndarray) -> None:
        """One tick under (N, 2) thrusts, or (N, 3) with each sensor's aim."""
        world, effort = self.world, self.effort
        self.truth = np.empty(self.truth.shape)
        _fly(
            world.bodies,
            world.states,
            world.past,
            commands,
            self._waits,
            self._finished,
            effort.totals,
            effort.thrusts,
            self.truth,
        )
        if self.task.aimed and commands.shape[1] > 2:
            self.aims = np.where(self.flying & ~np.isnan(commands[:, 2]), commands[:, 2], self.aims)
        self.tick += 1
        self._judge()

    def _judge(self) -> None:
        self.task.judge(self.tick, self.truth, self.aims)
        self.over = _mark_flying(self._waits, self._finished, self.flying) or self.tick >= self._last_tick


def outcome(task: Task, episode: int, courses: Sequence[Course]) -> dict[str, Any]:
    """The referee's part of one episode's result."""
    counts = {name: int(task.standings[name][episode]) for name in ("seed", "score", "crashes")}
    return counts | ({"course": courses[episode].name} if courses else {}) | task.metrics(episode)


@kernel
def _fly(
    bodies: np.ndarray,
    states: np.ndarray,
    past: np.ndarray,
    commands: np.ndarray,
    waits: np.ndarray,
    finished: np.ndarray,
    effort: np.ndarray,
    thrusts: tuple[float, float, float],
    truth: np.ndarray,
) -> None:
    for i in range(len(bodies)):
        wait = waits[i] + LIE_STILL * finished[i]
        if wait == 0:
            add_effort(effort, i, commands[i, 0], commands[i, 1], thrusts)
        advance(bodies[i], states, past, i, commands[i, 0], commands[i, 1], wait)
        store(truth[i], decode(encode(load(states[i]))))


@kernel
def _measure(bodies: np.ndarray, past: np.ndarray) -> np.ndarray:
    measured = np.empty((len(bodies), 6))
    for i in range(len(bodies)):
        store(measured[i], decode(encode(measure(bodies[i], past, i))))
    return measured


@kernel
def _mark_flying(waits: np.ndarray, finished: np.ndarray, flying: np.ndarray) -> bool:
    """Returns whether every episode has finished."""
    over = True
    for i in range(len(flying)):
        flying[i] = waits[i] == 0 and finished[i] == 0
        over = over and finished[i] != 0
    return over
