"""A node's handle on its controller. Ours runs in the node's own process, and a user's in a child process."""

from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from drone_sim.controller import Observation
from drone_sim.errors import EXPLAINED
from drone_sim.racers.faults import LOADING, STARTING, allowance, blamed_on, watched
from drone_sim.racers.loading import check_fit, load_class
from drone_sim.racers.runner import ControllerRunner
from drone_sim.settings.racer_sections import shipped_parameters
from drone_sim.settings.schema import Options, Racer, Settings
from drone_sim.settings.section import validate
from drone_sim.support.child import Child


class LocalController:
    """Runs a controller in this process. Parameters are plain values, so that they can be sent between processes."""

    def __init__(self, racer: Racer) -> None:
        self._racer, self._kind = racer, load_class(racer)
        self.runner: ControllerRunner | None = None

    def describe(self, settings: Settings | None = None) -> dict[str, tuple[Any, str | None]]:
        """Each parameter's default, or None, and its description. With `settings`, the defaults fit their race."""
        fitted = (settings.options.vehicle, settings.drone, settings.options.task) if settings else ()
        shipped, model = shipped_parameters(self._kind, *fitted), self._kind.Parameters
        with suppress(ValueError):  # config/ holds text, and a subclass may need more than it has
            shipped = model.model_validate(shipped).model_dump(mode="json")
        usual = {n: None if f.is_required() else f.get_default() for n, f in model.described().items()} | shipped
        return {name: (to_jsonable_python(usual[name]), field.description) for name, field in model.described().items()}

    def start(self, settings: Settings, values: dict[str, Any]) -> dict[str, Any]:
        """Begin an episode with a new instance. Returns every parameter, as it is flown."""
        self.runner = None
        flown = self.retune(values, STARTING)
        check_fit(self._kind, self._racer, settings.options)
        self.runner = ControllerRunner(self._racer.model_copy(update={"parameters": flown}), settings, 1, self._kind)
        return flown

    def retune(self, values: dict[str, Any], tick: int) -> dict[str, Any]:
        """Check parameters, and hand them to the instance if there is one. Returns them all."""
        with blamed_on(self._racer.name, tick):
            checked = validate(self._kind.Parameters, values, f"racer {self._racer.name}")
            if self.runner:
                self.runner.controller.retune(checked)
        return checked.model_dump(mode="json")

    def command(self, observation: Observation) -> np.ndarray:
        """The commands for one drone, as `ControllerRunner.command` gives them. Call `start` first."""
        assert self.runner
        return self.runner.command(observation)

    def close(self) -> None:
        pass


class ChildController:
    """The same calls, answered by a `LocalController` in a process that is new for each episode."""

    runner = None

    def __init__(self, racer: Racer) -> None:
        self._racer = racer
        self._options: Options | None = None  # until a race is joined, its simulator times this node
        self._used = self._calling = False
        self._spawn()

    def _spawn(self) -> None:
        self._child = Child.spawn(_serve)
        self._call(LOADING, self._racer)

    def _call(self, tick: int, request: Any) -> Any:
        self._calling = True
        try:
            self._child.send(request)
            stage = allowance(self._options, tick) if self._options else (tick, 0.0)
            return watched(self._child, self._racer.name, lambda: stage, self._options.memory if self._options else 0.0)
        finally:
            self._calling = False

    def describe(self, settings: Settings | None = None) -> dict[str, tuple[Any, str | None]]:
        return self._call(STARTING, ("describe", settings))

    def start(self, settings: Settings, values: dict[str, Any]) -> dict[str, Any]:
        self._options = settings.options
        if self._used:
            self._child.close()
            self._spawn()
        self._used = True
        return self._call(STARTING, ("start", settings, values))

    def retune(self, values: dict[str, Any], tick: int) -> dict[str, Any]:
        return self._call(tick, ("retune", values, tick))

    def command(self, observation: Observation) -> np.ndarray:
        return self._call(observation.tick, ("command", observation))

    def close(self) -> None:
        self._child.close(patience=0.5 if self._calling else 10.0)


def _serve(node: Connection) -> None:
    controller = LocalController(node.recv())
    node.send(None)
    while True:
        method, *arguments = node.recv()
        try:
            answer = getattr(controller, method)(*arguments)
        except EXPLAINED as error:  # a refused parameter is not the end
            answer = error
        node.send(answer)
