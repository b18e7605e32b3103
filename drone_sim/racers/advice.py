"""What to write instead, for the mistakes that a first controller most often has."""

import re

from drone_sim.vehicles.vehicle import PLANAR, Vehicle

AS_A_FUNCTION = "In a class, each value is an array: write seen.x[0], or use a plain function, `def act(seen):`"
CONSTRUCTOR = "Write `def __init__(self, briefing, parameters):`, and call `super().__init__(briefing, parameters)`"

# Patterns for "ExceptionName: message". In the advice, {0} is what the pattern's group matched.
ANYWHERE = {
    r"NameError: name '(math|random|time)' is not": "Put `import {0}` at the top of the file",
    r"NameError: name 'np' is not": "Put `import numpy as np` at the top of the file",
    r"NameError: name '(sin|cos|tan|atan2?|sqrt|hypot|pi)' is not": "Put `import math` at the top, and write math.{0}",
    r"NameError: name '(v?[xyz]|pitch|pitch_rate|roll|yaw|waypoints)' is not": "Write seen.{0}",
    r"NameError: name 'Controller' is not": "Put `from drone_sim.controller import Controller` at the top of the file",
    r"UnboundLocalError: .*variable '(\w+)'": "To keep it from tick to tick, set it at the top of the file, and start "
    "the function with `global {0}`",
    r"TypeError: '(?:Seen|\w*Observation)' object is not (?:subscriptable|iterable)": "Write seen.x, with a dot",
    r"TypeError: cannot unpack non-iterable (?:Seen|\w*Observation)": "Write seen.x and seen.z, or unpack seen.state",
    r"TypeError: unsupported operand type.* for \^|TypeError: ufunc 'bitwise_xor'": "Write ** for a power",
    r"EOFError": "A controller cannot ask for input; set the value in the file",
}
IN_A_FUNCTION = {
    r"TypeError: 'float' object is not subscriptable": "Each value is a plain number here: write seen.x, not seen.x[0]",
    r"TypeError: list indices must be integers or slices, not tuple": "{first_waypoint}",
    r"ValueError: (?:too many|not enough) values to unpack": "{first_waypoint}",
    r"TypeError: cannot unpack non-iterable float": "{first_waypoint}",
    r"TypeError: unsupported operand type.*'(?:tuple|list)'": "{first_waypoint}",
    r"AttributeError: '(?:tuple|list)' object has no attribute '[xyzT]'": "{first_waypoint}",
}
IN_A_CLASS = {
    r"TypeError: only (?:0-dimensional|length-1|size-1) arrays": AS_A_FUNCTION,
    r"ValueError: (?:The truth value of an array|setting an array element with a sequence)": AS_A_FUNCTION,
    r"ValueError: (?:too many|not enough) values to unpack": "In a class, the first axis counts drones: "
    "write `{point} = seen.waypoints[0, 0]`",
    r"TypeError: .*act\(\) takes \d positional": "Write `def act(self, seen):`",
    r"TypeError: .*reset\(\) takes \d positional": "Write `def reset(self, which):`",
    r"TypeError: .*__init__\(\) (?:takes|missing) \d": CONSTRUCTOR,
    r"AttributeError: .* attribute '(?:briefing|parameters)'": CONSTRUCTOR,
    r"NotImplementedError: \w+ must define act": "Check its spelling, and that it is indented within the class",
}


def advice_for(error: BaseException, vehicle: Vehicle = PLANAR, *, function: bool = False) -> str:
    """A sentence, or nothing if the mistake is not a known one. `function` says that the controller is one."""
    point, said = ", ".join(vehicle.axes), f"{type(error).__name__}: {error}"
    first_waypoint = f"seen.waypoints is a list of points: write `{point} = seen.waypoints[0]` for the first"
    for pattern, advice in (ANYWHERE | (IN_A_FUNCTION if function else IN_A_CLASS)).items():
        if match := re.match(pattern, said):
            return advice.format(*match.groups(), point=point, first_waypoint=first_waypoint)
    return ""
