"""From what a user gave to checked `Settings`: shipped defaults, then the config file, then arguments."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from drone_sim.errors import InputError, unknown
from drone_sim.racers.faults import Failure
from drone_sim.racers.given import GivenController
from drone_sim.racers.names import name_racers, source_of
from drone_sim.registry import TASKS
from drone_sim.settings.courses import name_courses
from drone_sim.settings.defaults import default, of_vehicle, presets
from drone_sim.settings.flyable import check_flyable
from drone_sim.settings.racer_sections import RacerSections, config_section
from drone_sim.settings.ros_parameters import RosParameters
from drone_sim.settings.schema import Arena, Conditions, Options, Settings
from drone_sim.settings.section import SectionT, absolute, validate
from drone_sim.settings.yaml_file import read_yaml
from drone_sim.task import Task
from drone_sim.vehicles.vehicle import options_for, vehicle_named

SCALED = ("wind", "gust", "drag", "rotor_drag", "frame_drag")  # the conditions that are forces


def resolve(**arguments: Any) -> Settings:
    """Settings for the given options; one that is None or empty counts as not given.

    In Python, `config` may also be a mapping, `conditions` a mapping of changes to `calm`, `course` a list of points
    or a mapping, and `controller` a list of the entries that `name_racers` takes.
    """
    settings = resolve_over(None, arguments)
    check_flyable(settings)
    return settings


def resolve_over(
    recorded: Settings | None,
    arguments: Mapping[str, Any],
    overrides: Mapping[str, Any] = {},
    failures: dict[str, Failure] | None = None,
    printed: dict[str, str] | None = None,
) -> Settings:
    """With a `recorded` flight, its terms stand in for the shipped defaults, and none of its files is read again.

    `overrides` is a config that wins over everything. For an evaluation, racers that fail to load go into `failures`
    and are not raised, and what they print meanwhile may go into `printed`.
    """
    given = {name: value for name, value in arguments.items() if not _is_unset(value)}
    if recorded:
        given = recorded.options.model_dump(include={"task", "vehicle", "seed", "preview", "duration"}) | given
    file, content = _read_config(given)
    nodes = RosParameters(content, file)
    config = nodes.config
    if config.get("config"):
        raise InputError(f"{file}: config: a config file cannot name another; copy its lines into this one")
    changes = config.pop("conditions") if isinstance(config.get("conditions"), dict) else {}
    config |= {"conditions": nodes.preset} if nodes.preset else {}
    if isinstance(given.get("conditions"), Mapping):
        changes = changes | dict(given.pop("conditions"))
    for name, override in overrides.items():
        if not isinstance(override, dict):
            given[name] = override
        elif name == "conditions":
            changes = changes | override
        else:
            config[name] = config_section(config, name, file) | override
    if isinstance(given.get("conditions"), Path):
        given["conditions"] = str(given["conditions"])
    course_names = name_courses(given["course"]) if "course" in given else []
    entries = given["controller"] if isinstance(given.get("controller"), list) else []
    given |= {"course": course_names} if course_names else {}
    given |= {"controller": list(map(source_of, entries))} if entries else {}

    shipped = {name: default(name) for name in Options.described()}
    from_file = {name: value for name, value in config.items() if name in shipped and value is not None}
    validate(Options, shipped | from_file, file)
    options = validate(Options, shipped | from_file | given, "")
    task: type[Task] = TASKS.load(options.task)
    vehicle = vehicle_named(options.vehicle)
    _check_task_fits(task, options)
    usual: dict[str, Any] = {}
    conditions, courses = None, None
    if recorded and (recorded.options.task, recorded.options.vehicle) == (options.task, options.vehicle):
        usual = recorded.model_dump(include={"drone", "arena"}) | {options.task: recorded.rules}
        if not options.conditions:
            conditions = recorded.conditions
            options = options.model_copy(update={"conditions": recorded.options.conditions})
        if not options.course:
            courses = recorded.courses
            options = options.model_copy(update={"course": recorded.options.course})
    options = options.model_copy(
        update={
            "controller": options.controller or [task.default_controller],
            "conditions": options.conditions or task.default_conditions,
        }
    )
    in_python = any(isinstance(entry, tuple | GivenController) for entry in entries)
    racers = name_racers(entries if in_python else options.controller, live=failures is None)

    racer_sections = RacerSections(config, file, options, racers, nodes, overrides)
    known = {"drone", "arena", "train", *TASKS.names(), *racer_sections.names(), *shipped}
    for key in config:
        if key not in known:
            raise InputError(f"{file}: {unknown('key', key, known)}")

    def section(model: type[SectionT], name: str) -> SectionT:
        values = (default(name, options.vehicle) or {}) | usual.get(name, {}) | config_section(config, name, file)
        return validate(model, values, file, within=name)

    # A mistake in a section that this run does not use is still a mistake.
    for name in config.keys() & set(TASKS.names()):
        section(TASKS.load(name).Rules, name)

    drone, arena, rules = section(vehicle.Drone, "drone"), section(Arena, "arena"), section(task.Rules, options.task)
    conditions = conditions or read_conditions(
        options.conditions or "", task.fixed_conditions(rules), options.vehicle, drone.mass
    )
    if courses is None:
        courses = [task.load_course(name, arena, vehicle) for name in course_names or options.course]
    settings = Settings(
        options=options.model_copy(update={"duration": options.duration or task.duration(rules, courses)}),
        drone=drone,
        arena=arena,
        conditions=validate(Conditions, conditions.model_dump() | changes, file, within="conditions"),
        rules=rules.model_dump(mode="json"),
        courses=courses,
        racers=racer_sections.resolved(drone, failures, printed),
    )
    nodes.check_use(settings.racers)
    task.check(settings)
    return settings


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str | list) and not value)


def _read_config(given: dict[str, Any]) -> tuple[Path | None, dict[str, Any]]:
    """What errors call the config, and its content. One that is a mapping is taken out of the options."""
    if isinstance(given.get("config"), Mapping):
        return Path("config"), deepcopy(dict(given.pop("config")))
    file = absolute(given["config"]) if "config" in given else None
    return file, read_yaml(file) if file else {}


def _check_task_fits(task: type[Task], options: Options) -> None:
    name = vehicle_named(options.vehicle).name
    if name not in task.vehicles:
        fitting = [each for each in TASKS.names() if name in TASKS.load(each).vehicles]
        raise InputError(
            f"the task {options.task} is not for the vehicle {options.vehicle}. Its vehicles are "
            f"{options_for(task.vehicles)}, and this one's tasks are {', '.join(fitting)}"
        )


def resolve_world(task: str, **arguments: Any) -> Settings:
    """Settings for a caller that flies the drone itself, such as a Gymnasium environment."""
    return resolve(task=task, controller="external:agent", **arguments)


def read_conditions(name: str, fixed: Mapping[str, Any], vehicle: str, mass: float) -> Conditions:
    """A preset or a file, laid over `calm` and what the task fixes. A preset is fitted to the vehicle and its mass."""
    known = presets("conditions")
    path = known.get(name.strip().lower(), absolute(name))
    if not path.exists() and not path.suffix:
        raise InputError(f"{unknown('conditions', name, known)}, or a YAML file")
    values = read_yaml(path) if path != known["calm"] else {}
    if list(values) == ["conditions"] and isinstance(values["conditions"], dict):
        values = values["conditions"]  # the same section as in a config file
    if name.strip().lower() in known:
        values |= of_vehicle(vehicle).get("presets", {}).get(path.stem, {})
        scale = mass / float(of_vehicle(vehicle).get("preset_mass", mass))
        values |= {key: scale * float(values[key]) for key in SCALED if key in values}
    return validate(Conditions, read_yaml(known["calm"]) | dict(fixed) | values, path)
