"""The cost, or negative reward: a weighted sum of features, each the square of one linear error."""

import numpy as np

from drone_controllers.aerobatics.model import INPUTS, INTEGRAL, LAST_COMMAND, STATES, VARIABLES, Model
from drone_sim.tasks.aerobatics.manoeuvre import Ideal
from drone_sim.vehicles.planar.state import PITCH, STATE_NAMES

CHECK_WIDTH = 6.0  # ticks; `judged_pitch` fades to nothing this far from a tick on which the pitch is judged

_unit = np.eye(VARIABLES)
_left, _right = _unit[STATES:]
_left_change, _right_change = _unit[STATES:] - _unit[LAST_COMMAND : LAST_COMMAND + INPUTS]
_ERRORS = dict(zip(STATE_NAMES, _unit, strict=False)) | {
    "judged_pitch": _unit[PITCH],
    "pitch_integral": _unit[INTEGRAL],
    "thrust": _left + _right,
    "torque": _left - _right,
    "thrust_change": _left_change + _right_change,
    "torque_change": _left_change - _right_change,
}
FEATURES = tuple(_ERRORS)
ERRORS = np.array(list(_ERRORS.values()))  # (F, VARIABLES), applied to a state and input less their `targets`


def weigh(**weights: float) -> np.ndarray:
    """(F,) weights from those of the features that are named. The others get none."""
    vector = np.zeros(len(FEATURES))
    vector[[FEATURES.index(name) for name in weights]] = list(weights.values())
    return vector


def targets(ideal: Ideal, model: Model) -> np.ndarray:
    """(T + 1, VARIABLES): the planner's state and input that would cost nothing."""
    hover = model.hover
    return np.c_[ideal.states, np.tile([*hover, *hover, 0.0, *hover], (len(ideal.states), 1))]


def emphasis(ideal: Ideal) -> np.ndarray:
    """(T + 1, F): how much each feature counts on each tick."""
    clock = np.arange(len(ideal.states))
    nearest = np.rint(np.interp(clock, ideal.checks, np.arange(len(ideal.checks)))).astype(int)
    shares = np.ones((len(clock), len(FEATURES)))
    nearness = 1.0 - abs(clock - ideal.checks[nearest]) / CHECK_WIDTH
    shares[:, FEATURES.index("judged_pitch")] = np.maximum(nearness, 0.0)
    return shares


def hessians(ideal: Ideal, weights: np.ndarray) -> np.ndarray:
    """(T + 1, VARIABLES, VARIABLES): H on each tick, where an error e costs e'He / 2. The last tick is free."""
    shares = 2.0 * weights * emphasis(ideal)
    shares[-1] = 0.0
    distinct, places = np.unique(shares, axis=0, return_inverse=True)
    return np.einsum("tf,fi,fj->tij", distinct, ERRORS, ERRORS)[places.ravel()]
