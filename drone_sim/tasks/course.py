"""Course files: a list of waypoints that repeats when it runs out."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from drone_sim.errors import InputError
from drone_sim.settings.schema import Arena
from drone_sim.settings.section import Section, absolute, validate
from drone_sim.settings.yaml_file import read_yaml

MAX_WAYPOINTS = 500_000


def _pair(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"x", "z"}:
        return value["x"], value["z"]
    if isinstance(value, list) and len(value) == 2:
        return value
    hint = " (write a decimal point, not a comma)" if isinstance(value, list) and len(value) in (3, 4) else ""
    got = f"{len(value)} values" if isinstance(value, list) else repr(value)[:40]
    raise ValueError(f"a waypoint is [x, z], got {got}{hint}")


class CourseFile(Section):
    waypoints: list[Annotated[tuple[float, float], BeforeValidator(_pair)]] = Field(
        min_length=1, max_length=MAX_WAYPOINTS, fail_fast=True
    )


def read_waypoints(name: str, arena: Arena) -> list[tuple[float, float]]:
    path = absolute(name)
    waypoints = validate(CourseFile, read_yaml(path), path).waypoints
    for number, (x, z) in enumerate(waypoints, 1):
        if abs(x) > arena.half_width or not 0 <= z <= arena.height:
            raise InputError(
                f"{path}: waypoint {number}, [{x:g}, {z:g}], is outside the field, where x runs from "
                f"{-arena.half_width:g} to {arena.half_width:g} and z from 0 to {arena.height:g}"
            )
    return waypoints
