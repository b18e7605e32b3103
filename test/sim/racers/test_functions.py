"""A plain function is a controller, and a common mistake is told what to write instead."""

import pytest
from flights import EXAMPLES, controller_file, flight, fly

from drone_sim.errors import DroneSimError

CHASER = """
import math
def act(seen):
    x, z = seen.waypoints[0]
    ax, az = 3 * (x - seen.x) - 2.5 * seen.vx, max(3 * (z - seen.z) - 2.5 * seen.vz + 9.81, 2)
    turn = 8 * (math.atan2(ax, az) - seen.pitch) - 1.2 * seen.pitch_rate
    lift = min(math.hypot(ax, az) / 2, 8)
    return lift + turn, lift - turn
"""


def test_it_flies_as_the_same_law_in_a_class_does(write):
    mine, theirs = (
        fly(each, range(3), duration=10).episodes for each in (write("f.py", CHASER), EXAMPLES / "my_controller.py")
    )
    assert mine == [pytest.approx(episode) for episode in theirs]


@pytest.mark.parametrize(
    ("options", "check", "thrusts"),
    [
        ({}, "len(seen.waypoints) == 5 and type(seen.waypoints[4]) is tuple and seen.z > 9", "5, 5"),
        ({"vehicle": "crazyflie"}, "len(seen.waypoints[0]) == 3 and (seen.yaw, seen.qw) == (0, 1)", "[0.08] * 4"),
        ({"task": "forage"}, "len(seen.scan) == 7 and type(seen.aim) is float", "5, 5, 0.1"),
        ({"task": "track"}, "seen.image.shape == (64, 64, 3)", "5, 5"),
    ],
)
def test_it_sees_plain_values_on_every_vehicle_and_task(write, options, check, thrusts):
    plain = "{type(v) for v in (seen.x, seen.pitch, seen.pitch_rate, seen.time, *seen.state)} == {float}"
    source = f"def act(seen):\n    assert {plain} and seen.flying is True and {check}, seen\n    return {thrusts}\n"
    assert fly(write("f.py", source), duration=0.2, **options).episodes[0]["effort"] > 0


def test_a_reset_function_is_called_on_each_spawn(write):
    source = "def reset():\n    global age\n    age = 0\n"
    source += "def act(seen):\n    global age\n    age += 1\n    return -age / 1e4, 0\n"
    assert list(flight(write("f.py", source), duration=6).thrusts[[0, 280], 0]) == [-1e-4, -1e-4]


def function(body):
    return f"total = 0\ndef act(seen):\n    {body}\n"


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (function("thrust = 4.9"), "line 3. End every path with `return left, right`"),
        (function("return 4.9"), "returned 4.9, at .*line 3. Return a number for each rotor"),
        (function("return {'left': 5, 'right': 5}"), "Return a number for each rotor"),
        (function("return 5, None"), "Return a number for each rotor"),
        (function("return seen['x'], 5"), "Write seen.x, with a dot"),
        (function("return seen.x[0], 5"), r"write seen.x, not seen.x\[0\]"),
        (function("return seen.theta, 5"), "unknown value 'theta'; the choices are .*pitch"),
        (function("return seen.waypoint[0]"), "did you mean 'waypoints'"),
        (function("x, z = seen.waypoints"), r"write `x, z = seen.waypoints\[0\]`"),
        (function("x, y, z = seen.waypoints[0]"), r"write `x, z = seen.waypoints\[0\]`"),
        (function("return seen.waypoints[:, 0]"), r"write `x, z = seen.waypoints\[0\]`"),
        (function("return math.sin(1), 5"), "Put `import math` at the top"),
        (function("return vx, 5"), "Write seen.vx"),
        (function("return seen.x ^ 2, 5"), r"Write \*\* for a power"),
        (function("total += 1"), "`global total`"),
        ("def act(self, seen):\n    return 5, 5\n", r"no `self`: write `def act\(seen\):`"),
        ("def control(seen):\n    return 5, 5\n", r"`def act\(seen\):`.*the file has control"),
        ("class Mine:\n    def act(self, seen):\n        return 5, 5\n", r"Write `class Mine\(Controller\):`"),
        ("class Mine(Controller):\n    pass\n", "Put `from drone_sim.controller import Controller`"),
        (controller_file("x, z = seen.waypoints[0]"), r"write `x, z = seen.waypoints\[0, 0\]`"),
        (controller_file("return 5, 5") + "    def __init__(self):\n        pass\n", r"super\(\).__init__\(briefing"),
        (controller_file("return 5, 5").replace("act(self, seen)", "act(seen)"), r"Write `def act\(self, seen\):`"),
    ],
    ids=lambda value: value[-28:],
)
def test_a_common_mistake_is_told_what_to_write(write, source, advice):
    with pytest.raises(DroneSimError, match=advice):
        fly(write("mine.py", source), duration=0.1)
