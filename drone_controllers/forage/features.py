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
from drone_sim.support.jit import Record, kernel, records
from drone_sim.support.maths import wrap
from drone_sim.tasks.forage.rules import BLUE, CODE, PERIOD, RANGE, RAY_ANGLES, REACH, YELLOW
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load
from drone_sim.vehicles.planar.state import VX, VZ, State

ACTIONS = 4
FORWARD, BACKWARD, TURN_LEFT, TURN_RIGHT = range(ACTIONS)
STAND_STILL = -1  # for a person with no key down; policies do not have it
SPEED, TURN = 4.0, math.radians(20)  # m/s forward or backward, and rad in one turn
RAYS = len(RAY_ANGLES)
NEAREST_COUNT = 3  # remembered balloons of each colour that a policy sees

# The features, in order: each ray's, then the velocity. With memory: the last action, then each remembered balloon's.
RAY_SIZE = 5
SEES_YELLOW, SEES_BLUE, SEES_WALL, SEES_NOTHING, DISTANCE = range(RAY_SIZE)
FORWARD_SPEED, LEFTWARD_SPEED = RAYS * RAY_SIZE, RAYS * RAY_SIZE + 1
PLAIN_SIZE = LEFTWARD_SPEED + 1
BALLOON_SIZE = 5
BEARING_COS, BEARING_SIN, NEARNESS, CLOSE_COS, CLOSE_SIN = range(BALLOON_SIZE)
MEMORY_SIZE = PLAIN_SIZE + ACTIONS + 2 * NEAREST_COUNT * BALLOON_SIZE

FORAGER = np.dtype(
    [
        ("heading", float),  # rad from +x toward +z
        ("turned", float),  # rad to the left, in the last action
        ("side", float),  # -1 while features and turns are mirrored, or else 1
        ("radius", float),  # m; of a balloon
        ("last_vx", float),  # m/s at the last decision, for dead reckoning
        ("last_vz", float),  # m/s
        ("action", int),  # the last one, as flown
        ("remembers", int),  # 1 if the features include the memory
        ("wanted", float, 2),  # m/s; the velocity set-point, with the columns below
        *MEMORY_FIELDS,
    ]
)
WANTED_VX, WANTED_VZ = range(2)


class ForageAdapter:
    """The `PolicyAdapter` of forage. `flight` has `memory`, a bool, and may have the velocity loop's `gains`."""

    features = "forage/1"
    actions = ACTIONS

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
        # The latest scan shows the crash site. So undo any turn chosen from it, and stand still until the next scan.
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
    forager.turned = forager.last_vx = forager.last_vz = forager.wanted[WANTED_VX] = forager.wanted[WANTED_VZ] = 0.0


@kernel
def _mirrored(action: int, side: float) -> int:
    return TURN_LEFT + TURN_RIGHT - action if side < 0.0 and action >= TURN_LEFT else action


@kernel
def take_action(forager: Record, action: int) -> None:
    """Set the heading and the velocity set-point from a policy's action, undoing the mirroring of its features."""
    forager.action = action = _mirrored(action, forager.side)
    forager.turned = TURN if action == TURN_LEFT else -TURN if action == TURN_RIGHT else 0.0
    forager.heading = wrap(forager.heading + forager.turned)
    speed = SPEED if action == FORWARD else -SPEED if action == BACKWARD else 0.0
    forager.wanted[WANTED_VX], forager.wanted[WANTED_VZ] = (
        speed * math.cos(forager.heading),
        speed * math.sin(forager.heading),
    )


@kernel
def write_features(out: np.ndarray, forager: Record, scan: np.ndarray, state: State) -> None:
    """Fill `out` with one decision's features, from the (7, 2) `scan` and the sensed `state`, and update the memory.

    For each ray, from right to left: yellow, blue, wall, nothing, and distance over reach. Then the forward and
    leftward velocity, as shares of the commanded speed. With memory, the last action and the nearest remembered
    balloons follow, and everything is mirrored whenever the nearest yellow is to the right.
    """
    sin, cos, vx, vz = math.sin(forager.heading), math.cos(forager.heading), state[VX], state[VZ]
    for k in range(len(out)):
        out[k] = 0.0
    if forager.remembers:
        dx, dz = 0.5 * PERIOD * TICK * (vx + forager.last_vx), 0.5 * PERIOD * TICK * (vz + forager.last_vz)
        forager.last_vx, forager.last_vz = vx, vz
        shift(forager, forager.turned, cos * dx + sin * dz, cos * dz - sin * dx)
        remember(forager, scan, forager.radius)
        _, left, _ = nearest(forager, YELLOW, 0.0)
        forager.side = -1.0 if left < 0.0 else 1.0
        _write_memory(out[PLAIN_SIZE:], forager)
    for ray in range(RAYS):
        at = RAY_SIZE * (ray if forager.side > 0.0 else RAYS - 1 - ray)
        out[at + (int(scan[ray, CODE]) - YELLOW) % 4] = 1.0  # the order of the codes, but with NOTHING last
        out[at + DISTANCE] = min(scan[ray, RANGE], REACH) / REACH
    out[FORWARD_SPEED] = (cos * vx + sin * vz) / SPEED
    out[LEFTWARD_SPEED] = forager.side * (cos * vz - sin * vx) / SPEED


@kernel
def _write_memory(out: np.ndarray, forager: Record) -> None:
    if forager.action >= 0:
        out[_mirrored(forager.action, forager.side)] = 1.0
    at = ACTIONS
    for code in (YELLOW, BLUE):
        distance = 0.0
        for _ in range(NEAREST_COUNT):
            ahead, left, distance = nearest(forager, code, distance)
            if distance < np.inf:
                cos, sin, near = ahead / distance, forager.side * left / distance, 3.0 / (1.0 + distance)
                # Every yellow is worth steering for; a blue matters only when it is near.
                weight = 1.0 if code == YELLOW else near
                out[at + BEARING_COS], out[at + BEARING_SIN], out[at + NEARNESS] = weight * cos, weight * sin, near
                out[at + CLOSE_COS], out[at + CLOSE_SIN] = near * near * cos, near * near * sin
            at += BALLOON_SIZE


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
