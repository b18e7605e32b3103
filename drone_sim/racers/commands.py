"""From whatever a controller returns to an array of commands that a kernel can trust."""

from typing import Any

import numpy as np

WIDTHS = (2, 3)  # left and right thrust in N, and perhaps the sensor's aim in rad


def as_commands(answer: Any, count: int) -> np.ndarray:
    """A new (count, 2) or (count, 3) float array, from a row for each drone or from `(left, right)`.

    Raises `ValueError` with the cause for anything else. NaN is left for the caller to judge.
    """
    try:
        if _by_rotor(answer, count):
            commands = np.empty((count, len(answer)))
            for rotor, thrusts in enumerate(answer):
                if not isinstance(thrusts, float) and (shape := np.asarray(thrusts).shape) not in ((), (count,)):
                    raise ValueError(f"entry {rotor + 1} has the shape {shape}")
                commands[:, rotor] = thrusts
            return commands
        commands = np.array(answer, float, order="C")
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if count == 1 and commands.shape in ((2,), (3,), (2, 1), (3, 1)):  # with one drone, these have one meaning
        return commands.reshape(1, -1)
    if commands.ndim != 2 or len(commands) != count or commands.shape[1] not in WIDTHS:
        raise ValueError("it returned nothing" if answer is None else f"its shape is {commands.shape}")
    return commands


def _by_rotor(answer: Any, count: int) -> bool:
    """Whether an answer is `(left, right)`, and not a row for each drone. With two drones, both have one shape."""
    if isinstance(answer, tuple):
        return len(answer) in WIDTHS
    if not isinstance(answer, list) or len(answer) not in WIDTHS:
        return False
    if len(answer) != count or any(np.shape(each) not in ((2,), (3,)) for each in answer):
        return True
    if isinstance(answer[0], np.ndarray) and len(answer[0]) == count:
        raise ValueError("a list of arrays could be either; return a tuple, or np.array(rows)")
    return False
