"""Which sections of a config file set which racer's parameters."""

import re
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from drone_sim.controller import Controller
from drone_sim.errors import DroneSimError, InputError
from drone_sim.racers.faults import Failure, is_its_own
from drone_sim.racers.loading import registered_name, with_class
from drone_sim.racers.names import RESERVED, is_python_file, ros_name
from drone_sim.registry import CONTROLLERS, TASKS
from drone_sim.settings.defaults import default
from drone_sim.settings.ros_parameters import RosParameters
from drone_sim.settings.schema import Drone, Options, Racer
from drone_sim.settings.section import validate
from drone_sim.support.capture import Capture


def config_section(config: dict[str, Any], name: str, file: Path | None) -> dict[str, Any]:
    if not isinstance(section := config.get(name) or {}, dict):
        raise InputError(f"{file}: {name}: expected indented lines of the form 'key: value'")
    return section


def shipped_parameters(
    kind: type[Controller], vehicle: str = "planar", drone: Drone | None = None, task: str = "race"
) -> dict[str, Any]:
    """The values in `config/` for a shipped controller. They follow its class, so a subclass gets them too.

    Where `Parameters` has a class method `defaults_for(drone, task)`, the values that it returns are laid over them.
    """
    values: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        values |= default(CONTROLLERS.shipped_name(base) or "", vehicle) or {}
    if drone and hasattr(kind.Parameters, "defaults_for"):
        values |= kind.Parameters.defaults_for(drone, task)
    return {name: value for name, value in values.items() if name in kind.Parameters.described()}


class RacerSections:
    """A racer takes its controller's section, then those of its file's stem, its own name and its file's name."""

    def __init__(
        self,
        config: dict[str, Any],
        file: Path | None,
        options: Options,
        racers: list[Racer],
        nodes: RosParameters,
        overrides: Mapping[str, Any],
    ) -> None:
        """What `nodes` has for a racer wins over those sections, and only `overrides` win over that."""
        self._nodes, self._overrides = nodes, overrides
        self._config, self._file, self._options = config, file, options
        self._racers = racers
        self._kinds: dict[str, str | None] = {}
        for racer in racers:
            with suppress(InputError):  # loading it will raise this again
                self._kinds[racer.name] = None if racer.external else registered_name(racer.source, options.task)

    def names(self) -> set[str]:
        """Every section that may set a racer, such as `pid_2` in a race with one pid."""
        own = (name for racer in self._racers for name in [racer.name, *self._file_sections(racer)])
        return {*CONTROLLERS.names(), *own, *filter(_controller_of, self._config)}

    def resolved(
        self, drone: Drone, failures: dict[str, Failure] | None = None, printed: dict[str, str] | None = None
    ) -> list[Racer]:
        """The racers with their parameters. A mistake in a section that none of them takes is still a mistake.

        With `failures`, a racer that fails to load goes there. With `printed`, so does what it printed meanwhile.
        """
        self._drone = drone
        racers, taken = [], set()
        for racer in self._racers:
            parameters: dict[str, Any] = {}
            capture, sections = Capture(), self._file_sections(racer)
            try:
                if not racer.external and racer.name not in (failures or ()):
                    with nullcontext() if printed is None else capture:
                        parameters, sections = with_class(racer, self._options, partial(self._parameters, racer))
            except DroneSimError as error:
                if failures is None or not is_its_own(error, racer):
                    raise
                failures[racer.name] = Failure.of(error)
                if printed is not None and capture.text:
                    printed[racer.name] = capture.text
            racers.append(racer.model_copy(update={"parameters": parameters}))
            taken.update(sections)
        for name in self._config:
            if name not in taken and (source := _controller_of(name)):
                with_class(
                    Racer(name=name, source=source), self._options, partial(self._layered, [source, name]), flies=False
                )
        return racers

    @staticmethod
    def _file_sections(racer: Racer) -> list[str]:
        path = Path(racer.source)
        stem = [ros_name(path.stem)] if is_python_file(racer.source) else []
        return [*stem, racer.name, path.name] if path.is_absolute() else []

    def _parameters(self, racer: Racer, kind: type[Controller]) -> tuple[dict[str, Any], list[str]]:
        sections = list(self._sections(racer, kind))
        return self._layered(sections, kind, racer), sections

    def _sections(self, racer: Racer, kind: type[Controller]) -> Iterator[str]:
        registered = self._kinds[racer.name]
        if registered:
            yield registered
        for name in self._file_sections(racer) or [racer.name]:
            if name in (*RESERVED, *TASKS.names(), *Options.described()):
                continue  # track.py does not take the rules of the task
            if _controller_of(name) not in (None, registered):
                # pid.py takes `pid` only if that can mean nothing else.
                keys = config_section(self._config, name, self._file).keys()
                if name in self._kinds.values() or not keys <= kind.Parameters.described().keys():
                    continue
            yield name

    def _layered(self, sections: list[str], kind: type[Controller], racer: Racer | None = None) -> dict[str, Any]:
        values = shipped_parameters(kind, self._options.vehicle, self._drone, self._options.task)
        for name in sections:
            values |= config_section(self._config, name, self._file)
        if racer and (of_node := self._nodes.of_racer(racer, self._racers, kind.Parameters.described())):
            values |= of_node
            for name in sections:
                values |= self._overrides.get(name, {})
        within = next((name for name in reversed(sections) if name in self._config), "".join(sections[-1:]))
        return validate(kind.Parameters, values, self._file, within=within).model_dump(mode="json")


def _controller_of(section: str) -> str | None:
    """The registered controller that a section such as `pid` or `pid_2` is named after."""
    names = CONTROLLERS.names()
    return next((name for name in (section, re.sub(r"_\d+$", "", section)) if name in names), None)
