"""`DroneForage-v0`."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from drone_controllers.control.estimator import Estimator, commit, estimate
from drone_controllers.control.velocity import GAIN_NAMES, ease_at_walls, hold_velocity
from drone_controllers.forage.features import (
    NEAREST_COUNT,
    SPEED,
    TURN,
    ForageAdapter,
    reset_forager,
    take_action,
    write_features,
)
from drone_controllers.forage.memory import nearest
from drone_rl.envs.batch import WORLD_OPTIONS, Batch
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.world import World, advance, begin, measure, place, spawn_state
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip
from drone_sim.tasks.forage.rules import PERIOD, REACH, YELLOW, Forage, judge_forager, start_heading
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, store

BOUND = 100.0
LONGEST_STEP = 0.8  # m; a greater change means that another balloon has become the nearest


class ForageEnvOptions(Section):
    """Keyword arguments of `gymnasium.make`, besides duration, conditions and config."""

    memory: bool = False
    step_penalty: float = 0.0
    progress_reward: float = 0.0


class ForageBatch(Batch):
    """Actions: forward, backward, turn left, turn right; each lasts 0.1 s, and the PID flies it.

    Observations: `forage_features.write_features`, which is 37 values without `memory`.
    Reward: the change in score, less `step_penalty`, plus `progress_reward` for each metre toward the
    nearest remembered yellow. A crash terminates the episode, and the end of `duration` truncates it.
    """

    period = PERIOD

    def __init__(self, count: int, **keywords: Any) -> None:
        self.settings = settings = resolve_world("forage", **{k: keywords.pop(k, None) for k in WORLD_OPTIONS})
        self.options = options = validate(ForageEnvOptions, keywords, "")
        seeds, briefing = np.zeros(count, int), brief(settings, count)
        self._harness = harness = ForageAdapter(briefing, {"memory": options.memory})
        self.observation_space = Box(-BOUND, BOUND, (harness.inputs,), np.float32)
        self.action_space = Discrete(harness.actions)
        super().__init__(count)
        self.task = task = Forage(settings, seeds, [])
        self.world = world = World(settings, seeds, task.spawn(settings))
        self._blank, estimator = task.standings[0].copy(), Estimator(briefing)
        self._terms = np.array([settings.ticks, options.step_penalty, options.progress_reward])
        self._sent = estimator.sent if estimator.active else None
        self._arrays: dict[str, np.ndarray] = {  # in the order in which the kernels unpack them
            **{"minds": harness.foragers, "loops": harness.loops, "models": estimator.models},
            **{"bodies": world.bodies, "states": world.states, "past": world.past},
            **{"standings": task.standings, "balloons": task.balloons, "scans": task.scans},
            **{"sensed": np.zeros((count, 6)), "seen": self.observations},
        }

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.task.standings[which] = self._blank
        _begin(which, seeds, self._sent, *self._arrays.values())

    def step(self) -> None:
        if not _step(self.actions, self.outcomes, self._terms, self._sent, *self._arrays.values()):
            raise ValueError(f"an action must be from 0 to 3, got {self.actions}")

    def memory(self) -> dict[str, np.ndarray]:
        return self._arrays | ({} if self._sent is None else {"sent": self._sent})

    def flight(self) -> tuple[str, dict[str, Any]]:
        gains = {name: float(self._harness.loops[name][0]) for name in GAIN_NAMES}
        return ForageAdapter.features, {"period": PERIOD, "memory": self.options.memory, "gains": gains}


@kernel
def _way_to_yellow(forager: Record) -> float:
    """Metres to the best remembered yellow, counting the turn toward it as the distance that it costs."""
    way, distance = REACH, 0.0
    for _ in range(NEAREST_COUNT):
        ahead, left, distance = nearest(forager, YELLOW, distance)
        way = min(way, distance + abs(math.atan2(left, ahead)) / TURN * SPEED * PERIOD * TICK)
    return way


@kernel
def _begin(which: np.ndarray, seeds: np.ndarray, sent: np.ndarray | None, *arrays: np.ndarray) -> None:
    foragers, loops, models, bodies, states, past, standings, balloons, scans, sensed, observations = arrays
    for k in range(len(which)):
        i, seed = which[k], seeds[k]
        forager, body = foragers[i], bodies[i]
        standings[i].seed, forager.heading, models[i].age = seed, start_heading(seed), 0
        loops[i].integral_x = loops[i].integral_z = 0.0
        reset_forager(forager)
        begin(body, seed)
        place(body, states, past, i, spawn_state(body))
        judge_forager(standings[i], balloons[i], scans[i], states[i], forager.heading, 0)
        state = measure(body, past, i)
        if sent is not None:
            state = estimate(models[i], sent, i, state)
        store(sensed[i], state)
        write_features(observations[i], forager, scans[i], state)


@kernel
def _step(
    actions: np.ndarray, outcomes: np.ndarray, terms: np.ndarray, sent: np.ndarray | None, *arrays: np.ndarray
) -> bool:
    """False, with nothing changed, if an action is out of range."""
    foragers, loops, models, bodies, states, past, standings, balloons, scans, sensed, observations = arrays
    for i in range(len(foragers)):
        if not 0 <= actions[i] < 4:
            return False
    last_tick, step_penalty, progress_reward = terms[0], terms[1], terms[2]
    for i in range(len(foragers)):
        forager, body, standing, state = foragers[i], bodies[i], standings[i], load(sensed[i])
        score, way = standing.score, _way_to_yellow(forager) if progress_reward else 0.0
        scene, scan, truth = balloons[i], scans[i], states[i]
        take_action(forager, actions[i])
        for _ in range(PERIOD):
            if standing.crashes > 0 or body.tick >= last_tick:
                break
            vx, vz = ease_at_walls(loops[i], state, forager.wanted[0], forager.wanted[1])
            left, right = hold_velocity(loops[i], models[i], state, vx, vz)
            advance(body, states, past, i, left, right, 0)
            judge_forager(standing, scene, scan, truth, forager.heading, body.tick)
            state = measure(body, past, i)
            if sent is not None:
                commit(models[i], sent, i, left, right)
                state = estimate(models[i], sent, i, state)
        store(sensed[i], state)
        write_features(observations[i], forager, scan, state)
        shaped = progress_reward and standing.score == score
        progress = clip(way - _way_to_yellow(forager), -LONGEST_STEP, LONGEST_STEP) if shaped else 0.0
        crashed = standing.crashes > 0
        outcomes[i, 0] = standing.score - score - step_penalty + progress_reward * progress
        outcomes[i, 1], outcomes[i, 2] = crashed, body.tick >= last_tick and not crashed
        outcomes[i, 3] = standing.score
    return True
