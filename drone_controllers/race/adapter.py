"""The adapter between a policy and the race."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drone_controllers.control.answers import as_choices, as_rows
from drone_controllers.control.estimator import Estimator
from drone_controllers.learned.rate_loop import RATE_GAIN, unaided_rate_gain
from drone_controllers.race.features import LOOK_AHEAD
from drone_controllers.race.interface import INTERFACES, PILOT_FIELDS, observe, to_thrusts
from drone_controllers.race.quadrotor_features import RADII
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import Record, kernel, light_kernel, records
from drone_sim.support.maths import clip, put
from drone_sim.vehicles.kernels import load

WALL_GAP = 4.0  # m between a far balloon's stand-in and the walls
# A policy grazes the balloon that it is told of, so where the state is uncertain it is told of a smaller one.
UNCERTAIN_MARGIN, LEAST_SHARE = 0.1, 0.6  # m off the radius, and the share of it that is always left

PILOT = np.dtype(
    [
        *PILOT_FIELDS,
        ("half_width", float),  # m, of the field
        ("height", float),  # m
        ("capture_radius", float),  # m, as the policy is told it
        ("longest_leg", float),  # m
        ("unaided_gain", float),  # 1/s; the `rate_gain` while no estimator is at work
    ]
)


class RaceAdapter:
    """A `PolicyAdapter`. The policy sees the features, folded if they can be, and sets or picks an action."""

    interface = INTERFACES["planar"]
    features, inputs = interface.features, interface.observations["features"]

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        rotors, drive = briefing.drone.rotors, flight.get("drive", "rotors")
        self._table = np.array(flight["actions"], float) if "actions" in flight else None
        if drive not in self.interface.drives:
            raise ValueError(f"its drive is {drive!r}, not {' or '.join(self.interface.drives)}")
        if self._table is not None and self._table.shape[1:] != (rotors,):
            raise ValueError(f"its table of actions has the shape {self._table.shape}, for {rotors} rotors")
        self.actions = rotors if self._table is None else len(self._table)
        radius = briefing.rules["capture_radius"]
        if not briefing.conditions.calm:
            radius = max(radius - UNCERTAIN_MARGIN, LEAST_SHARE * radius)
        self._pilots = records(
            briefing.count,
            PILOT,
            folded=self.interface.folds,
            rates=drive == "rates",
            half_width=briefing.arena.half_width,
            height=briefing.arena.height,
            capture_radius=np.clip(radius, *RADII),
            longest_leg=self.interface.longest_leg,
            unaided_gain=unaided_rate_gain(briefing.conditions),
        )
        self._levels = np.zeros((briefing.count, rotors))
        # Features show the drone and its air too. An estimator rewrites its models in place, so those of the latest
        # command are still current at the next observation. Until then, they are as every estimator's begin.
        self._models = Estimator(briefing).models

    def reset(self, which: np.ndarray) -> None:
        pass

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        return _observe_all(self._models, self._pilots, states, observation.waypoints, self.inputs)

    def checked(self, answer: Any) -> np.ndarray:
        count = len(self._levels)
        return as_rows(answer, count, self.actions) if self._table is None else as_choices(answer, count, self.actions)

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        levels, pilots = self._levels, self._pilots.copy()
        act_anew()
        self._levels, self._pilots[~which] = np.where(which[:, None], self._levels, levels), pilots[~which]

    def take(self, actions: np.ndarray) -> None:
        self._levels = actions if self._table is None else self._table[actions]

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        self._models = models
        return _command_all(models, self._pilots, self._levels, states)


class QuadrotorRaceAdapter(RaceAdapter):
    interface = INTERFACES["quadrotor"]
    features, inputs = interface.features, interface.observations["features"]


@light_kernel
def _shorten(route: np.ndarray, state: np.ndarray, waypoints: np.ndarray, pilot: Record) -> int:
    """Fill `route` with the first `waypoints`, each leg cut to the longest. Returns how many of them to show."""
    up = route.shape[1] - 1
    for k in range(len(route)):
        start, squared = waypoints[k - 1] if k else state, 0.0
        for axis in range(up + 1):
            squared += (waypoints[k, axis] - start[axis]) ** 2
        excess = max(0.0, 1.0 - pilot.longest_leg / (math.sqrt(squared) + 1e-9))
        for axis in range(up + 1):  # for now, how far each waypoint moves
            route[k, axis] = (route[k - 1, axis] if k else 0.0) + excess * (waypoints[k, axis] - start[axis])
        if k == 0 and excess > 0.0:  # a stand-in, clear of the walls, at which the drone will not turn
            gap = min(WALL_GAP, 0.5 * pilot.half_width, 0.25 * pilot.height)
            for axis in range(up):
                route[0, axis] = clip(
                    waypoints[0, axis] - route[0, axis], gap - pilot.half_width, pilot.half_width - gap
                )
            route[0, up] = clip(waypoints[0, up] - route[0, up], gap, pilot.height - gap)
            return 1
    for k in range(len(route)):
        for axis in range(up + 1):
            route[k, axis] = waypoints[k, axis] - route[k, axis]
    return len(route)


@kernel
def _observe_all(
    models: np.ndarray, pilots: np.ndarray, states: np.ndarray, waypoints: np.ndarray, size: int
) -> np.ndarray:
    """(N, size) features, for (N, columns) states and (N, P, axes) waypoints."""
    features = np.empty((len(states), size), np.float32)
    route = np.empty((min(LOOK_AHEAD, waypoints.shape[1]), waypoints.shape[2]))
    for i in range(len(states)):
        model, pilot = models[i], pilots[i]
        pilot.visible = _shorten(route, states[i], waypoints[i], pilot)
        observe(model, pilot, features[i], load(model, states[i]), route, pilot)
    return features


@kernel
def _command_all(models: np.ndarray, pilots: np.ndarray, actions: np.ndarray, states: np.ndarray) -> np.ndarray:
    """(N, rotors) thrusts in N."""
    thrusts = np.empty(actions.shape)
    for i in range(len(actions)):
        model, pilot = models[i], pilots[i]
        pilot.rate_gain = RATE_GAIN if model.age > 0 else pilot.unaided_gain  # only a running estimator's model ages
        put(thrusts[i], 0, to_thrusts(model, pilot, actions[i], load(model, states[i])))
    return thrusts
