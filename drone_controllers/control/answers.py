"""Checks of what a subclass returns. Kernels check no bounds, so nothing may reach them unchecked."""

import reprlib
from typing import Any

import numpy as np

from drone_sim.racers.commands import as_commands, expected
from drone_sim.vehicles.vehicle import Vehicle


def as_decision(answer: Any, flying: np.ndarray, vehicle: Vehicle) -> np.ndarray:
    """A new, finite array of the commands that `decide` returned. `flying` is the (N,) mask of those that matter."""
    try:
        commands = as_commands(answer, len(flying), len(vehicle.rotor_names))
    except ValueError as error:
        raise ValueError(f"decide() must return {expected(vehicle, len(flying))}: {error}") from None
    if not np.isfinite(commands).all():
        # The wall guard would take such a command for an unsafe one, and hide it.
        if not np.isfinite(commands[flying]).all():
            raise ValueError("decide() returned NaN or infinity")
        commands[~flying] = 0.0
    return commands


def as_choices(answer: Any, count: int, choices: int) -> np.ndarray:
    """(count,) whole numbers below `choices`, from what `choose` returned."""
    given = np.asarray(answer)
    if given.size != count or given.shape not in ((), (count,), (count, 1)):
        raise ValueError(f"choose() must return an action for each of {count} drones, not the shape {given.shape}")
    whole = given.dtype.kind in "iu" or (given.dtype.kind == "f" and (given == given.round()).all())
    if not whole or given.min() < 0 or given.max() >= choices:
        raise ValueError(f"an action is a whole number from 0 to {choices - 1}, not {reprlib.repr(given.tolist())}")
    return given.astype(np.int64).reshape(count)


def as_rows(answer: Any, count: int, width: int) -> np.ndarray:
    """(count, width) floats, from what `choose` returned."""
    given = np.array(answer, float, order="C", ndmin=2)
    if given.shape != (count, width):
        raise ValueError(f"actions must have the shape ({count}, {width}), not {np.shape(answer)}")
    return given
