"""Flying a plan: the shared estimator, on the learned model, then phase two's feedback."""

import numpy as np

from drone_controllers.aerobatics.model import INTEGRAL, INTEGRAL_KEPT, LAST, Model, PriorKnowledge
from drone_controllers.aerobatics.plan import TRACKED, WIND, Plan
from drone_controllers.control.attitude import mix
from drone_controllers.control.estimator import MASS, Estimator
from drone_sim.controller import Briefing
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip, wrap
from drone_sim.units import TICK
from drone_sim.vehicles.planar.state import PITCH, VX, VZ, X, Z

# No fit is perfect, so the filter allows for this much unexplained force and torque, even in calm air.
LEAST_GUST, GAIN_DOUBT = 0.3, 0.02
# The gains hold only near the plan. From farther off, as after a respawn, the drone closes in steadily.
FARTHEST, FASTEST = 0.8, 2.5  # m and m/s


class Regulator:
    def __init__(self, told: PriorKnowledge, model: Model, plan: Plan, count: int) -> None:
        self.model, self.plan, self._delay = model, plan, told.conditions.command_delay
        doubts = {"gust": max(told.conditions.gust, LEAST_GUST), "gain_error": GAIN_DOUBT}
        conditions = model.conditions(told).model_copy(update=doubts)
        self._estimator = Estimator(Briefing(count, "", {}, model.drone(told), told.arena, conditions))
        beliefs = self._estimator.models
        beliefs["nominal_imbalance"] = model.imbalance
        beliefs["prior"][:, MASS:] = 0.0  # the build was learned; only the wind is left to estimate
        self._deviations = np.zeros((count, TRACKED))

    def reset(self, which: np.ndarray) -> None:
        self._estimator.reset(which)
        self._deviations[which] = 0.0

    def command(self, tick: int, measured: np.ndarray, flying: np.ndarray) -> np.ndarray:
        """(N, 2) thrusts for (N, 6) measured states."""
        plan, estimator = self.plan, self._estimator
        estimator.estimate(measured, flying)
        due = min(tick + self._delay, len(plan.states) - 2)
        thrusts = _follow_all(estimator.models, self._deviations, plan.states[due], plan.inputs[due], plan.gains[due])
        estimator.commit(thrusts)
        return thrusts - self.model.offset


@kernel
def _follow(
    belief: Record, deviation: np.ndarray, state: np.ndarray, inputs: np.ndarray, gain: np.ndarray
) -> tuple[float, float]:
    """`deviation` carries the last command's and the integral's from one tick to the next."""
    for j in range(LAST):
        deviation[j] = belief.outlook[j] - state[j]
    deviation[PITCH] = wrap(deviation[PITCH])
    for position, velocity in ((X, VX), (Z, VZ)):
        deviation[position] = clip(deviation[position], -FARTHEST, FARTHEST)
        deviation[velocity] = clip(deviation[velocity], -FASTEST, FASTEST)
    deviation[WIND], deviation[WIND + 1] = belief.wind_x, belief.wind_z
    left, right = inputs[0], inputs[1]
    for j in range(TRACKED):
        left, right = left + gain[0, j] * deviation[j], right + gain[1, j] * deviation[j]
    left, right = mix(0.5 * (left + right), 0.5 * (left - right), belief)
    deviation[LAST], deviation[LAST + 1] = left - inputs[0], right - inputs[1]
    deviation[INTEGRAL] = INTEGRAL_KEPT * deviation[INTEGRAL] + TICK * deviation[PITCH]
    return left, right


@kernel
def _follow_all(
    beliefs: np.ndarray, deviations: np.ndarray, state: np.ndarray, inputs: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    thrusts = np.empty((len(beliefs), 2))
    for i in range(len(beliefs)):
        thrusts[i, 0], thrusts[i, 1] = _follow(beliefs[i], deviations[i], state, inputs, gain)
    return thrusts
