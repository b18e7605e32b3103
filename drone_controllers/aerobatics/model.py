"""What the apprentice is told, the model that it learns, and that model as a planner steps it."""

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
from drone_sim.vehicles.planar.physics import load, nominal_models, step, store
from drone_sim.vehicles.planar.state import PITCH, PITCH_RATE, VX, VZ, X, Z

# A planner's state is the drone's six values, then the rotors' thrusts, the last command and the integral
# of the pitch error. The two inputs follow it wherever both lie side by side.
ROTORS, LAST, INTEGRAL, STATES, BOTH = 6, 8, 10, 11, 13
INTEGRAL_KEPT = kept_per_tick(1.0)  # it leaks, or a steady wind would wind it up for ever

WITHHELD = {"drag": 0.0, "motor_lag": 0.0, "mass_error": 0.0, "gain_error": 0.0, "airframe": None}


@dataclass(frozen=True)
class PriorKnowledge:
    """All that the apprentice knows without flying. Nothing here says how the drone answers a command."""

    gravity: float
    thrust_min: float
    thrust_max: float
    arena: Arena
    conditions: Conditions  # the delays, and the statistics of the wind and of the sensors' noise

    @classmethod
    def of(cls, source: Briefing | Settings) -> "PriorKnowledge":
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
    imbalance: float
    turn: float  # rad/s² for each newton of difference
    drag: float  # N·s/m
    offset: float  # N from a rotor that is commanded none
    lag: float  # s
    gravity: float  # m/s²; told, not fitted

    @property
    def plausible(self) -> bool:
        return self.mass > 0 and self.turn > 0 and abs(self.imbalance) < 1 and min(self.drag, self.lag) >= 0

    @property
    def hover(self) -> np.ndarray:
        """L and R that hold the drone still."""
        return 0.5 * self.mass * self.gravity / self.gains

    @property
    def gains(self) -> np.ndarray:
        return np.array([1.0 + self.imbalance, 1.0 - self.imbalance])

    def drone(self, told: PriorKnowledge) -> Drone:
        return Drone.model_construct(
            gravity=self.gravity,
            mass=self.mass,
            arm=self.turn,
            inertia=1.0,
            thrust_min=told.thrust_min + self.offset,
            thrust_max=told.thrust_max + self.offset,
        )

    def conditions(self, told: PriorKnowledge) -> Conditions:
        return told.conditions.model_copy(update={"drag": self.drag, "motor_lag": self.lag})

    def records(self, told: PriorKnowledge, count: int = 1) -> np.ndarray:
        """For `physics.step`, in still air."""
        models = nominal_models(self.drone(told), count)
        models["left_gain"], models["right_gain"] = self.gains
        models["drag"] = self.drag
        return models


@kernel
def advance(knot: Record, following: np.ndarray, model: Record, thrust_kept: float) -> None:
    """Fill `following` with the planner's state one tick after the knot's trial."""
    state = knot.trial_state
    for rotor in range(2):
        command = knot.trial_input[rotor]
        following[ROTORS + rotor] = lagged(state[ROTORS + rotor], command, thrust_kept)
        following[LAST + rotor] = command
    following[INTEGRAL] = INTEGRAL_KEPT * state[INTEGRAL] + TICK * (state[PITCH] - knot.ideal[PITCH])
    store(following, step(load(state), following[ROTORS], following[ROTORS + 1], model, TICK))


@kernel
def differentiate(knot: Record, model: Record, thrust_kept: float) -> None:
    """Fill the knot's Jacobian of `advance`. Entries that are always zero are left alone."""
    jacobian, state = knot.jacobian, knot.state
    sin, cos, lift = math.sin(state[PITCH]), math.cos(state[PITCH]), 0.0
    for rotor in range(2):
        gain, side = (model.left_gain, 1.0) if rotor == 0 else (model.right_gain, -1.0)
        command = knot.input[rotor]
        push, twist = TICK * gain / model.mass, TICK * side * gain * model.arm / model.inertia
        lift += push * lagged(state[ROTORS + rotor], command, thrust_kept)
        for column, share in ((ROTORS + rotor, thrust_kept), (STATES + rotor, 1.0 - thrust_kept)):
            jacobian[VX, column], jacobian[VZ, column] = share * push * sin, share * push * cos
            jacobian[PITCH_RATE, column], jacobian[ROTORS + rotor, column] = share * twist, share
        jacobian[LAST + rotor, STATES + rotor] = 1.0
    jacobian[VX, PITCH], jacobian[VZ, PITCH] = lift * cos, -lift * sin
    jacobian[VX, VX] = jacobian[VZ, VZ] = 1.0 - TICK * model.drag / model.mass
    jacobian[PITCH_RATE, PITCH_RATE] = 1.0
    for position, velocity in ((X, VX), (Z, VZ), (PITCH, PITCH_RATE)):
        for column in range(BOTH):
            jacobian[position, column] = TICK * jacobian[velocity, column] + (column == position)
    jacobian[INTEGRAL, INTEGRAL], jacobian[INTEGRAL, PITCH] = INTEGRAL_KEPT, TICK
