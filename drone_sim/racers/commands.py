"""From whatever a controller returns to an array of commands that a kernel can trust."""

from typing import Any

import numpy as np

from drone_sim.vehicles.vehicle import Vehicle


def as_commands(answer: Any, count: int, rotors: int = 2) -> np.ndarray:
    """A new float array with a row for each drone: its thrusts in N, and perhaps its sensor's aim in rad.

    The answer may be such rows, or a tuple with an entry for each rotor.
    Raises `ValueError` with the cause for anything else. NaN is left for the caller to judge.
    """
    widths = rotors, rotors + 1
    try:
        if _by_rotor(answer, count, widths):
            commands = np.empty((count, len(answer)))
            for rotor, thrusts in enumerate(answer):
                if not isinstance(thrusts, float) and (shape := np.asarray(thrusts).shape) not in ((), (count,)):
                    raise ValueError(f"entry {rotor + 1} has the shape {shape}")
                if thrusts is None:  # numpy would make it NaN
                    raise ValueError(f"entry {rotor + 1} is None")
                commands[:, rotor] = thrusts
            return commands
        commands = np.array(answer, float, order="C")
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if (
        count == 1 and commands.size in widths and commands.shape[1:] in ((), (1,))
    ):  # with one drone, these have one meaning
        return commands.reshape(1, -1)
    if commands.ndim != 2 or len(commands) != count or commands.shape[1] not in widths:
        raise ValueError("it returned nothing" if answer is None else f"its shape is {commands.shape}")
    return commands


def expected(vehicle: Vehicle, count: int) -> str:
    """What an answer must be, in words."""
    return f"({', '.join(vehicle.rotor_names)}) or an array of shape ({count}, {len(vehicle.rotor_names)})"


def _by_rotor(answer: Any, count: int, widths: tuple[int, int]) -> bool:
    """Whether an answer has an entry for each rotor, and not a row for each drone. Both may have one shape."""
    if isinstance(answer, tuple):
        return len(answer) in widths
    if not isinstance(answer, list) or len(answer) not in widths:
        return False
    if len(answer) != count or any(np.ndim(each) != 1 or len(each) not in widths for each in answer):
        return True
    if isinstance(answer[0], np.ndarray) and len(answer[0]) == count:
        raise ValueError("a list of arrays could be either; return a tuple, or np.array(rows)")
    return False
