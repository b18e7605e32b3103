"""Flying in the learned model, through the wind that the pilot met.

Five flights are a small sample of the weather. Rolled out in average air, an apprentice would take a pilot who
met strong gusts for a careless one, and learn to be as careless.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from drone_controllers.aerobatics.apprentice import LearnedModelAndCost
from drone_controllers.aerobatics.model import INPUTS, Model, PriorKnowledge
from drone_rl.apprentice.fit import LEAST_NOISE, LEAST_PUSH, lagged_commands
from drone_rl.apprentice.segments import FlightSegment, cut_segments
from drone_sim.settings.schema import Settings
from drone_sim.simulation.world import World, kept_per_tick
from drone_sim.units import TICK
from drone_sim.vehicles.planar.physics import step_batch
from drone_sim.vehicles.planar.state import STATE_NAMES, VX, VZ


def draw_winds(
    prior: PriorKnowledge, model: Model, segment: FlightSegment, length: int, count: int, random: np.random.Generator
) -> np.ndarray:
    """(length, count, 2): forces in newtons, from tick 0 on, that could each have been the wind during a segment.

    The velocity that the model leaves unexplained is the wind's integral plus noise. Smoothing it alone would
    lose the quick gusts, so both the data and the prior are perturbed, which gives draws from the posterior.
    """
    conditions, states = prior.conditions, segment.states
    thrusts = lagged_commands(segment, model.lag) + model.offset
    in_still_air = step_batch(states[:-1], thrusts, model.records(prior, len(thrusts)))
    unexplained = np.cumsum((states[1:] - in_still_air)[:, [VX, VZ]], axis=0)
    noise, size = max(conditions.velocity_noise, LEAST_NOISE), len(unexplained)
    gust = max(conditions.gust, LEAST_PUSH) * np.sqrt(1.0 - kept_per_tick(conditions.gust_time) ** 2)
    bends = sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], (size - 2, size)) * model.mass / (gust * TICK)
    seen = np.tile(unexplained, count) + noise * random.normal(size=(size, 2 * count))
    pulls = seen / noise**2 + bends.T @ random.normal(size=(size - 2, 2 * count))
    drifts = splu((sparse.identity(size) / noise**2 + bends.T @ bends).tocsc()).solve(pulls)
    winds = np.diff(drifts, axis=0).reshape(-1, count, 2) * model.mass / TICK
    return winds[np.clip(np.arange(length) - segment.start - 1, 0, len(winds) - 1)]


def roll_out_in_model(
    prior: PriorKnowledge,
    model_and_cost: LearnedModelAndCost,
    layout: dict | None,
    winds: np.ndarray,
    seeds: Sequence[int],
) -> list[FlightSegment]:
    """A flight in the learned model through each of the (T, N, 2) `winds`, which are forces in newtons.

    The sensors have the noise and delay that `prior` states, with the noise drawn from the N `seeds`.
    """
    model, (length, count, _) = model_and_cost.model, winds.shape
    conditions = model.conditions(prior).model_copy(update={"gust": 0.0})
    imagined = Settings.model_construct(drone=model.drone(prior), conditions=conditions)  # type: ignore[call-arg]
    world, regulator = World(imagined, seeds, prior.arena.centre), model_and_cost.regulator(prior, layout, count)
    world.bodies["gains"] = model.gains
    odometry, commands = np.empty((length, count, len(STATE_NAMES))), np.empty((length, count, INPUTS))
    flying, waits = np.ones(count, bool), np.zeros(count, np.int64)
    for tick in range(length):
        odometry[tick] = world.measure()
        commands[tick] = regulator.command(tick, odometry[tick], flying)
        world.bodies["steady"] = winds[tick]
        world.step(commands[tick] + model.offset, waits)
    return [cut_segments(prior, odometry[:, i], commands[:, i], np.ones(length, bool))[0] for i in range(count)]
