"""The points to hold: the default course, fitted to the field, or any course that the race reads."""

import numpy as np

from drone_sim.errors import InputError, unknown
from drone_sim.settings.defaults import presets
from drone_sim.settings.schema import Arena, Course
from drone_sim.settings.section import absolute
from drone_sim.settings.yaml_file import read_yaml
from drone_sim.tasks.race.course import read_course
from drone_sim.vehicles.vehicle import Vehicle

DEFAULT_COURSE = "steps"
REACH = 0.4  # the most of the way from the centre to a wall that the default course goes; the rest is for overshoot


def read_setpoints(name: str, arena: Arena, vehicle: Vehicle) -> Course:
    """`name` is a shipped course of this task or of the race, or a file."""
    shipped, word = presets("setpoints"), name.strip().lower()
    if word in shipped:
        offsets = np.array(read_yaml(shipped[word])[vehicle.name], float)
        scale = min(1.0, REACH * min(arena.half_width, arena.height / 2) / abs(offsets).max())
        return Course(name=name, layout=(vehicle.centre(arena) + scale * offsets).tolist())
    names, path = [*shipped, *presets("courses")], absolute(name)
    if word not in names and not path.exists() and not path.suffix and "/" not in name:
        raise InputError(f"{unknown('course', name, names)}, or a YAML or CSV file")
    return read_course(name, arena, vehicle)
