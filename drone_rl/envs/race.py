"""`DroneRace-v0` and `DroneRaceDiscrete-v0`."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

from drone_controllers.control.estimator import Estimator, Filters, first_estimate, next_estimate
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
from drone_rl.envs.batch import WORLD_OPTIONS, Batch, write_outcome
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import Drones, World, begin, measure, place
from drone_sim.support import streams
from drone_sim.support.jit import BoundKernel, Record, light_kernel, records
from drone_sim.support.rng import signed, uniform
from drone_sim.tasks.race.rules import Race, Routes, judge_racer, look_ahead
from drone_sim.vehicles.planar.physics import load, store
from drone_sim.vehicles.planar.state import LEFT, RIGHT, STATE_NAMES, State, X, Z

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
        ("classic", int),  # 1 for the seven classic observations
        ("random_start", int),  # 1 to start anywhere, at any pitch, moving
        ("folded", int),  # 1 to mirror the world whenever the balloon is to the left
        ("period", int),  # ticks that an action lasts
        ("preview", int),  # the most waypoints that an observation shows
        ("visible", int),  # how many it shows in this episode
        ("last_tick", int),  # at which an episode is truncated
        ("varied", float),  # the share of episodes with waypoints out to the walls
        ("crash_penalty", float),
        ("progress_reward", float),  # for each metre
        ("spread", float),  # m; how near the spawn the waypoints of the other episodes lie
        ("side", float),  # -1 while the latest observation is mirrored, and otherwise 1
        ("sensed", float, len(STATE_NAMES)),  # the state behind that observation
    ]
)
_tick = compile_tick(judge_racer, next_estimate)


class Races(NamedTuple):
    """All that N environments are made of, as kernels take it."""

    slots: np.ndarray  # (N,) of SLOT
    drones: Drones
    routes: Routes
    observations: np.ndarray  # (N, features)


class RaceBatch(Batch):
    """Actions: two thrusts scaled to [-1, 1], or an index into an action set; each lasts `period` ticks.

    Observations: `race.features.write_features`, or the seven `classic` values.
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
        self.world = world = World(settings, seeds, task.spawns(settings, courses))
        slots = records(
            count,
            SLOT,
            classic=classic,
            preview=min(settings.options.preview, LOOK_AHEAD),
            last_tick=settings.ticks,
            spread=task.rules.spread,
            **options.model_dump(include=set(SLOT.names or ())),
        )
        self._estimator = estimator = Estimator(brief(settings, count))
        self._filters = estimator.filters if options.estimator and estimator.active else None
        self._races = Races(slots, world.drones, task.routes, self.observations)
        levels = self.actions if self._table is None else self._levels
        self._step = BoundKernel(_step, self._races, self._filters, levels, self.outcomes)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        _begin(self._races, self._filters, which, seeds)

    def step(self) -> None:
        if self._table is not None and not _look_up(self.actions, self._table, self._levels):
            raise ValueError(f"an action must be from 0 to {len(self._table) - 1}, got {self.actions}")
        if not self._step():
            raise ValueError(f"an action must be finite, got {self.actions}")

    def memory(self) -> dict[str, np.ndarray]:
        races, (beliefs, sent) = self._races, self._estimator.filters
        own = {"slots": races.slots, "sent": sent, "seen": self.observations}
        return own | races.drones._asdict() | races.routes._asdict() | ({"beliefs": beliefs} if self._filters else {})

    def flight(self) -> tuple[str, dict[str, Any]]:
        table = {"actions": ACTION_SETS[self.options.actions]} if self.options.actions else {}
        return FEATURES, {"period": self.period} | table


@light_kernel
def _vary(slot: Record, standing: Record, seed: int) -> None:
    """Draw an episode's preview and the spread of its waypoints, so that a policy learns to fly any."""
    slot.visible, standing.spread[X], standing.spread[Z] = slot.preview, slot.spread, slot.spread
    if slot.varied > 0.0:
        draw = uniform(seed, streams.RACE_START, 0)
        slot.visible = min(slot.preview, 1 if draw < 0.25 else 2 if draw < 0.35 else LOOK_AHEAD)
    if uniform(seed, streams.RACE_START, 1) < slot.varied:
        standing.spread[X] = standing.half_width * min(1.0, 0.4 + uniform(seed, streams.RACE_START, 2))
        standing.spread[Z] = standing.height / 2 * min(1.0, 0.4 + uniform(seed, streams.RACE_START, 3))


