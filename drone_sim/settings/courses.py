"""The `course` option, which in Python may hold a course itself in place of a file's name."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np


class GivenCourse(str):
    """The name of a course that no file holds. `content` is what its file would."""

    content: Any


def name_courses(value: Any) -> list[str]:
    """A name for each course in the option: one course, or a list of them."""
    several = isinstance(value, list | tuple | np.ndarray) and len(value) and not _is_point(value[0])
    courses = list(value) if several else [value]
    names: list[str] = []
    for number, course in enumerate(courses, 1):
        if isinstance(course, Mapping | list | tuple | np.ndarray):
            names.append(name := GivenCourse(f"course {number}" if len(courses) > 1 else "the given course"))
            name.content = _plain(course if isinstance(course, Mapping) else {"waypoints": course})
        else:
            names.append(str(course))
    return names


def _is_point(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "z" in value
    return isinstance(value, Real) or (
        isinstance(value, list | tuple | np.ndarray) and all(isinstance(each, Real) for each in value)
    )


def _plain(value: Any) -> Any:
    """With lists in place of tuples and arrays, as from a file."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple | np.ndarray) else value
