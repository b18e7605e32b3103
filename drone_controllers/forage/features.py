"""What forage policies see and do. Training and flight both call this.

Change the meaning of any value, and `ForageAdapter.features` must change too.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drone_controllers.control.answers import as_choices
from drone_controllers.control.velocity import clear_integrals, fly_velocities, loops
from drone_controllers.forage.memory import MEMORY_FIELDS, forget, nearest, remember, shift
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import Record, fields, kernel, records
from drone_sim.support.maths import wrap
from drone_sim.tasks.forage.rules import BLUE, PERIOD, REACH, YELLOW
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import State

FORWARD, BACKWARD, TURN_LEFT, TURN_RIGHT = range(4)
STAND_STILL = -1  # for a person with no key down; policies do not have it
SPEED, TURN = 4.0, math.radians(20)
RAYS, PLAIN_SIZE = 7, 37
NEAREST_COUNT = 3  # balloons of each colour
MEMORY_SIZE = PLAIN_SIZE + 4 + 2 * NEAREST_COUNT * 5

FORAGER = np.dtype(
    [
        *fields(float, "heading turned side radius last_vx last_vz"),
        *fields(int, "action remembers"),
        ("wanted", float, 2),
        *MEMORY_FIELDS,
    ]
)


class ForageAdapter:
    features = "forage/1"
    actions = 4

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        self.inputs = MEMORY_SIZE if flight["memory"] else PLAIN_SIZE
        self.foragers = records(
            briefing.count, FORAGER, radius=briefing.rules["radius"], remembers=flight["memory"], side=1
        )
        self.loops = loops(briefing, flight.get("gains"))

    def reset(self, which: np.ndarray) -> None:
        clear_integrals(self.loops, which)
        _reset_all(self.foragers, which)

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        features = np.empty((len(states), self.inputs), np.float32)
        self.foragers["heading"] = observation.aim
        _observe_all(features, self.foragers, observation.scan, states)
        return features

    def checked(self, answer: Any) -> np.ndarray:
        return as_choices(answer, len(self.foragers), self.actions)

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        # The last scan is of the crash site, so it stands still until the next, without the turn chosen there.
        self.foragers["heading"][which] = observation.aim[which]

    def take(self, actions: np.ndarray) -> None:
        _take_all(self.foragers, actions)

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        thrusts = fly_velocities(self.loops, models, states, self.foragers["wanted"].copy())
        return np.column_stack([thrusts, self.foragers["heading"]])


@kernel
def reset_forager(forager: Record) -> None:
    """Clear everything but the heading, which the drone keeps through a crash."""
    forget(forager)
    forager.action = STAND_STILL
    forager.turned = forager.last_vx = forager.last_vz = forager.wanted[0] = forager.wanted[1] = 0.0


@kernel
def _mirrored(action: int, side: float) -> int:
    return TURN_LEFT + TURN_RIGHT - action if side < 0.0 and action >= TURN_LEFT else action


@kernel
def take_action(forager: Record, action: int) -> None:
    forager.action = action = _mirrored(action, forager.side)
    forager.turned = TURN if action == TURN_LEFT else -TURN if action == TURN_RIGHT else 0.0
    forager.heading = wrap(forager.heading + forager.turned)
    speed = SPEED if action == FORWARD else -SPEED if action == BACKWARD else 0.0
    forager.wanted[0], forager.wanted[1] = speed * math.cos(forager.heading), speed * math.sin(forager.heading)


@kernel
def write_features(out: np.ndarray, forager: Record, scan: np.ndarray, state: State) -> None:
    """For each ray, from right to left: yellow, blue, wall, nothing, and distance over range. Then the
    forward and leftward velocity, as shares of the commanded speed.

    With memory, the last action and the nearest remembered balloons follow, and everything is mirrored
    whenever the nearest yellow is to the right.
    """
    sin, cos, vx, vz = math.sin(forager.heading), math.cos(forager.heading), state[3], state[4]
    for k in range(len(out)):
        out[k] = 0.0
    if forager.remembers:
        dx, dz = 0.5 * PERIOD * TICK * (vx + forager.last_vx), 0.5 * PERIOD * TICK * (vz + forager.last_vz)
        forager.last_vx, forager.last_vz = vx, vz
        shift(forager, forager.turned, cos * dx + sin * dz, cos * dz - sin * dx)
        remember(forager, scan, forager.radius)
        forager.side = -1.0 if nearest(forager, YELLOW, 0.0)[1] < 0.0 else 1.0
        _write_memory(out[PLAIN_SIZE:], forager)
    for ray in range(RAYS):
        at = 5 * (ray if forager.side > 0.0 else RAYS - 1 - ray)
        out[at + (int(scan[ray, 1]) - 1) % 4] = 1.0
        out[at + 4] = min(scan[ray, 0], REACH) / REACH
    out[35], out[36] = (cos * vx + sin * vz) / SPEED, forager.side * (cos * vz - sin * vx) / SPEED


@kernel
def _write_memory(out: np.ndarray, forager: Record) -> None:
    if forager.action >= 0:
        out[_mirrored(forager.action, forager.side)] = 1.0
    at = 4
    for code in (YELLOW, BLUE):
        distance = 0.0
        for _ in range(NEAREST_COUNT):
            ahead, left, distance = nearest(forager, code, distance)
            if distance < np.inf:
                cos, sin, near = ahead / distance, forager.side * left / distance, 3.0 / (1.0 + distance)
                # Every yellow is worth steering for; a blue matters only when it is near.
                weight = 1.0 if code == YELLOW else near
                out[at], out[at + 1], out[at + 2] = weight * cos, weight * sin, near
                out[at + 3], out[at + 4] = near * near * cos, near * near * sin
            at += 5


@kernel
def _reset_all(foragers: np.ndarray, which: np.ndarray) -> None:
    for i in range(len(foragers)):
        if which[i]:
            reset_forager(foragers[i])


@kernel
def _observe_all(features: np.ndarray, foragers: np.ndarray, scans: np.ndarray, states: np.ndarray) -> None:
    for i in range(len(foragers)):
        write_features(features[i], foragers[i], scans[i], load(states[i]))


@kernel
def _take_all(foragers: np.ndarray, actions: np.ndarray) -> None:
    for i in range(len(foragers)):
        take_action(foragers[i], actions[i])
