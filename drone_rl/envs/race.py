"""`DroneRace-v0` and `DroneRaceDiscrete-v0`."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

from drone_controllers.control.estimator import Estimator, commit, estimate
from drone_controllers.race.features import (
    ACTION_SETS,
    CLASSIC_SIZE,
    FEATURES,
    LOOK_AHEAD,
    SIZE,
    fold_side,
    to_thrusts,
    write_classic,
    write_features,
)
from drone_rl.envs.batch import WORLD_OPTIONS, Batch
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.world import World, advance, begin, measure, place, spawn_state
from drone_sim.support import streams
from drone_sim.support.jit import Record, fields, kernel, records
from drone_sim.support.rng import signed, uniform
from drone_sim.tasks.race.rules import Race, judge_position, look_ahead
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import State

BOUND = 1000.0  # of the observation space; far beyond what a flight inside the field reaches


class RaceEnvOptions(Section):
    """Keyword arguments of `gymnasium.make`, besides course, preview, duration, conditions and config."""

    observation: Literal["features", "classic"] = "features"
    actions: Literal["keyboard", "full"] | None = None
    period: Annotated[int, Field(ge=1, le=600)] = 3
    random_start: bool = False
    varied: Annotated[float, Field(ge=0, le=1)] = 0.0
    folded: bool = False
    estimator: bool = False
    crash_penalty: float = 2.0
    progress_reward: float = 0.15


SLOT = np.dtype(
    [
        *fields(int, "classic random_start folded period preview visible last_tick"),
        *fields(float, "varied crash_penalty progress_reward spread side"),
        ("sensed", float, 6),
    ]
)


class RaceBatch(Batch):
    """Actions: two thrusts scaled to [-1, 1], or an index into an action set; each lasts `period` ticks.

    Observations: `race_features.write_features`, or the seven `classic` values.
    Reward: 1 a balloon, `-crash_penalty` a crash, and `progress_reward` for each metre by which the route
    gets shorter. A crash terminates the episode, and the end of `duration` truncates it.
    """

    def __init__(self, count: int, **keywords: Any) -> None:
        self.settings = settings = resolve_world("race", **{k: keywords.pop(k, None) for k in WORLD_OPTIONS})
        self.options = options = validate(RaceEnvOptions, keywords, "")
        self.period = options.period
        classic, seeds = options.observation == "classic", np.zeros(count, int)
        self.observation_space = Box(-BOUND, BOUND, (CLASSIC_SIZE if classic else SIZE,), np.float32)
        self._table = np.array(ACTION_SETS[options.actions], np.float32) if options.actions else None
        self.action_space = Box(-1, 1, (2,), np.float32) if self._table is None else Discrete(len(self._table))
        super().__init__(count)
        self._levels = np.zeros((count, 2), np.float32)
        courses = [settings.courses[i % len(settings.courses)] for i in range(count) if settings.courses]
        # The reward looks one waypoint ahead, whatever the policy is shown.
        deep = settings.model_copy(update={"options": settings.options.model_copy(update={"preview": LOOK_AHEAD})})
        self.task = task = Race(deep, seeds, courses)
        self.world = world = World(settings, seeds, task.spawn(settings))
        slots = records(
            count,
            SLOT,
            classic=classic,
            preview=min(settings.options.preview, LOOK_AHEAD),
            last_tick=settings.ticks,
            spread=task.rules.spread,
            **options.model_dump(include=set(SLOT.names or ())),
        )
        estimator = Estimator(brief(settings, count))
        self._beliefs = estimator.models if options.estimator and estimator.active else None
        self._arrays: dict[str, np.ndarray] = {  # in the order in which the kernels unpack them
            **{"slots": slots, "bodies": world.bodies, "states": world.states, "past": world.past},
            **{"standings": task.standings, "courses": task.courses, "ahead": task.ahead},
            **{"sent": estimator.sent, "seen": self.observations},
        }

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        _begin(which, seeds, self._beliefs, *self._arrays.values())

    def step(self) -> None:
        actions = self.actions
        if self._table is not None:
            actions = self._levels
            if not _look_up(self.actions, self._table, actions):
                raise ValueError(f"an action must be from 0 to {len(self._table) - 1}, got {self.actions}")
        if not _step(actions, self.outcomes, self._beliefs, *self._arrays.values()):
            raise ValueError(f"an action must be finite, got {actions}")

    def memory(self) -> dict[str, np.ndarray]:
        return self._arrays | ({} if self._beliefs is None else {"beliefs": self._beliefs})

    def flight(self) -> tuple[str, dict[str, Any]]:
        table = {"actions": ACTION_SETS[self.options.actions]} if self.options.actions else {}
        return FEATURES, {"period": self.period} | table


@kernel
def _vary(slot: Record, standing: Record, seed: int) -> None:
    """Train for every user: any preview, and in a share of episodes a course that nears the walls."""
    slot.visible, standing.spread_x, standing.spread_z = slot.preview, slot.spread, slot.spread
    if slot.varied > 0.0:
        draw = uniform(seed, streams.RACE_START, 0)
        slot.visible = min(slot.preview, 1 if draw < 0.25 else 2 if draw < 0.35 else LOOK_AHEAD)
    if uniform(seed, streams.RACE_START, 1) < slot.varied:
        standing.spread_x = standing.half_width * min(1.0, 0.4 + uniform(seed, streams.RACE_START, 2))
        standing.spread_z = standing.height / 2 * min(1.0, 0.4 + uniform(seed, streams.RACE_START, 3))


@kernel
def _random_state(standing: Record, seed: int) -> State:
    def draw(index: int, reach: float) -> float:
        return reach * signed(seed, streams.RACE_START, index)

    x, z = draw(4, 0.8 * standing.half_width), standing.height * (0.5 + draw(5, 0.35))
    return x, z, draw(6, math.pi), draw(7, 3.0), draw(8, 3.0), draw(9, 3.0)


@kernel
def _observe(out: np.ndarray, slot: Record, standing: Record, waypoints: np.ndarray) -> None:
    state = load(slot.sensed)
    slot.side = fold_side(state, waypoints) if slot.folded else 1.0
    if slot.classic:
        write_classic(out, state, waypoints, slot.side)
    else:
        write_features(out, state, waypoints, slot.visible, slot.side, standing)
    for k in range(len(out)):
        out[k] = min(max(out[k], np.float32(-BOUND)), np.float32(BOUND))


@kernel
def _begin(which: np.ndarray, seeds: np.ndarray, beliefs: np.ndarray | None, *arrays: np.ndarray) -> None:
    slots, bodies, states, past, standings, courses, ahead, sent, observations = arrays
    for k in range(len(which)):
        i, seed = which[k], seeds[k]
        slot, body, standing = slots[i], bodies[i], standings[i]
        standing.seed, standing.score, standing.crashes, standing.wait = seed, 0, 0, 0
        _vary(slot, standing, seed)
        look_ahead(standing, courses, ahead, i)
        begin(body, seed)
        place(body, states, past, i, _random_state(standing, seed) if slot.random_start else spawn_state(body))
        sensed = measure(body, past, i)
        if beliefs is not None:
            beliefs[i].age = 0
            sensed = estimate(beliefs[i], sent, i, sensed)
        store(slot.sensed, sensed)
        _observe(observations[i], slot, standing, ahead[i])


@kernel
def _look_up(choices: np.ndarray, table: np.ndarray, levels: np.ndarray) -> bool:
    for i in range(len(choices)):
        if not 0 <= choices[i] < len(table):
            return False
        levels[i, 0], levels[i, 1] = table[choices[i], 0], table[choices[i], 1]
    return True


@kernel
def _distance(x: float, z: float, to_x: float, to_z: float) -> float:
    return math.sqrt((x - to_x) ** 2 + (z - to_z) ** 2)


@kernel
def _step(actions: np.ndarray, outcomes: np.ndarray, beliefs: np.ndarray | None, *arrays: np.ndarray) -> bool:
    """False, with nothing changed, if an action is not finite."""
    slots, bodies, states, past, standings, courses, ahead, sent, observations = arrays
    for i in range(len(slots)):
        if not math.isfinite(actions[i, 0] + actions[i, 1]):
            return False
    for i in range(len(slots)):
        slot, body, standing = slots[i], bodies[i], standings[i]
        left, right = to_thrusts(body, actions[i, 0], actions[i, 1], slot.side)
        score, route = standing.score, _distance(states[i, 0], states[i, 1], ahead[i, 0, 0], ahead[i, 0, 1])
        for _ in range(slot.period):
            if standing.crashes > 0 or body.tick >= slot.last_tick:
                break
            advance(body, states, past, i, left, right, 0)
            popped_x, popped_z = ahead[i, 0, 0], ahead[i, 0, 1]
            if judge_position(standing, courses, ahead, i, states[i, 0], states[i, 1]):
                # Count the leg from centre to centre, so that a longer way round earns nothing more.
                route += _distance(popped_x, popped_z, ahead[i, 0, 0], ahead[i, 0, 1])
            if beliefs is not None:
                commit(beliefs[i], sent, i, left, right)
                store(slot.sensed, estimate(beliefs[i], sent, i, measure(body, past, i)))
        if beliefs is None:
            store(slot.sensed, measure(body, past, i))
        route -= _distance(states[i, 0], states[i, 1], ahead[i, 0, 0], ahead[i, 0, 1])
        crashed = standing.crashes > 0
        outcomes[i, 0] = standing.score - score + slot.progress_reward * route - slot.crash_penalty * crashed
        outcomes[i, 1], outcomes[i, 2] = crashed, body.tick >= slot.last_tick and not crashed
        outcomes[i, 3] = standing.score
        _observe(observations[i], slot, standing, ahead[i])
    return True
