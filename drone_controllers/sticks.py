"""Assisted flight of a quadrotor: keys set a velocity in the frame of its heading, and turn that heading."""

import math
from collections.abc import Iterable

import numpy as np

from drone_controllers.control.geometric import heading_of
from drone_sim.support.maths import wrap
from drone_sim.units import TICK
from drone_sim.vehicles.quadrotor.state import QW, QX

# What each key pushes: forward, left, up, and anticlockwise.
PUSHES = {
    "up": (1, 0, 0, 0),
    "down": (-1, 0, 0, 0),
    "strafe_left": (0, 1, 0, 0),
    "strafe_right": (0, -1, 0, 0),
    "climb": (0, 0, 1, 0),
    "descend": (0, 0, -1, 0),
    "left": (0, 0, 0, 1),
    "right": (0, 0, 0, -1),
}
SHARES = np.array([1.0, 1.0, 0.5])  # of a step and of the top speed; floor and ceiling are the hardest to judge
TURN_STEP = math.radians(15)  # for each press
TURN_RATE = math.radians(120)  # rad/s while a key is held
MOST_LEAD = math.pi / 2  # rad that the wanted heading may run ahead of the drone's
MOST_LEVEL, MOST_VERTICAL = 15.0, 6.0  # m/s² of the set-point; under gravity, so that it never turns over to dive


def stepped(velocity: np.ndarray, push: np.ndarray, step: float, limit: float) -> np.ndarray:
    """A wanted velocity after one key press. The opposite key first stops that axis."""
    return np.where(push * velocity < 0, 0.0, np.clip(velocity + push * step, -limit, limit))


def turned(heading: float | None, facing: float, *turns: float) -> float:
    """The wanted heading after `turns`, kept near the way that the drone is `facing`. All are in rad."""
    lead = 0.0 if heading is None else wrap(heading - facing)
    for turn in turns:
        lead += turn
    return facing + min(max(float(lead), -MOST_LEAD), MOST_LEAD)


class Sticks:
    """One person's set-points."""

    def __init__(self, max_acceleration: float) -> None:
        """`max_acceleration` is the velocity loop's, in m/s². The set-point keeps well within it."""
        self._level = min(MOST_LEVEL, max_acceleration / 3) * TICK  # m/s in a tick
        self._vertical = min(MOST_VERTICAL, max_acceleration / 6) * TICK
        self.steps = np.zeros(3)  # m/s forward, left and up that presses have set, before SHARES
        self._turn = 0.0  # rad that presses have added since the last tick
        self.reset()

    def reset(self) -> None:
        """For a drone that has just spawned."""
        self._heading: float | None = None  # rad
        self._velocity = np.zeros(3)  # m/s in the world's frame, on its way to what the keys ask

    def step(self, key: str, step: float, limit: float) -> None:
        """A press of one of `PUSHES` that changes a speed by `step`, up to `limit`, in m/s."""
        *push, turn = PUSHES[key]
        self.steps = stepped(self.steps, np.array(push), step, limit)
        self._turn += turn * TURN_STEP

    def advance(self, state: np.ndarray, held: Iterable[str], speed: float) -> tuple[np.ndarray, float]:
        """This tick's wanted velocity in the world's frame and heading. A `held` key asks for `speed` in m/s."""
        pushed = np.sum([(0, 0, 0, 0), *(PUSHES[key] for key in held)], axis=0)
        facing = heading_of(tuple(state[QX : QW + 1]))
        self._heading, self._turn = turned(self._heading, facing, self._turn, pushed[3] * TURN_RATE * TICK), 0.0
        forward, left, up = SHARES * np.where(pushed[:3], pushed[:3] * speed, self.steps)
        cos, sin = math.cos(self._heading), math.sin(self._heading)
        change = np.array([cos * forward - sin * left, sin * forward + cos * left, up]) - self._velocity
        change[:2] *= self._level / max(math.hypot(*change[:2]), self._level, 1e-12)
        change[2] = np.clip(change[2], -self._vertical, self._vertical)
        self._velocity = self._velocity + change
        return self._velocity, self._heading
