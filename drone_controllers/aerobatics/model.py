"""The apprentice's prior knowledge, the model that it learns, and that model as a planner steps it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drone_sim.controller import Briefing
from drone_sim.settings.schema import Arena, Conditions, Drone, Settings
from drone_sim.simulation.world import kept_per_tick
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import lagged
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import load, step, store
from drone_sim.vehicles.planar.state import LEFT, PITCH, PITCH_RATE, RIGHT, ROTOR_NAMES, STATE_NAMES, VX, VZ, X, Z
from drone_sim.vehicles.vehicle import nominal_models

# The columns of the planner's state, after the drone's own. A rotor's column is the first plus LEFT or RIGHT.
INPUTS = len(ROTOR_NAMES)  # N; a command for each rotor
THRUSTS = len(STATE_NAMES)  # N; what the rotors give, which lags the commands
LAST_COMMAND = THRUSTS + INPUTS  # N
INTEGRAL = LAST_COMMAND + INPUTS  # rad·s; of the pitch error
STATES = INTEGRAL + 1
VARIABLES = STATES + INPUTS  # the state and then the input, as costs and derivatives take them
INTEGRAL_KEPT = kept_per_tick(1.0)  # the integral leaks, or a steady wind would wind it up for ever

# The conditions that the apprentice must learn, with the values that hide them.
WITHHELD = dict.fromkeys(["drag", "rotor_drag", "frame_drag", "motor_lag", "mass_error", "gain_error"], 0.0) | {
    "airframe": None
}


@dataclass(frozen=True)
class PriorKnowledge:
    """All that the apprentice knows without flying. Nothing here says how the drone answers a command."""

    gravity: float  # m/s²
    thrust_min: float  # N; of one rotor
    thrust_max: float  # N
    arena: Arena
    conditions: Conditions  # the delays, and the statistics of the wind and of the sensors' noise

    @classmethod
    def of(cls, source: Briefing | Settings) -> "PriorKnowledge":
        """Take only what the apprentice may know from a briefing or from settings."""
        drone, conditions = source.drone, source.conditions.model_copy(update=WITHHELD)
        return cls(drone.gravity, drone.thrust_min, drone.thrust_max, source.arena, conditions)


class Model(NamedTuple):
    """Body-frame accelerations, less gravity, where L and R are the lagged commands plus `offset`:

        forward = -drag * forward speed / mass
        upward  = ((1 + imbalance) L + (1 - imbalance) R - drag * upward speed) / mass
        pitch   = ((1 + imbalance) L - (1 - imbalance) R) * turn

    That is the shared physics, with forces counted in commanded newtons.
    """

    mass: float  # kg
    imbalance: float  # the share by which the left rotor is stronger than the mean, and the right weaker
    turn: float  # rad/s² for each newton of difference
    drag: float  # N·s/m
    offset: float  # N from a rotor that is commanded none
    lag: float  # s
    gravity: float  # m/s²; known, not fitted

    @property
    def plausible(self) -> bool:
        """Whether every parameter is in the range that a real drone could have."""
        return self.mass > 0 and self.turn > 0 and abs(self.imbalance) < 1 and min(self.drag, self.lag) >= 0

    @property
    def hover(self) -> np.ndarray:
        """(2,) L and R, in newtons, that hold the drone still."""
        drone = Drone.model_construct(mass=self.mass, gravity=self.gravity)  # type: ignore[call-arg]
        return drone.hover_thrust / self.gains

    @property
    def gains(self) -> np.ndarray:
        """(2,) factors on L and R."""
        return np.array([1.0 + self.imbalance, 1.0 - self.imbalance])

    def drone(self, prior: PriorKnowledge) -> Drone:
        """A drone that the shared physics flies as this model. Its thrusts are commands plus `offset`."""
        return Drone.model_construct(
            gravity=self.gravity,
            mass=self.mass,
            arm=self.turn,
            inertia=1.0,
            thrust_min=prior.thrust_min + self.offset,
            thrust_max=prior.thrust_max + self.offset,
        )

    def conditions(self, prior: PriorKnowledge) -> Conditions:
        """The known conditions, with the learned drag and lag."""
        return prior.conditions.model_copy(update={"drag": self.drag, "motor_lag": self.lag})

    def records(self, prior: PriorKnowledge, count: int = 1) -> np.ndarray:
        """`count` model records for `physics.step`, in still air."""
        models = nominal_models(self.drone(prior), count)
        models["gains"] = self.gains
        models["drag"] = self.drag
        return models


@kernel
def advance(knot: Record, following: np.ndarray, model: Record, thrust_kept: float) -> None:
    """Fill the (STATES,) `following` with the planner's state one tick after the knot's trial.

    `thrust_kept` is the share of the gap between a rotor's thrust and its command that is left after a tick.
    """
    state = knot.trial_state
    for rotor in range(INPUTS):
        command = knot.trial_input[rotor]
        following[THRUSTS + rotor] = lagged(state[THRUSTS + rotor], command, thrust_kept)
        following[LAST_COMMAND + rotor] = command
    following[INTEGRAL] = INTEGRAL_KEPT * state[INTEGRAL] + TICK * (state[PITCH] - knot.ideal[PITCH])
    store(following, step(load(state), following[THRUSTS + LEFT], following[THRUSTS + RIGHT], model, TICK))


@kernel
def differentiate(knot: Record, model: Record, thrust_kept: float) -> None:
    """Fill the knot's Jacobian of `advance`. Entries that are always zero are left alone."""
    jacobian, state = knot.jacobian, knot.state
    sin, cos, lift = math.sin(state[PITCH]), math.cos(state[PITCH]), 0.0
    for rotor in range(INPUTS):
        gain, side = model.gains[rotor], 1.0 if rotor == LEFT else -1.0
        command = knot.input[rotor]
        push, twist = TICK * gain / model.mass, TICK * side * gain * model.arm / model.inertia
        lift += push * lagged(state[THRUSTS + rotor], command, thrust_kept)
        for column, share in ((THRUSTS + rotor, thrust_kept), (STATES + rotor, 1.0 - thrust_kept)):
            jacobian[VX, column], jacobian[VZ, column] = share * push * sin, share * push * cos
            jacobian[PITCH_RATE, column], jacobian[THRUSTS + rotor, column] = share * twist, share
        jacobian[LAST_COMMAND + rotor, STATES + rotor] = 1.0
    jacobian[VX, PITCH], jacobian[VZ, PITCH] = lift * cos, -lift * sin
    jacobian[VX, VX] = jacobian[VZ, VZ] = 1.0 - TICK * model.drag / model.mass
    jacobian[PITCH_RATE, PITCH_RATE] = 1.0
    for position, velocity in ((X, VX), (Z, VZ), (PITCH, PITCH_RATE)):
        for column in range(VARIABLES):
            jacobian[position, column] = TICK * jacobian[velocity, column] + (column == position)
    jacobian[INTEGRAL, INTEGRAL], jacobian[INTEGRAL, PITCH] = INTEGRAL_KEPT, TICK
