"""Course files: a list of waypoints that repeats when it runs out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from drone_sim.errors import InputError
from drone_sim.settings import csv_file
from drone_sim.settings.schema import Arena
from drone_sim.settings.section import Section, absolute, validate
from drone_sim.settings.yaml_file import read_document

MAX_WAYPOINTS = 500_000
HINTS = {3: " (the drone flies in a plane, so there is no y)", 4: " (write a decimal point, not a comma)"}


def _pair(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"x", "z"}:
        return value["x"], value["z"]
    if isinstance(value, list) and len(value) == 2:
        return value
    hint = HINTS.get(len(value), "") if isinstance(value, list) else ""
    got = f"{len(value)} values" if isinstance(value, list) else repr(value)[:40]
    raise ValueError(f"a waypoint is [x, z], got {got}{hint}")


class CourseFile(Section):
    waypoints: list[Annotated[tuple[float, float], BeforeValidator(_pair)]] = Field(
        min_length=1, max_length=MAX_WAYPOINTS, fail_fast=True
    )


def _content(path: Path) -> Any:
    """A table, a bare list and a mapping all come to the mapping."""
    if path.suffix.lower() not in csv_file.SUFFIXES and not isinstance(document := read_document(path), str):
        return {"waypoints": document} if isinstance(document, list) else document
    return {"waypoints": csv_file.read_points(path, ("x", "z"))}


def read_waypoints(name: str, arena: Arena) -> list[tuple[float, float]]:
    path = absolute(name)
    waypoints = validate(CourseFile, _content(path), path).waypoints
    for number, (x, z) in enumerate(waypoints, 1):
        if abs(x) > arena.half_width or not 0 <= z <= arena.height:
            raise InputError(
                f"{path}: waypoint {number}, [{x:g}, {z:g}], is outside the field, where x runs from "
                f"{-arena.half_width:g} to {arena.half_width:g} and z from 0 to {arena.height:g}"
            )
    return waypoints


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
