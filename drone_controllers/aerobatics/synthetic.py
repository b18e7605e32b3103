"""The synthetic pilot, a program that stands in for a person so that there are demonstrations to learn from.

It knows its drone exactly, flies by a cost that the apprentice is never shown, and has a slight tremor.
"""

import math
import zlib
from typing import Literal

import numpy as np
from pydantic import Field

from drone_controllers.aerobatics.apprentice import Apprentice, LearnedModelAndCost
from drone_controllers.aerobatics.cost import weigh
from drone_controllers.aerobatics.model import Model, PriorKnowledge
from drone_controllers.aerobatics.regulator import Regulator
from drone_sim.controller import Briefing, Observation
from drone_sim.settings.schema import Settings
from drone_sim.settings.section import Section
from drone_sim.simulation.world import World, kept_per_tick
from drone_sim.support import streams
from drone_sim.support.jit import kernel
from drone_sim.support.rng import normal_pair
from drone_sim.vehicles.planar.state import LEFT

TREMOR_KEPT = kept_per_tick(0.2)
_SHARED = {"pitch": 4, "vx": 1, "vz": 1, "pitch_rate": 0.1, "judged_pitch": 100, "pitch_integral": 2}
STYLES = {
    "tight": weigh(**_SHARED, x=30, z=30, thrust=0.02, torque=0.05, thrust_change=0.1, torque_change=0.2),
    "smooth": weigh(**_SHARED, x=10, z=10, thrust=0.04, torque=0.1, thrust_change=1.5, torque_change=3),
}


class SyntheticParameters(Section):
    style: Literal["tight", "smooth"] = Field(description="tight holds its place; smooth spares the rotors")
    tremor: float = Field(ge=0, le=10, description="N; standard deviation on each rotor")


def true_model(briefing: Briefing) -> Model:
    """The task's airframe as it really is. Nothing that learns may call this."""
    conditions = briefing.conditions.model_copy(update={"airframe": briefing.rules["airframe"]})
    settings = Settings.model_construct(drone=briefing.drone, conditions=conditions)  # type: ignore[call-arg]
    body = World(settings, [0], briefing.arena.centre).bodies[0]
    gain = float(body["gains"].sum()) / 2
    return Model(
        mass=float(body["mass"]) / gain,
        imbalance=float(body["gains"][LEFT]) / gain - 1.0,
        turn=gain * briefing.drone.arm / briefing.drone.inertia,
        drag=conditions.drag / gain,
        offset=0.0,
        lag=conditions.motor_lag,
        gravity=briefing.drone.gravity,
    )


class SyntheticPilot(Apprentice):
    batched = True
    Parameters = SyntheticParameters

    def __init__(self, briefing: Briefing, parameters: SyntheticParameters) -> None:
        super().__init__(briefing, parameters)
        self._tremors, self._keys = np.zeros((briefing.count, 2)), np.zeros(briefing.count, np.int64)
        self._spawned = np.zeros(briefing.count, bool)

    def prepare(self) -> Regulator:
        briefing = self.briefing
        model_and_cost = LearnedModelAndCost(true_model(briefing), STYLES[self.parameters.style])
        return model_and_cost.regulator(PriorKnowledge.of(briefing), briefing.course, briefing.count)

    def retune(self, parameters: SyntheticParameters) -> None:
        super().retune(parameters)
        self.regulator.plan = self.prepare().plan

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self._tremors[which], self._spawned = 0.0, which

    def act(self, observation: Observation) -> np.ndarray:
        # A controller gets no seed, so the noise on its first measurement gives each flight its own tremor.
        for i in np.flatnonzero(self._spawned):
            self._keys[i] = zlib.crc32(observation.state[i].tobytes())
        self._spawned = np.zeros_like(self._spawned)
        _shake(self._tremors, self._keys, observation.tick)
        return super().act(observation) + self.parameters.tremor * self._tremors


@kernel
def _shake(tremors: np.ndarray, keys: np.ndarray, tick: int) -> None:
    """Advance the (N, 2) `tremors`, low-pass noise of unit variance, by a tick. `keys` are their (N,) seeds."""
    fresh = math.sqrt(1.0 - TREMOR_KEPT**2)
    for i in range(len(keys)):
        for rotor, push in enumerate(normal_pair(keys[i], streams.TREMOR, tick)):
            tremors[i, rotor] = TREMOR_KEPT * tremors[i, rotor] + fresh * push
