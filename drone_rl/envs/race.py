"""`DroneRace-v0` and `DroneRaceDiscrete-v0`."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

from drone_controllers.control.estimator import Estimator, Filters, first_estimate, next_estimate
from drone_controllers.learned.rate_loop import RATE_GAIN, unaided_rate_gain
from drone_controllers.race.features import LOOK_AHEAD
from drone_controllers.race.interface import INTERFACES, PILOT_FIELDS, Interface, observe, to_thrusts
from drone_rl.envs.batch import WORLD_OPTIONS, Batch, write_outcome
from drone_rl.envs.race_variety import random_start, vary_route, vary_terms
from drone_sim.errors import InputError
from drone_sim.racers.runner import brief
from drone_sim.settings.resolve import resolve_world
from drone_sim.settings.section import Section, validate
from drone_sim.simulation.tick import compile_tick
from drone_sim.simulation.world import Drones, World, begin, measure, place
from drone_sim.support.jit import BoundKernel, Record, light_kernel, records
from drone_sim.support.maths import put
from drone_sim.tasks.race.rules import Race, Routes, judge_racer, look_ahead
from drone_sim.vehicles.kernels import at_rest, load
from drone_sim.vehicles.model import State
from drone_sim.vehicles.vehicle import Vehicle, nominal_models, options_for, vehicle_of

BOUND = 1000.0  # of the observation space; far beyond what a flight inside the field reaches
GOES_ON = -1  # in place of a seed, for a drone that starts no new episode


class RaceEnvOptions(Section):
    """Keyword arguments of `gymnasium.make`, besides vehicle, course, preview, duration, conditions and config."""

    observation: Literal["features", "classic"] = "features"
    actions: Literal["keyboard", "full"] | None = None
    drive: Literal["rotors", "rates"] | None = None
    period: Annotated[int, Field(ge=1, le=600)] = 3
    random_start: bool = False
    varied: Annotated[float, Field(ge=0, le=1)] = 0.0
    folded: bool = False
    estimator: bool = False
    crash_penalty: float = 2.0
    progress_reward: float = 0.15

    def fitted(self, interface: Interface, vehicle: str) -> "RaceEnvOptions":
        """With the `drive` settled. Raises `InputError` for a choice that the `vehicle`, by that name, lacks."""
        offers = {"observation": interface.observations, "actions": interface.action_sets, "drive": interface.drives}
        for name, choices in offers.items():
            if (chosen := getattr(self, name)) and chosen not in choices:
                raise InputError(f"{name}: {chosen} is not for the vehicle {vehicle}, which has {', '.join(choices)}")
        if self.folded and not interface.folds:
            folding = options_for([name for name, each in INTERFACES.items() if each.folds])
            raise InputError(f"folded: this is not for the vehicle {vehicle}, but only for {folding}")
        if self.actions and self.drive not in (None, interface.drives[-1]):
            raise InputError(f"drive: the discrete actions of the vehicle {vehicle} are for {interface.drives[-1]}")
        return self.model_copy(update={"drive": self.drive or interface.drives[-1 if self.actions else 0]})


def _slot(vehicle: Vehicle) -> np.dtype:
    return np.dtype(
        [
            *PILOT_FIELDS,
            ("random_start", int),  # 1 to start anywhere, at any attitude, moving
            ("period", int),  # ticks that an action lasts
            ("preview", int),  # the most waypoints that an observation shows
            ("last_tick", int),  # at which an episode is truncated
            ("crash_penalty", float),
            ("progress_reward", float),  # for each metre
            ("sensed", float, len(vehicle.state_names)),  # the state behind the latest observation
            ("varied", float),  # the share of episodes that draw their own value in place of each of these:
            ("spread", float),  # m; how near the field's centre the waypoints lie
            ("capture_radius", float),  # m
            ("half_width", float),  # m, of the field
            ("height", float),  # m
            ("thrust_max", float),  # N
            ("rotor_drag", float),  # N·s/m
            ("frame_drag", float),  # N·s²/m²
        ]
    )


_tick = compile_tick(judge_racer, next_estimate)


class Races(NamedTuple):
    """All that N environments are made of, as kernels take it."""

    slots: np.ndarray  # (N,) records
    models: np.ndarray  # (N,) records; each drone as its pilot knows it
    drones: Drones
    routes: Routes
    observations: np.ndarray  # (N, features)


class RaceBatch(Batch):
    """Actions: each rotor's thrust, or a quadrotor's collective thrust and body rates, scaled to [-1, 1]; or an index
    into an action set. Each lasts `period` ticks.

    Observations: the vehicle's features, in `drone_controllers.race`, or the planar drone's seven `classic` values.
    Reward: 1 a balloon, `-crash_penalty` a crash, and `progress_reward` for each metre by which the route
    gets shorter. A crash terminates the episode, and the end of `duration` truncates it.
    """

    def __init__(self, count: int, **keywords: Any) -> None:
        self.settings = settings = resolve_world("race", **{k: keywords.pop(k, None) for k in WORLD_OPTIONS})
        vehicle, conditions, rotors = vehicle_of(settings.drone), settings.conditions, settings.drone.rotors
        self._interface = interface = INTERFACES[vehicle.name]
        self.options = options = validate(RaceEnvOptions, keywords, "").fitted(interface, settings.options.vehicle)
        self.period, seeds = options.period, np.zeros(count, int)
        self.observation_space = Box(-BOUND, BOUND, (interface.observations[options.observation],), np.float32)
        self._table = np.array(interface.action_sets[options.actions], np.float32) if options.actions else None
        self.action_space = Box(-1, 1, (rotors,), np.float32) if self._table is None else Discrete(len(self._table))
        super().__init__(count)
        self._levels = np.zeros((count, rotors), np.float32)
        courses = [settings.courses[i % len(settings.courses)] for i in range(count) if settings.courses]
        # The reward looks one waypoint ahead, whatever the policy is shown.
        deep = settings.model_copy(update={"options": settings.options.model_copy(update={"preview": LOOK_AHEAD})})
        self.task = task = Race(deep, seeds, courses)
        self.world = world = World(settings, seeds, task.spawns(settings, courses))
        self._filters = Estimator(brief(settings, count)).filters if options.estimator and not conditions.calm else None
        models = self._filters.beliefs if self._filters else nominal_models(settings.drone, count)
        for name in vehicle.drags:
            models[name] = getattr(conditions, name)
        layout = _slot(vehicle)
        slots = records(
            count,
            layout,
            classic=options.observation == "classic",
            rates=options.drive == "rates",
            rate_gain=RATE_GAIN if self._filters else unaided_rate_gain(conditions),
            preview=min(settings.options.preview, LOOK_AHEAD),
            last_tick=settings.ticks,
            spread=task.rules.spread,
            capture_radius=task.standings["capture_radius"],
            thrust_max=settings.drone.thrust_max,
            **settings.arena.model_dump(include={"half_width", "height"}),
            **conditions.model_dump(include={"rotor_drag", "frame_drag"}),
            **options.model_dump(include=set(layout.names or ())),
        )
        self._races = Races(slots, models, world.drones, task.routes, self.observations)
        levels = self.actions if self._table is None else self._levels
        self._step = BoundKernel(_step, self._races, self._filters, levels, self.outcomes)
        self._starts = np.full(count, GOES_ON)
        self._begin = BoundKernel(_begin, self._races, self._filters, self._starts)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._starts[which] = seeds
        self._begin()

    def step(self) -> None:
        if self._table is not None and not _look_up(self.actions, self._table, self._levels):
            raise ValueError(f"an action must be from 0 to {len(self._table) - 1}, got {self.actions}")
        if not self._step():
            raise ValueError(f"an action must be finite, got {self.actions}")

    def memory(self) -> dict[str, np.ndarray]:
        races = self._races
        varied = {name: races.models[name] for name in ("thrust_max", *self.task.vehicle.drags)}
        own = {"slots": races.slots, "seen": self.observations} | (self._filters._asdict() if self._filters else varied)
        return own | races.drones._asdict() | races.routes._asdict()

    def flight(self) -> tuple[str, dict[str, Any]]:
        options, interface = self.options, self._interface
        table = {"actions": interface.action_sets[options.actions]} if options.actions else {}
        wiring = {"vehicle": self.task.vehicle.name, "drive": options.drive}
        return interface.features, {"period": self.period} | table | wiring


@light_kernel
def _observe(races: Races, i: int, sensed: State) -> None:
    slot, out = races.slots[i], races.observations[i]
    put(slot.sensed, 0, sensed)
    observe(races.models[i], slot, out, sensed, races.routes.ahead[i], races.routes.standings[i])


@light_kernel
def _bound(values: np.ndarray) -> None:
    """Keep observations within their space. One pass over all of them is quicker than one for each drone."""
    flat = values.flat
    for k in range(values.size):
        flat[k] = min(max(flat[k], np.float32(-BOUND)), np.float32(BOUND))


@light_kernel
def _begin(races: Races, filters: Filters | None, starts: np.ndarray) -> None:
    """Start an episode for each drone that has a seed in the (N,) `starts`, and take that seed out."""
    for i in range(len(starts)):
        if starts[i] == GOES_ON:
            continue
        seed, starts[i] = starts[i], GOES_ON
        slot, body, standing = races.slots[i], races.drones.bodies[i], races.routes.standings[i]
        standing.seed, standing.score, standing.crashes, standing.wait = seed, 0, 0, 0
        if slot.varied > 0.0:
            vary_terms(body, races.models[i], slot, standing, seed)
        vary_route(slot, standing, seed)
        look_ahead(races.routes, i)
        begin(races.drones, i, seed)
        if slot.random_start:
            place(races.drones, i, random_start(body, standing, seed))
        judge_racer(races.routes, i, races.drones.states[i], 0)
        _observe(races, i, first_estimate(filters, i, measure(races.drones, i)))
        _bound(races.observations[i])


@light_kernel
def _look_up(choices: np.ndarray, table: np.ndarray, levels: np.ndarray) -> bool:
    for i in range(len(choices)):
        if not 0 <= choices[i] < len(table):
            return False
        put(levels[i], 0, table[choices[i]])
    return True


@light_kernel
def _distance(standing: Record, start: Any, end: np.ndarray) -> float:
    """m between the points at the start of two rows or states."""
    squared = 0.0
    for axis in range(len(standing.spread)):
        squared += (start[axis] - end[axis]) ** 2
    return math.sqrt(squared)


@light_kernel
def _step(races: Races, filters: Filters | None, actions: np.ndarray, outcomes: np.ndarray) -> bool:
    """False, with nothing changed, if an action is not finite."""
    drones, routes, states, ahead = races.drones, races.routes, races.drones.states, races.routes.ahead
    finite = True
    for level in actions.flat:
        finite &= math.isfinite(level)
    if not finite:
        return False
    for i in range(len(actions)):
        slot, model, body, standing = races.slots[i], races.models[i], drones.bodies[i], routes.standings[i]
        score, route, sensed = standing.score, _distance(standing, states[i], ahead[i, 0]), load(body, slot.sensed)
        watched = filters is not None or slot.rates != 0  # otherwise only the last tick's measurement matters
        for _ in range(slot.period):
            if standing.crashes > 0 or body.tick >= slot.last_tick:
                break
            before, balloon = standing.score, at_rest(body, ahead[i, 0])  # a copy of the point
            sensed = _tick(drones, routes, filters, i, to_thrusts(model, slot, actions[i], sensed), 0, watched)
            if standing.score > before:
                # Count the leg from centre to centre, so that a longer way round earns nothing more.
                route += _distance(standing, balloon, ahead[i, 0])
        route -= _distance(standing, states[i], ahead[i, 0])
        reward = standing.score - score + slot.progress_reward * route - slot.crash_penalty * (standing.crashes > 0)
        write_outcome(outcomes[i], reward, standing, body.tick >= slot.last_tick)
        _observe(races, i, sensed if watched else measure(drones, i))
    _bound(races.observations)
    return True
