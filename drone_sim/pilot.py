"""One racer's controller at work. Evaluation and the ROS host both fly through this."""

from typing import Any

import numpy as np

from drone_sim.controller import Briefing, Controller, Observation
from drone_sim.errors import ControllerError, DroneSimError
from drone_sim.racers import controller_class, own_traceback, policy_path
from drone_sim.registry import TASKS
from drone_sim.settings.schema import Racer, Settings


def brief(settings: Settings, count: int, source: str = "") -> Briefing:
    task = TASKS.load(settings.options.task)
    return Briefing(
        count=count,
        task=settings.options.task,
        rules=settings.rules,
        drone=settings.drone,
        arena=settings.arena,
        conditions=settings.conditions.model_copy(update={"airframe": None}),
        aimed=task.aimed,
        course=settings.courses[0].layout if task.open_course and settings.courses else None,
        policy=policy_path(source),
    )


class Pilot:
    """Resets drones as they spawn, checks each command, and names the racer when its controller fails."""

    def __init__(self, racer: Racer, settings: Settings, count: int, kind: type[Controller] | None = None) -> None:
        self.name = racer.name
        kind = kind or controller_class(racer.source, settings.options.task)[1]
        parameters = kind.Parameters.model_validate(racer.parameters)
        self._was_flying, self._next_tick = np.zeros(count, bool), 0
        try:
            self.controller = kind(brief(settings, count, racer.source), parameters)
        except DroneSimError:
            raise
        except Exception as error:
            raise ControllerError(f"racer {self.name} failed to start:\n{own_traceback(error)}") from error

    def command(self, observation: Observation) -> np.ndarray:
        """(N, 3): left thrust, right thrust, and the sensor's aim, which is NaN to leave it be."""
        # After missed ticks, as after a crash, what a controller remembers no longer holds.
        spawned = observation.flying > (self._was_flying if observation.tick == self._next_tick else False)
        self._was_flying, self._next_tick = observation.flying.copy(), observation.tick + 1
        try:
            if spawned.any():
                self.controller.reset(spawned)
            answer = self.controller.act(observation)
        except Exception as error:
            cause = own_traceback(error)
            raise ControllerError(f"racer {self.name} failed on tick {observation.tick}:\n{cause}") from error
        return self._checked(answer, observation.tick)

    def _checked(self, answer: Any, tick: int) -> np.ndarray:
        count = len(self._was_flying)
        try:
            if _by_rotor(answer, count):
                answer = np.stack([np.broadcast_to(column, count) for column in answer], axis=1)
            given = np.asarray(answer, float)
            if given.shape not in ((count, 2), (count, 3)):
                raise ValueError(f"its shape is {given.shape}")
        except (TypeError, ValueError) as error:
            raise ControllerError(
                f"racer {self.name}: act() must return (left, right) or an array of shape ({count}, 2): {error}"
            ) from None
        command = np.full((count, 3), np.nan)
        command[:, : given.shape[1]] = given
        if not np.isfinite(given).all():
            if not np.isfinite(given[self._was_flying]).all():
                raise ControllerError(f"racer {self.name}: act() returned NaN or infinity on tick {tick}")
            command[~self._was_flying] = 0.0, 0.0, np.nan
        return command


def _by_rotor(answer: Any, count: int) -> bool:
    """Whether an answer is `(left, right)`, and not a row for each drone. With two drones, both have one shape."""
    if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
        return False
    if isinstance(answer, tuple) or len(answer) != count or any(np.shape(each) not in ((2,), (3,)) for each in answer):
        return True
    if isinstance(answer[0], np.ndarray) and len(answer[0]) == count:
        raise ValueError("a list of arrays could be either; return a tuple, or np.array(rows)")
    return False
