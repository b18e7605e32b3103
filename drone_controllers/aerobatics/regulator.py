"""Flying a plan: the shared estimator, on the learned model, then phase two's feedback."""

import numpy as np

from drone_controllers.aerobatics.model import INPUTS, INTEGRAL, INTEGRAL_KEPT, LAST_COMMAND, Model, PriorKnowledge
from drone_controllers.aerobatics.plan import TRACKED, WIND_X, WIND_Z, Plan
from drone_controllers.control.attitude import mix
from drone_controllers.control.estimator import Estimator
from drone_sim.controller import Briefing
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip, wrap
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import LEFT, PITCH, RIGHT, VX, VZ, X, Z

# No fit is perfect, so the filter allows for this much unexplained force and torque, even in calm air.
LEAST_GUST, GAIN_ERROR = 0.3, 0.02  # N, and a share of a rotor's thrust
# The gains hold only near the plan, so deviations are clipped. After a respawn the drone then closes in steadily.
FARTHEST, FASTEST = 0.8, 2.5  # m and m/s


class Regulator:
    """Holds `count` drones to one plan."""

    def __init__(self, prior: PriorKnowledge, model: Model, plan: Plan, count: int) -> None:
        self.model, self.plan, self._delay = model, plan, prior.conditions.command_delay
        uncertainty = {"gust": max(prior.conditions.gust, LEAST_GUST), "gain_error": GAIN_ERROR}
        conditions = model.conditions(prior).model_copy(update=uncertainty)
        self._estimator = Estimator(Briefing(count, "", {}, model.drone(prior), prior.arena, conditions))
        beliefs = self._estimator.models
        beliefs["nominal_imbalance"] = model.imbalance
        beliefs["prior"][:, self._estimator.mass_column :] = (
            0.0  # the build was learned; only the wind is left to estimate
        )
        self._deviations = np.zeros((count, TRACKED))

    def reset(self, which: np.ndarray) -> None:
        """Forget the past of the drones in the (N,) mask `which`."""
        self._estimator.reset(which)
        self._deviations[which] = 0.0

    def command(self, tick: int, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
        """(N, 2) thrusts in newtons, for (N, 6) measured states and an (N,) mask, on the episode's `tick`."""
        plan, estimator = self.plan, self._estimator
        estimator.estimate(measured, flying)
        due = min(tick + self._delay, len(plan.states) - 2)
        thrusts = _regulate_all(estimator.models, self._deviations, plan.states[due], plan.inputs[due], plan.gains[due])
        estimator.commit(thrusts)
        return thrusts - self.model.offset


@kernel
def _regulate(
    belief: Record, deviation: np.ndarray, state: np.ndarray, inputs: np.ndarray, gain: np.ndarray
) -> tuple[float, float]:
    """One drone's thrusts, given the plan's `state`, `inputs` and `gain` for this tick.

    `deviation` is (TRACKED,). Its last command and its integral carry over from one tick to the next.
    """
    for j in range(LAST_COMMAND):  # the drone's state and then the rotors' thrusts, in both arrays
        deviation[j] = belief.outlook[j] - state[j]
    deviation[PITCH] = wrap(deviation[PITCH])
    for position, velocity in ((X, VX), (Z, VZ)):
        deviation[position] = clip(deviation[position], -FARTHEST, FARTHEST)
        deviation[velocity] = clip(deviation[velocity], -FASTEST, FASTEST)
    deviation[WIND_X], deviation[WIND_Z] = belief.air[X], belief.air[Z]
    left, right = inputs[LEFT], inputs[RIGHT]
    for j in range(TRACKED):
        left, right = left + gain[LEFT, j] * deviation[j], right + gain[RIGHT, j] * deviation[j]
    left, right = mix(0.5 * (left + right), 0.5 * (left - right), belief)
    deviation[LAST_COMMAND + LEFT], deviation[LAST_COMMAND + RIGHT] = left - inputs[LEFT], right - inputs[RIGHT]
    deviation[INTEGRAL] = INTEGRAL_KEPT * deviation[INTEGRAL] + TICK * deviation[PITCH]
    return left, right


@kernel
def _regulate_all(
    beliefs: np.ndarray, deviations: np.ndarray, state: np.ndarray, inputs: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    thrusts = np.empty((len(beliefs), INPUTS))
    for i in range(len(beliefs)):
        thrusts[i, LEFT], thrusts[i, RIGHT] = _regulate(beliefs[i], deviations[i], state, inputs, gain)
    return thrusts
