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
RECALLED = 3  # balloons of each colour
MEMORY_SIZE = PLAIN_SIZE + 4 + 2 * RECALLED * 5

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
        self.minds = records(
            briefing.count, FORAGER, radius=briefing.rules["radius"], remembers=flight["memory"], side=1
        )
        self.loops = loops(briefing, flight.get("gains"))

    def reset(self, which: np.ndarray) -> None:
        clear_integrals(self.loops, which)
        _wake_all(self.minds, which)

    def observe(self, states: np.ndarray, observation: Observation) -> np.ndarray:
        features = np.empty((len(states), self.inputs), np.float32)
        self.minds["heading"] = observation.aim
        _observe_all(features, self.minds, observation.scan, states)
        return features

    def checked(self, answer: Any) -> np.ndarray:
        return as_choices(answer, len(self.minds), self.actions)

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        # The last scan is of the crash site, so it stands still until the next, without the turn chosen there.
        self.minds["heading"][which] = observation.aim[which]

    def take(self, actions: np.ndarray) -> None:
        _take_all(self.minds, actions)

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        thrusts = fly_velocities(self.loops, models, states, self.minds["wanted"].copy())
        return np.column_stack([thrusts, self.minds["heading"]])


@kernel
def wake(mind: Record) -> None:
    """Clear everything but the heading, which the drone keeps through a crash."""
    forget(mind)
    mind.action = STAND_STILL
    mind.turned = mind.last_vx = mind.last_vz = mind.wanted[0] = mind.wanted[1] = 0.0


@kernel
def _mirrored(action: int, side: float) -> int:
    return TURN_LEFT + TURN_RIGHT - action if side < 0.0 and action >= TURN_LEFT else action


@kernel
def take(mind: Record, action: int) -> None:
    mind.action = action = _mirrored(action, mind.side)
    mind.turned = TURN if action == TURN_LEFT else -TURN if action == TURN_RIGHT else 0.0
    mind.heading = wrap(mind.heading + mind.turned)
    speed = SPEED if action == FORWARD else -SPEED if action == BACKWARD else 0.0
    mind.wanted[0], mind.wanted[1] = speed * math.cos(mind.heading), speed * math.sin(mind.heading)


@kernel
def write_features(out: np.ndarray, mind: Record, scan: np.ndarray, state: State) -> None:
    """For each ray, from right to left: yellow, blue, wall, nothing, and distance over range. Then the
    forward and leftward velocity, as shares of the commanded speed.

    With memory, the last action and the nearest remembered balloons follow, and everything is mirrored
    whenever the nearest yellow is to the right.
    """
    sin, cos, vx, vz = math.sin(mind.heading), math.cos(mind.heading), state[3], state[4]
    for k in range(len(out)):
        out[k] = 0.0
    if mind.remembers:
        dx, dz = 0.5 * PERIOD * TICK * (vx + mind.last_vx), 0.5 * PERIOD * TICK * (vz + mind.last_vz)
        mind.last_vx, mind.last_vz = vx, vz
        shift(mind, mind.turned, cos * dx + sin * dz, cos * dz - sin * dx)
        remember(mind, scan, mind.radius)
        mind.side = -1.0 if nearest(mind, YELLOW, 0.0)[1] < 0.0 else 1.0
        _write_memory(out[PLAIN_SIZE:], mind)
    for ray in range(RAYS):
        at = 5 * (ray if mind.side > 0.0 else RAYS - 1 - ray)
        out[at + (int(scan[ray, 1]) - 1) % 4] = 1.0
        out[at + 4] = min(scan[ray, 0], REACH) / REACH
    out[35], out[36] = (cos * vx + sin * vz) / SPEED, mind.side * (cos * vz - sin * vx) / SPEED


@kernel
def _write_memory(out: np.ndarray, mind: Record) -> None:
    if mind.action >= 0:
        out[_mirrored(mind.action, mind.side)] = 1.0
    at = 4
    for code in (YELLOW, BLUE):
        distance = 0.0
        for _ in range(RECALLED):
            ahead, left, distance = nearest(mind, code, distance)
            if distance < np.inf:
                cos, sin, near = ahead / distance, mind.side * left / distance, 3.0 / (1.0 + distance)
                # Every yellow is worth steering for; a blue matters only when it is near.
                weight = 1.0 if code == YELLOW else near
                out[at], out[at + 1], out[at + 2] = weight * cos, weight * sin, near
                out[at + 3], out[at + 4] = near * near * cos, near * near * sin
            at += 5


@kernel
def _wake_all(minds: np.ndarray, which: np.ndarray) -> None:
    for i in range(len(minds)):
        if which[i]:
            wake(minds[i])


@kernel
def _observe_all(features: np.ndarray, minds: np.ndarray, scans: np.ndarray, states: np.ndarray) -> None:
    for i in range(len(minds)):
        write_features(features[i], minds[i], scans[i], load(states[i]))


@kernel
def _take_all(minds: np.ndarray, actions: np.ndarray) -> None:
    for i in range(len(minds)):
        take(minds[i], actions[i])
