"""A plain function as a controller. It flies one drone, and sees plain floats."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.errors import unknown
from drone_sim.units import TICK

ANGLES = ("roll", "pitch", "yaw")


class Seen:
    """One tick, as a function sees it: `x`, `vx` and the other columns, `waypoints`, `tick`, `time` and `flying`."""

    def __init__(self, observation: Observation, briefing: Briefing) -> None:
        (state,) = observation.state.tolist()
        self.__dict__ = values = dict(zip(observation.names, state, strict=False))
        if len(values) < len(observation.names):
            values.update(zip(ANGLES, map(float, observation.angles(state)), strict=True))
        for name, readings in observation.sensed.items():
            values[name] = list(map(tuple, readings.tolist()[0])) if readings.ndim == 3 else _plain(readings[0])
        self.state, self.flying, self.briefing = tuple(state), observation.flying.item(), briefing
        self.tick, self.time = observation.tick, observation.tick * TICK

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(unknown("value", name, self.__dict__))

    def __repr__(self) -> str:
        shown = (f"{name}={value}" for name, value in vars(self).items() if name not in ("state", "briefing"))
        return f"Seen({', '.join(shown)})"


def _plain(reading: np.ndarray) -> Any:
    """A number as a float. An image stays an array."""
    return reading if reading.ndim else reading.item()


class FunctionController(Controller):
    """What `as_controller` builds on."""

    function: Callable[[Seen], Any]
    on_spawn: Callable[[], Any] | None

    def reset(self, which: np.ndarray) -> None:
        if self.on_spawn:
            self.on_spawn()

    def act(self, observation: Observation) -> Any:
        return self.function(Seen(observation, self.briefing))


def as_controller(act: Callable[..., Any], reset: Any = None) -> type[Controller]:
    """A class that calls `act(seen)` on each tick, and any `reset()` before the first and on each respawn."""
    if not _takes(act, 1):
        raise TypeError("a function takes one argument and no `self`: write `def act(seen):`")
    on_spawn = staticmethod(reset) if callable(reset) and _takes(reset, 0) else None
    return type("Function", (FunctionController,), {"function": staticmethod(act), "on_spawn": on_spawn})


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True
