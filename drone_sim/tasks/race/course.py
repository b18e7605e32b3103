"""Course files: a list of waypoints that repeats when it runs out, and perhaps a start and a capture radius."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from drone_sim.errors import InputError, unknown
from drone_sim.settings import csv_file
from drone_sim.settings.courses import GivenCourse
from drone_sim.settings.defaults import presets
from drone_sim.settings.schema import Arena, Course
from drone_sim.settings.section import Section, absolute, validate
from drone_sim.settings.yaml_file import read_document
from drone_sim.vehicles.vehicle import Vehicle

MAX_WAYPOINTS = 500_000
WHY_NOT = {  # for a point with too many or too few values, by the vehicle's axes and that count
    (2, 3): " (the planar drone has no y; a course in three dimensions needs the vehicle quadrotor or crazyflie)",
    (3, 2): " (a course with no y needs the vehicle planar)",
}


def _point(axes: tuple[str, ...], value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == set(axes):
        return [value[axis] for axis in axes]
    if isinstance(value, list) and len(value) == len(axes):
        return value
    if not isinstance(value, list | dict):
        raise ValueError(f"a point is [{', '.join(axes)}], got {repr(value)[:40]}")
    hint = WHY_NOT.get((len(axes), len(value)), " (write a decimal point, not a comma)" * (len(value) > len(axes)))
    got = f"{len(value)} values" if isinstance(value, list) else f"the keys {', '.join(value)[:40]}"
    raise ValueError(f"a point is [{', '.join(axes)}], got {got}{hint}")


@cache
def _course_file(axes: tuple[str, ...]) -> Any:
    """The schema of a course for a vehicle with these axes."""
    point: Any = Annotated[tuple[float, ...], BeforeValidator(partial(_point, axes))]

    class CourseFile(Section):
        waypoints: list[point] = Field(min_length=1, max_length=MAX_WAYPOINTS, fail_fast=True)
        start: point | None = None
        capture_radius: float | None = Field(None, gt=0)

    return CourseFile


def _content(path: Path, axes: tuple[str, ...]) -> Any:
    """A table, a bare list and a mapping all come to the mapping."""
    if path.suffix.lower() not in csv_file.SUFFIXES and not isinstance(document := read_document(path), str):
        return {"waypoints": document} if isinstance(document, list) else document
    return {"waypoints": csv_file.read_points(path, axes)}


def _read(name: str, axes: tuple[str, ...]) -> tuple[str, Any]:
    """The path of a course's file, and its content."""
    shipped = presets("courses")
    path = shipped.get(name.strip().lower(), absolute(name))
    if not path.exists() and not path.suffix and "/" not in name:
        raise InputError(f"{unknown('course', name, shipped)}, or a YAML or CSV file")
    return str(path), _content(path, axes)


def read_course(name: str, arena: Arena, vehicle: Vehicle) -> Course:
    """`name` is a shipped course or a file."""
    path, content = (name, name.content) if isinstance(name, GivenCourse) else _read(name, vehicle.axes)
    file = validate(_course_file(vehicle.axes), content, path)
    for number, point in enumerate([file.start or vehicle.centre(arena), *file.waypoints]):
        *level, up = point
        if max(map(abs, level)) > arena.half_width or not 0 <= up <= arena.height:
            raise InputError(
                f"{path}: {f'waypoint {number}' if number else 'the start'}, [{', '.join(f'{v:g}' for v in point)}], "
                f"is outside the field, which spans ±{arena.half_width:g} m in {' and '.join(vehicle.axes[:-1])} "
                f"and 0 to {arena.height:g} m in z"
            )
    rules = {"capture_radius": file.capture_radius} if file.capture_radius else {}
    return Course(name=str(name), layout=file.waypoints, start=file.start, rules=rules)


def reaches_all(waypoints: Sequence[Sequence[float]], radius: float) -> np.ndarray | None:
    """A point that is closer than `radius` to every waypoint, if there is one."""
    points = np.array(waypoints, float)
    if np.ptp(points, axis=0).max() >= 2 * radius:
        return None
    from scipy.optimize import minimize

    # The centre c of the smallest circle round points p has the least |c|² + s with |p|² - 2 p·c <= s. Few points
    # decide it, so the farthest from the last centre is added until that is one of them.
    origin = points.mean(axis=0)
    points, centre, deciding = (points - origin) / radius, np.zeros_like(origin), list[int]()
    while (distances := np.linalg.norm(points - centre, axis=1)).max() >= 1 - 1e-12:
        if (farthest := int(distances.argmax())) in deciding:
            return None
        deciding.append(farthest)
        inside = {
            "type": "ineq",
            "fun": lambda v, p: v[-1] + 2 * p @ v[:-1] - (p * p).sum(1),
            "args": [points[deciding]],
        }
        centre = minimize(lambda v: v[:-1] @ v[:-1] + v[-1], [*centre, 9], constraints=inside, tol=1e-12).x[:-1]
    return origin + radius * centre
