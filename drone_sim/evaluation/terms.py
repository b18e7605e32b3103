"""The terms on which a flight was flown, by their content and never by a file's name."""

from collections.abc import Iterator, Mapping
from typing import Any

from drone_sim.errors import InputError
from drone_sim.registry import TASKS
from drone_sim.settings.defaults import default, presets
from drone_sim.settings.flyable import some_builds_cannot_hover
from drone_sim.settings.resolve import read_conditions
from drone_sim.settings.schema import IMU_ERRORS, Arena, Conditions, Settings
from drone_sim.settings.section import Section
from drone_sim.vehicles.vehicle import vehicle_named, vehicle_of

SECTIONS = ("drone", "arena", "conditions", "rules")


def course_names(settings: Settings) -> dict[str | None, str | None]:
    """The name that episodes give each course, by its digest. Random courses have neither."""
    if settings.courses:
        return {course.digest: course.name for course in reversed(settings.courses)}
    task = TASKS.load(settings.options.task)
    if task.default_course is None:
        return {None: None}
    return {task.load_course(task.default_course, settings.arena, vehicle_of(settings.drone)).digest: None}


def check_comparable(recorded: Settings, settings: Settings, source: object) -> None:
    """Raise `InputError` unless a flight that was `recorded` is one that `settings` could have flown."""
    for name, theirs, ours in _differences(recorded, settings):
        raise InputError(f"{source}: flown with other {name} settings ({theirs}, not {ours}), so it does not compare")
    if not course_names(recorded).keys() <= course_names(settings).keys():
        theirs, ours = (", ".join(each.options.course) or "the task's own" for each in (recorded, settings))
        which = f"{theirs} as it was then" if theirs in settings.options.course else f"{theirs}, not {ours}"
        raise InputError(f"{source}: flown on another course ({which}), so it does not compare")


def _differences(theirs: Settings, ours: Settings) -> Iterator[tuple[str, str, str]]:
    for name in ("task", "vehicle", "preview"):
        if getattr(theirs.options, name) != getattr(ours.options, name):
            yield name, getattr(theirs.options, name), getattr(ours.options, name)
    if theirs.ticks != ours.ticks:
        yield "duration", _shown(theirs.options.duration), _shown(ours.options.duration)
    before, now = (each.model_dump(mode="json", include=set(SECTIONS)) for each in (theirs, ours))
    for section in SECTIONS:
        for key, value in now[section].items():
            if (was := before[section].get(key)) != value and not _without_imu(key, was, value):
                yield section, f"{key} {_shown(was)}", _shown(value)


def _without_imu(key: str, *values: Any) -> bool:
    """Whether this is an error of the IMU, and one of the flights had no IMU. It then flew as under any errors."""
    return key in IMU_ERRORS and None in values


def describe_world(settings: Mapping[str, Any]) -> str:
    """The conditions of a results file's `settings`, and every value that differs from the shipped one."""
    name, task = settings["options"]["conditions"], settings["options"]["task"]
    kind, vehicle = TASKS.load(task), settings["options"].get("vehicle", "planar")
    drone = vehicle_named(vehicle).Drone(**settings["drone"])
    preset = name.strip().lower() if name.strip().lower() in presets("conditions") else None
    fixed = kind.fixed_conditions(kind.Rules.model_validate(settings["rules"]))
    words = name
    if changes := _changes(
        settings["conditions"], read_conditions(preset or "calm", fixed, vehicle, drone.mass).model_dump()
    ):
        words += f" with {', '.join(changes)}" if preset else f" ({', '.join(changes)})"
    sections = ("drone", "drone", type(drone)), ("arena", "arena", Arena), ("rules", task, kind.Rules)
    others = [
        f"{key}.{change}"
        for field, key, model in sections
        for change in _changes(settings[field], _usual(model, key, vehicle))
    ]
    if some_builds_cannot_hover(drone, Conditions(**settings["conditions"])):
        others.append("some builds cannot hover")
    return f"{words}; {', '.join(others)}" if others else words


def _usual(model: type[Section], section: str, vehicle: str) -> dict[str, Any]:
    try:
        return model.model_validate(default(section, vehicle) or {}).model_dump(mode="json")
    except ValueError:  # someone's own task may have rules without defaults
        return {}


def _changes(values: Mapping[str, Any], usual: Mapping[str, Any]) -> list[str]:
    changed = {key: value for key, value in values.items() if value != usual.get(key) and not _without_imu(key, value)}
    return [f"{key} {_shown(value)}" for key, value in changed.items()]


def _shown(value: Any) -> str:
    return "unset" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
