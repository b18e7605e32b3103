"""`DroneForage-v0`."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete

from drone_controllers.control.estimator import Estimator, Filters, first_estimate, next_estimate
from drone_controllers.control.velocity import GAIN_NAMES, ease_at_walls, hold_velocity
from drone_controllers.forage.features import (
    NEAREST_COUNT,
    SPEED,
    TURN,
    WANTED_VX,
    WANTED_VZ,
    ForageAdapter,
    reset_forager,
    take_action,
    write_features,
)
from drone_controllers.forage.memory import nearest
from drone_rl.envs.batch import WORLD_OPTIONS, Batch, write_outcome
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import Drones, World, begin, measure
from drone_sim.support.jit import BoundKernel, Record, light_kernel
from drone_sim.support.maths import clip
from drone_sim.tasks.forage.rules import PERIOD, REACH, YELLOW, Forage, judge_forager, start_heading
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, store

BOUND = 100.0  # of the observation space
LONGEST_STEP = 0.8  # m; a greater change means that another balloon has become the nearest


class ForageEnvOptions(Section):
    """Keyword arguments of `gymnasium.make`, besides duration, conditions and config."""

    memory: bool = False
    step_penalty: float = 0.0
    progress_reward: float = 0.0


class Forages(NamedTuple):
    """All that N environments are made of, as kernels take it."""

    drones: Drones
    standings: np.ndarray  # (N,) of `Forage.record`
    balloons: np.ndarray  # (N, B, 2) m
    scans: np.ndarray  # (N, 7, 2); each ray's range in m, and its code
    foragers: np.ndarray  # (N,) of FORAGER
    loops: np.ndarray  # (N,) of the velocity loop's records
    models: np.ndarray  # (N,); each drone's physics, as that loop believes them to be
    sensed: np.ndarray  # (N, 6); the state that it flies by
    observations: np.ndarray  # (N, features)


class Terms(NamedTuple):
    last_tick: int  # at which an episode is truncated
    step_penalty: float
    progress_reward: float  # for each metre


class ForageBatch(Batch):
    """Actions: forward, backward, turn left, turn right; each lasts 0.1 s, and the PID flies it.

    Observations: `forage.features.write_features`, which is 37 values without `memory`.
    Reward: the change in score, less `step_penalty`, plus `progress_reward` for each metre toward the
    nearest remembered yellow. A crash terminates the episode, and the end of `duration` truncates it.
    """

    period = PERIOD

    def __init__(self, count: int, **keywords: Any) -> None:
        self.settings = settings = resolve_world("forage", **{k: keywords.pop(k, None) for k in WORLD_OPTIONS})
        self.options = options = validate(ForageEnvOptions, keywords, "")
        seeds, briefing = np.zeros(count, int), brief(settings, count)
        self._adapter = adapter = ForageAdapter(briefing, {"memory": options.memory})
        self.observation_space = Box(-BOUND, BOUND, (adapter.inputs,), np.float32)
        self.action_space = Discrete(adapter.actions)
        super().__init__(count)
        self.task = task = Forage(settings, seeds, [])
        self.world = world = World(settings, seeds, task.spawn(settings))
        self._blank, estimator = task.standings[0].copy(), Estimator(briefing)
        self._filters = estimator.filters if estimator.active else None
        scene, control = (
            (task.standings, task.balloons, task.scans),
            (adapter.foragers, adapter.loops, estimator.models),
        )
        self._forages = Forages(world.drones, *scene, *control, np.zeros_like(world.states), self.observations)
        terms = Terms(settings.ticks, options.step_penalty, options.progress_reward)
        self._step = BoundKernel(_step, self._forages, self._filters, terms, self.actions, self.outcomes)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.task.standings[which] = self._blank
        _begin(self._forages, self._filters, which, seeds)

    def step(self) -> None:
        if not self._step():
            raise ValueError(f"an action must be from 0 to 3, got {self.actions}")

    def memory(self) -> dict[str, np.ndarray]:
        stored_as = {"foragers": "minds", "observations": "seen"}
        arrays = {stored_as.get(name, name): array for name, array in self._forages._asdict().items()}
        return arrays.pop("drones")._asdict() | arrays | ({"sent": self._filters.sent} if self._filters else {})

    def flight(self) -> tuple[str, dict[str, Any]]:
        gains = {name: float(self._adapter.loops[name][0]) for name in GAIN_NAMES}
        return ForageAdapter.features, {"period": PERIOD, "memory": self.options.memory, "gains": gains}


@light_kernel
def _way_to_yellow(forager: Record) -> float:
    """Metres to the best remembered yellow, counting the turn toward it as the distance that it costs."""
    way, distance = REACH, 0.0
    for _ in range(NEAREST_COUNT):
        ahead, left, distance = nearest(forager, YELLOW, distance)
        way = min(way, distance + abs(math.atan2(left, ahead)) / TURN * SPEED * PERIOD * TICK)
    return way


@light_kernel
def _judge(forages: Forages, i: int, state: np.ndarray, tick: int) -> None:
    judge_forager(forages.standings[i], forages.balloons[i], forages.scans[i], state, forages.foragers[i].heading, tick)


_tick = compile_tick(_judge, next_estimate)


@light_kernel
def _begin(forages: Forages, filters: Filters | None, which: np.ndarray, seeds: np.ndarray) -> None:
    for k in range(len(which)):
        i, seed = which[k], seeds[k]
        forager, loop = forages.foragers[i], forages.loops[i]
        forages.standings[i].seed, forager.heading = seed, start_heading(seed)
        loop.integral_x = loop.integral_z = 0.0
        reset_forager(forager)
        begin(forages.drones, i, seed)
        _judge(forages, i, forages.drones.states[i], 0)
        state = first_estimate(filters, i, measure(forages.drones, i))
        store(forages.sensed[i], state)
        write_features(forages.observations[i], forager, forages.scans[i], state)


@light_kernel
def _step(forages: Forages, filters: Filters | None, terms: Terms, actions: np.ndarray, outcomes: np.ndarray) -> bool:
    """False, with nothing changed, if an action is out of range."""
    for i in range(len(actions)):
        if not 0 <= actions[i] < 4:
            return False
    for i in range(len(actions)):
        forager, loop, standing = forages.foragers[i], forages.loops[i], forages.standings[i]
        body, state = forages.drones.bodies[i], load(forages.sensed[i])
        score, way = standing.score, _way_to_yellow(forager) if terms.progress_reward else 0.0
        take_action(forager, actions[i])
        for _ in range(PERIOD):
            if standing.crashes > 0 or body.tick >= terms.last_tick:
                break
            vx, vz = ease_at_walls(loop, state, forager.wanted[WANTED_VX], forager.wanted[WANTED_VZ])
            thrusts = hold_velocity(loop, forages.models[i], state, vx, vz)
            state = _tick(forages.drones, forages, filters, i, thrusts, 0, True)
        store(forages.sensed[i], state)
        write_features(forages.observations[i], forager, forages.scans[i], state)
        shaped = terms.progress_reward and standing.score == score
        progress = clip(way - _way_to_yellow(forager), -LONGEST_STEP, LONGEST_STEP) if shaped else 0.0
        reward = standing.score - score - terms.step_penalty + terms.progress_reward * progress
        write_outcome(outcomes[i], reward, standing, body.tick >= terms.last_tick)
    return True
