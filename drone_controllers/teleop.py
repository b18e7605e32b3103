"""Flying by keyboard.

The planar drone gets raw thrust where key releases are known, and flies through the PID where they are not. A quadrotor
always flies through the PID.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from drone_controllers.control.estimator import Estimator
from drone_controllers.control.velocity import clear_integrals, follow, hold_velocity, loops
from drone_controllers.forage.features import (
    BACKWARD,
    FORWARD,
    STAND_STILL,
    TURN_LEFT,
    TURN_RIGHT,
    ForageAdapter,
)
from drone_controllers.sticks import PUSHES, SHARES, Sticks, stepped
from drone_sim.controller import Briefing, KeyboardController, Observation
from drone_sim.settings.section import Section
from drone_sim.tasks.forage.rules import PERIOD
from drone_sim.units import ticks
from drone_sim.vehicles.vehicle import PLANAR, vehicle_of
from drone_sim.view.keyboard import FLYING_HELP

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
TURN_SHARE = 0.075  # of hover thrust, moved from one rotor to the other: 0.367875 N
AIMED_ACTIONS = {"up": FORWARD, "down": BACKWARD, "left": TURN_LEFT, "right": TURN_RIGHT}
AIMED_HELP = "Up and down fly along the heading, left and right turn it. Space: stop."
MODES = {
    "raw": "RAW flight: hold up or down for thrust, left or right to tilt.",
    "taps": "RAW flight by taps: each tap is a short burst of thrust or tilt. Tab: assisted.",
    "assisted": "ASSISTED flight: keys set a velocity that the PID flies. Space: hover. Tab: raw.",
}
# A quadrotor's keys are held, tapped or stepped as the planar drone's are in each mode, but always set a velocity.
STICK_MODES = {
    "raw": "ASSISTED flight: hold keys to move, and let go to hover. Tab: steps.",
    "taps": "ASSISTED flight by taps: each tap is a short move. Tab: steps.",
    "assisted": "ASSISTED flight by steps: set to {:+.1f} forward, {:+.1f} left, {:+.1f} up, in m/s.",
}


class TeleopParameters(Section):
    mode: Literal["auto", "assisted", "taps"] = Field(
        description="auto is raw where key releases are known and assisted elsewhere; taps is raw everywhere. "
        "A quadrotor is always assisted, and this only says whether keys are held, step its velocity, or are tapped"
    )
    speed_step: float = Field(gt=0, description="m/s that one key press adds in assisted flight")
    max_speed: float = Field(gt=0, description="m/s on each axis in assisted flight")
    tap: float = Field(gt=0, description="seconds that a tap lasts in raw flight by taps")


class Teleop(KeyboardController):
    Parameters = TeleopParameters

    def __init__(self, briefing: Briefing, parameters: TeleopParameters) -> None:
        super().__init__(briefing, parameters)
        self._estimator, self._loops = Estimator(briefing), loops(briefing)
        self._held: dict[str, float] = {}  # ticks left for each key that counts as down
        self._velocity = np.zeros(2)
        self._releases_known = self._swapped = False
        self._pressed = False
        self._forager = ForageAdapter(briefing, {"memory": False}) if briefing.aimed else None
        self._latched = self._tapped = ""
        vehicle = vehicle_of(briefing.drone)
        self._keys_help = FLYING_HELP[vehicle.name]
        self._sticks = None if vehicle is PLANAR else Sticks(self._loops["max_acceleration"][0])
        self._flying_keys = PUSHES.keys() if self._sticks else DIRECTIONS.keys()

    def _mode(self, releases_known: bool) -> str:
        usual = self.parameters.mode == "assisted" or (self.parameters.mode == "auto" and not releases_known)
        return "assisted" if usual != self._swapped else "raw" if releases_known else "taps"

    def help(self, *, releases_known: bool) -> list[str]:
        if self._forager:
            return [AIMED_HELP, "Arrows or WASD fly, q quits."]
        mode = self._mode(self._releases_known if self._pressed else releases_known)
        if self._sticks:
            *first, last = self._keys_help
            return [STICK_MODES[mode].format(*SHARES * self._sticks.steps), *first, f"{last}, q quits"]
        wanted = f"  Set to {self._velocity[0]:+.0f}, {self._velocity[1]:+.0f} m/s." if mode == "assisted" else ""
        return [MODES[mode], f"Arrows or WASD fly, q quits.{wanted}"]

    def press(self, key: str, *, releases_known: bool) -> None:
        self._releases_known, self._pressed = releases_known, True
        if self._forager:
            self._tapped = key if key in DIRECTIONS else ""
            self._latched = "" if releases_known or key in ("left", "right") else self._tapped
            self._held |= {key: np.inf} if releases_known and key in DIRECTIONS else {}
        elif key in ("space", "tab"):
            self._swapped ^= key == "tab"
            self._stop()
        elif key in self._flying_keys and self._mode(releases_known) == "assisted":
            step, limit = self.parameters.speed_step, self.parameters.max_speed
            if self._sticks:
                self._sticks.step(key, step, limit)
            else:
                self._velocity = stepped(self._velocity, np.array(DIRECTIONS[key]), step, limit)
        elif key in self._flying_keys:
            self._held[key] = np.inf if releases_known else max(1, ticks(self.parameters.tap))

    def _stop(self) -> None:
        self._velocity[:] = 0.0
        if self._sticks:
            self._sticks.steps[:] = 0.0

    def release(self, key: str) -> None:
        self._held.pop(key, None)

    def reset(self, which: np.ndarray) -> None:
        self._estimator.reset(which)
        clear_integrals(self._loops, which)
        if self._forager:
            self._forager.reset(which)
        if self._sticks:
            self._sticks.reset()
        if self.assisted:  # a velocity set during the countdown stands; the one that crashed does not
            self._stop()

    def act(self, observation: Observation) -> np.ndarray:
        states = self._estimator.estimate(observation.state, observation.flying)
        command = self._steer(self._forager, states, observation) if self._forager else self._fly(states[0])
        self._estimator.commit(command)
        return command

    def _steer(self, forager: ForageAdapter, states: np.ndarray, observation: Observation) -> np.ndarray:
        """The same four actions at the same rate as any forager, and standing still."""
        if observation.tick % PERIOD == 0:
            forager.observe(states, observation)
            key, self._tapped = self._tapped or next(reversed(self._held), self._latched), ""
            forager.take(np.array([AIMED_ACTIONS.get(key, STAND_STILL)]))
        return forager.command(states, self._estimator.models)

    def _fly(self, state: np.ndarray) -> np.ndarray:
        loop, model = self._loops[0], self._estimator.models[0]
        if self._sticks:
            velocity, heading = self._sticks.advance(state, self._held, self.parameters.max_speed)
            thrusts = follow(loop, model, tuple(state), tuple(velocity), heading)
        else:
            thrusts = hold_velocity(loop, model, tuple(state), *self._velocity)
        if self._sticks or self._mode(self._releases_known) == "assisted":
            self.assisted = True
        else:
            across, up = np.sum([(0, 0), *(DIRECTIONS[key] for key in self._held)], axis=0)
            hover = self.briefing.drone.hover_thrust
            thrusts = hover * (1 + up + TURN_SHARE * across), hover * (1 + up - TURN_SHARE * across)
        self._held = {key: left - 1 for key, left in self._held.items() if left > 1}
        return np.array([thrusts])
