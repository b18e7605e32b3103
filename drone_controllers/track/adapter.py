"""What a tracking policy is told of its own drone, and how its two actions become thrust."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from drone_controllers.control.answers import as_rows
from drone_controllers.control.velocity import clear_integrals, fly_velocities, loops
from drone_sim.controller import Briefing, Observation
from drone_sim.errors import unknown
from drone_sim.settings.defaults import default
from drone_sim.support.jit import kernel
from drone_sim.vehicles.planar.state import PITCH, PITCH_RATE, VX, VZ, Z

OWN_SIZE = 6
ALTITUDE, OWN_VX, OWN_VZ, PITCH_SIN, PITCH_COS, OWN_PITCH_RATE = range(OWN_SIZE)  # columns of `own_states`
DRIVES = ("pid", "rotors")
SPEED_REACH = 1.5  # m/s by which a set-point may differ from the present velocity
LIFT_REACH = 0.5  # share of the hover thrust that a full action adds to both rotors
TURN_REACH = 0.1  # share of the hover thrust that a full action moves from the right rotor to the left
# Gentler than the race's, since every tilt swings the camera.
GAINS = {
    "velocity_p": 4.0,
    "velocity_i": 0.5,
    "integral_limit": 2.0,
    "max_acceleration": 8.0,
    "attitude_p": 14.0,
    "rate_p": 45.0,
    "alignment": 1.0,
    "wall_braking": 8.0,
}


class TrackAdapter:
    """The `PolicyAdapter` of track. `flight` has `drive` and the velocity loop's `gains`.

    With the drive `pid`, an action in [-1, 1]² sets a velocity, relative to the one at the decision, which the PID
    holds at 60 Hz. With `rotors`, it sets the thrusts' difference and their sum.
    """

    features = "track/1"
    inputs, actions = OWN_SIZE, 2

    def __init__(self, briefing: Briefing, flight: dict[str, Any]) -> None:
        if flight["drive"] not in DRIVES:
            raise ValueError(unknown("drive", str(flight["drive"]), DRIVES))
        self._direct = flight["drive"] == "rotors"
        self._hover = briefing.drone.hover_thrust
        self.loops = loops(briefing, default("pid") | flight["gains"])
        self.velocities = np.zeros((briefing.count, 2))  # m/s; vx and vz at the last decision
        self._held = np.zeros((briefing.count, 2))  # until the next decision: thrusts in N, or a velocity in m/s

    def reset(self, which: np.ndarray) -> None:
        clear_integrals(self.loops, which)

    def observe(self, states: np.ndarray, observation: Observation | None = None) -> np.ndarray:
        self.velocities[:] = states[:, [VX, VZ]]
        return own_states(states)

    def checked(self, answer: Any) -> np.ndarray:
        return as_rows(answer, len(self.velocities), self.actions)

    def respawn(self, which: np.ndarray, observation: Observation, act_anew: Callable[[], None]) -> None:
        """A crash ends the run, so no drone comes back."""

    def take(self, actions: np.ndarray) -> None:
        actions = np.clip(actions, -1.0, 1.0, dtype=float)
        if self._direct:
            difference, total = actions.T
            turn, lift = TURN_REACH * difference, 1.0 + LIFT_REACH * total
            self._held = self._hover * np.stack([lift + turn, lift - turn], 1)
        else:
            self._held = self.velocities + SPEED_REACH * actions

    def command(self, states: np.ndarray, models: np.ndarray) -> np.ndarray:
        return self._held.copy() if self._direct else fly_velocities(self.loops, models, states, self._held)


@kernel
def own_states(states: np.ndarray) -> np.ndarray:
    """What a policy knows of its own drone: (N, OWN_SIZE) float32 in SI units, without the position on the road."""
    own = np.empty((len(states), OWN_SIZE), np.float32)
    for i in range(len(states)):
        state = states[i]
        own[i, ALTITUDE], own[i, OWN_VX], own[i, OWN_VZ] = state[Z], state[VX], state[VZ]
        own[i, PITCH_SIN], own[i, PITCH_COS] = math.sin(state[PITCH]), math.cos(state[PITCH])
        own[i, OWN_PITCH_RATE] = state[PITCH_RATE]
    return own
