"""A controller that a Python program hands over as a class or a function, and not by a name or a path."""

import random
import sys
from typing import Any

import numpy as np

from drone_sim.controller import Controller
from drone_sim.racers.functions import as_controller

SOURCE = "python:"  # how the source of such a racer starts


class GivenController:
    """Every episode starts from the program as it was at the call, its global random generators included."""

    def __init__(self, controller: Any, name: str | None = None) -> None:
        self._controller = controller
        self.name = name or getattr(controller, "__name__", type(controller).__name__).strip("<>")
        self._generators = random.getstate(), np.random.get_state()

    def load(self) -> type[Controller]:
        """Call this in the child process that will fly it."""
        random.setstate(self._generators[0])
        np.random.set_state(self._generators[1])
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # it would wait for ever for its parent's threads
        return self._controller if isinstance(self._controller, type) else as_controller(self._controller)
