"""The shell command that flies one episode of a comparison again, as a live race."""

import math
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from drone_sim.errors import DroneSimError
from drone_sim.registry import TASKS
from drone_sim.settings.defaults import default, presets
from drone_sim.settings.resolve import read_conditions, resolve_over
from drone_sim.settings.schema import Arena, Course, Options, Racer, Settings
from drone_sim.settings.section import absolute, validate
from drone_sim.support.capture import Capture

PASSED_ON = ("task", "vehicle", "preview", "timeout", "start_timeout", "memory")  # where they differ from the default


class RaceCommands:
    """Paths are absolute, so that a command works from any directory."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._plans: dict[str | None, tuple[dict[str, Any], dict[str, Any]]] = {}  # by course

    def command(self, racer: Racer, seed: int, course: Course | None) -> str:
        if (name := course.name if course else None) not in self._plans:
            self._plans[name] = self._plan(course)
        options, config = self._plans[name]
        options = {"controller": racer.source, "seed": seed} | options
        if file := self._settings.options.config:
            if file.is_file() and self._flies_alike(options | {"config": file}, racer):
                options, config = options | {"config": file}, {}
            elif racer.parameters:
                config = config | {Path(racer.source).name: racer.parameters}
        steps = []
        if "," in racer.source:  # the option would split the path there
            steps.append(f"cd {shlex.quote(str(Path(racer.source).parent))}")
            options["controller"] = f"./{Path(racer.source).name}"
        words = (word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", _word(value)))
        race = shlex.join(["drone-sim", "race", *words])
        if config:  # no file of the user's gives these settings to this racer alone
            text = yaml.safe_dump(config, default_flow_style=True, width=math.inf).strip()
            steps += ["config=$(mktemp)", f'printf %s {shlex.quote(text)} > "$config"']
            race += ' --config "$config"'
        return " && ".join([*steps, race])

    def _plan(self, course: Course | None) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options that differ from their defaults, and a config for whatever of the world they leave unsaid."""
        settings, given = self._settings, self._settings.options
        task = TASKS.load(given.task)
        shipped = validate(Options, {name: default(name) for name in Options.described()}, "")
        options = {key: getattr(given, key) for key in PASSED_ON if getattr(given, key) != getattr(shipped, key)}
        conditions = given.conditions or task.default_conditions
        if conditions.strip().lower() not in presets("conditions"):
            conditions = str(absolute(conditions)) if absolute(conditions).is_file() else task.default_conditions
        if conditions != task.default_conditions:
            options["conditions"] = conditions
        rules = task.Rules.model_validate(settings.rules)
        models = {"drone": type(settings.drone), "arena": Arena, given.task: task.Rules}
        usual = {name: validate(model, default(name, given.vehicle) or {}, "") for name, model in models.items()}
        usual["conditions"] = read_conditions(
            conditions, task.fixed_conditions(rules), given.vehicle, settings.drone.mass
        )
        config = {}
        for section, values in _world(settings).items():
            unsaid = usual[section].model_dump(mode="json")
            if changes := {key: value for key, value in values.items() if value != unsaid.get(key)}:
                config[section] = changes
        if course:
            names = dict(zip((each.name for each in settings.courses), given.course, strict=False))
            path = absolute(name := names.get(course.name, course.name))
            options["course"] = str(path) if path.is_file() else name
        if given.duration != task.duration(rules, [course] if course else []):
            options["duration"] = given.duration
        return options, config

    def _flies_alike(self, options: dict[str, Any], racer: Racer) -> bool:
        """Whether a race with these options has this world and these parameters, and overwrites nothing."""
        with suppress(DroneSimError), Capture():
            race = resolve_over(None, options)
            ours, theirs = (
                (_world(each), each.ticks, each.options.preview, each.options.vehicle, bool(each.courses))
                for each in (self._settings, race)
            )
            plain = race.options.sync and not (race.options.json_file or race.options.record)
            return plain and ours == theirs and race.racers[0].parameters == racer.parameters
        return False


def bag_command(bag: Path, follow: str | None) -> str:
    return shlex.join(["drone-sim", "replay", str(absolute(bag)), *(["--follow", follow] if follow else [])])


def _world(settings: Settings) -> dict[str, dict[str, Any]]:
    """As the sections of a config file."""
    sections = settings.model_dump(mode="json", include={"drone", "arena", "conditions"})
    return sections | {settings.options.task: settings.rules}


def _word(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
