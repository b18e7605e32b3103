"""One racer's controller at work. Evaluation and the controller node both fly through this."""

import math
import reprlib
import sys
from contextlib import redirect_stdout, suppress
from types import FrameType
from typing import Any

import numpy as np

from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.errors import ControllerError
from drone_sim.racers.advice import advice_for
from drone_sim.racers.commands import as_commands, expected
from drone_sim.racers.faults import STARTING, blamed_on, failure, raised
from drone_sim.racers.functions import FunctionController
from drone_sim.racers.loading import load_class
from drone_sim.racers.names import policy_path
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Racer, Settings
from drone_sim.support.liveness import is_library
from drone_sim.vehicles.vehicle import PLANAR, vehicle_of


def brief(settings: Settings, count: int, source: str = "") -> Briefing:
    """What a controller of `count` drones is told before it flies. `source` is its racer's, and may name a policy."""
    task = TASKS.load(settings.options.task)
    return Briefing(
        count=count,
        task=settings.options.task,
        rules=settings.rules | (settings.courses[0].rules if settings.courses else {}),
        drone=settings.drone,
        arena=settings.arena,
        conditions=settings.conditions.model_copy(update={"airframe": None}),
        aimed=task.aimed,
        course=settings.courses[0].layout if task.open_course and settings.courses else None,
        policy=policy_path(source),
        vehicle=settings.options.vehicle,
    )


class ControllerRunner:
    """Resets drones as they spawn, checks each command, and names the racer when its controller fails."""

    def __init__(self, racer: Racer, settings: Settings, count: int, kind: type[Controller] | None = None) -> None:
        """`kind` stands in for the class that the racer's source names."""
        self.name, self._count = racer.name, count
        kind = kind or load_class(racer, settings.options)
        self._vehicle, self._rotors = vehicle_of(settings.drone), settings.drone.rotors
        briefing = brief(settings, count, racer.source)
        self._was_flying, self._next_tick = bytes(count), 0  # a flag for each drone; bytes compare quickly
        with blamed_on(racer.name, STARTING):
            self.controller = kind(briefing, kind.Parameters.model_validate(racer.parameters))

    def command(self, observation: Observation) -> np.ndarray:
        """(N, rotors) thrusts in N, perhaps with one more column for the sensor's aim, which NaN leaves as it is."""
        tick, flying = observation.tick, observation.flying.tobytes()
        # After missed ticks, as after a crash, what a controller remembers no longer holds.
        before = self._was_flying if tick == self._next_tick else bytes(self._count)
        self._was_flying, self._next_tick = flying, tick + 1
        try:
            if flying != before and (spawned := observation.flying > np.frombuffer(before, bool)).any():
                self.controller.reset(spawned)
            answer = self.controller.act(observation)
        except (Exception, SystemExit) as error:
            advice = advice_for(error, self._vehicle, function=isinstance(self.controller, FunctionController))
            raise self._with_hint(raised(self.name, tick, error, advice), tick) from error
        return self._checked(answer, observation)

    def _with_hint(self, error: ControllerError, tick: int) -> ControllerError:
        """A controller that names no vehicle, and fails at once, may have been written for the planar drone."""
        if tick or self.controller.vehicles or self._vehicle is PLANAR:
            return error
        rotors, axes = (", ".join(names) for names in (self._vehicle.rotor_names, self._vehicle.axes))
        hint = f"On this vehicle a point is ({axes}), and the rotors are ({rotors}). The other vehicle is planar."
        return ControllerError(f"{error}\n{hint}", f"{error.fault}. {hint}", tick)

    def _checked(self, answer: Any, observation: Observation) -> np.ndarray:
        try:
            commands = as_commands(answer, self._count, self._rotors)
        except Exception as error:  # a user's own array type may raise anything
            rotors = ", ".join(self._vehicle.rotor_names)
            if answer is None:
                raise self._bad(
                    observation, "act() returned nothing", f"End every path with `return {rotors}`"
                ) from None
            if isinstance(self.controller, FunctionController):
                cause = f"act() returned {reprlib.repr(answer)}"
                raise self._bad(observation, cause, f"Return a number for each rotor: `return {rotors}`") from None
            raise self._bad(observation, f"act() must return {expected(self._vehicle, self._count)}: {error}") from None
        if not math.isfinite(np.vdot(commands, commands)):  # the quickest way to see that all is well
            flying = np.frombuffer(self._was_flying, bool)
            if not np.isfinite(commands[flying]).all():
                raise self._bad(observation, "act() returned NaN or infinity")
            commands[~flying, : self._rotors], commands[~flying, self._rotors :] = 0.0, np.nan
        return commands

    def _bad(self, observation: Observation, cause: str, advice: str = "") -> ControllerError:
        """The controller has failed anyway, so it is called once more, to see from which line it returns."""
        returns = [""]

        def note(frame: FrameType, event: str, _: object) -> None:
            if event == "return" and not is_library(frame.f_code.co_filename):
                returns.append(f", at {frame.f_code.co_filename}, line {frame.f_lineno}")

        usual = sys.getprofile()
        sys.setprofile(note)
        with suppress(Exception, SystemExit), redirect_stdout(None):
            self.controller.act(observation)
        sys.setprofile(usual)
        return failure(
            self.name, observation.tick, "bad command", ". ".join(filter(None, [cause + returns[-1], advice]))
        )