@light_kernel
def _random_state(standing: Record, seed: int) -> State:
    def draw(index: int, reach: float) -> float:
        return reach * signed(seed, streams.RACE_START, index)

    x, z = draw(4, 0.8 * standing.half_width), standing.height * (0.5 + draw(5, 0.35))
    return x, z, draw(6, math.pi), draw(7, 3.0), draw(8, 3.0), draw(9, 3.0)


@light_kernel
def _observe(out: np.ndarray, slot: Record, standing: Record, waypoints: np.ndarray) -> None:
    state = load(slot.sensed)
    slot.side = fold_side(state, waypoints) if slot.folded else 1.0
    if slot.classic:
        write_classic(out, state, waypoints, slot.side)
    else:
        write_features(out, state, waypoints, slot.visible, slot.side, standing)
    for k in range(len(out)):
        out[k] = min(max(out[k], np.float32(-BOUND)), np.float32(BOUND))


@light_kernel
def _begin(races: Races, filters: Filters | None, which: np.ndarray, seeds: np.ndarray) -> None:
    for k in range(len(which)):
        i, seed = which[k], seeds[k]
        slot, standing = races.slots[i], races.routes.standings[i]
        standing.seed, standing.score, standing.crashes, standing.wait = seed, 0, 0, 0
        _vary(slot, standing, seed)
        look_ahead(races.routes, i)
        begin(races.drones, i, seed)
        if slot.random_start:
            place(races.drones, i, _random_state(standing, seed))
        judge_racer(races.routes, i, races.drones.states[i], 0)
        store(slot.sensed, first_estimate(filters, i, measure(races.drones, i)))
        _observe(races.observations[i], slot, standing, races.routes.ahead[i])


@light_kernel
def _look_up(choices: np.ndarray, table: np.ndarray, levels: np.ndarray) -> bool:
    for i in range(len(choices)):
        if not 0 <= choices[i] < len(table):
            return False
        levels[i, LEFT], levels[i, RIGHT] = table[choices[i], LEFT], table[choices[i], RIGHT]
    return True


@light_kernel
def _distance(x: float, z: float, to_x: float, to_z: float) -> float:
    return math.sqrt((x - to_x) ** 2 + (z - to_z) ** 2)


@light_kernel
def _step(races: Races, filters: Filters | None, actions: np.ndarray, outcomes: np.ndarray) -> bool:
    """False, with nothing changed, if an action is not finite."""
    drones, routes, states, ahead = races.drones, races.routes, races.drones.states, races.routes.ahead
    for i in range(len(actions)):
        if not math.isfinite(actions[i, LEFT] + actions[i, RIGHT]):
            return False
    for i in range(len(actions)):
        slot, body, standing = races.slots[i], drones.bodies[i], routes.standings[i]
        thrusts = to_thrusts(body, actions[i, LEFT], actions[i, RIGHT], slot.side)
        score, route = standing.score, _distance(states[i, X], states[i, Z], ahead[i, 0, X], ahead[i, 0, Z])
        for _ in range(slot.period):
            if standing.crashes > 0 or body.tick >= slot.last_tick:
                break
            before, last_x, last_z = standing.score, ahead[i, 0, X], ahead[i, 0, Z]
            sensed = _tick(drones, routes, filters, i, thrusts, 0, filters is not None)
            if filters is not None:
                store(slot.sensed, sensed)
            if standing.score > before:
                # Count the leg from centre to centre, so that a longer way round earns nothing more.
                route += _distance(last_x, last_z, ahead[i, 0, X], ahead[i, 0, Z])
        if filters is None:  # then only the last tick's measurement matters
            store(slot.sensed, measure(drones, i))
        route -= _distance(states[i, X], states[i, Z], ahead[i, 0, X], ahead[i, 0, Z])
        reward = standing.score - score + slot.progress_reward * route - slot.crash_penalty * (standing.crashes > 0)
        write_outcome(outcomes[i], reward, standing, body.tick >= slot.last_tick)
        _observe(races.observations[i], slot, standing, ahead[i])
    return True
