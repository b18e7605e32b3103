"""What the terminal's map and readings show of each vehicle."""

import math
from collections.abc import Callable
from typing import NamedTuple

from drone_sim.scene import Point, RacerFrame, xyz
from drone_sim.settings.schema import Arena, Drone, QuadrotorDrone

ARROWS = "↑↗→↘↓↙←↖"


class Chart(NamedTuple):
    place: Callable[[Point, Arena], tuple[float, float]]  # a point's shares of the map, from its left and its top
    angle: Callable[[RacerFrame], float]  # rad clockwise from the map's top, at which a drone's arrow points
    readings: Callable[[RacerFrame], list[str]]  # lines for the person who flies it
    gauge: bool  # whether heights need a gauge of their own beside the map


def arrow(angle: float) -> str:
    """The nearest to an angle in rad, clockwise from straight up."""
    return ARROWS[round(angle / math.tau * 8) % 8]


def _from_the_side(point: Point, arena: Arena) -> tuple[float, float]:
    x, _, z = xyz(point)
    return (x + arena.half_width) / (2 * arena.half_width), 1 - z / arena.height


def _from_above(point: Point, arena: Arena) -> tuple[float, float]:
    """With +x at the top, which is where a drone faces at the start, so that the arrow keys go their own ways."""
    x, y, _ = xyz(point)
    return 0.5 - y / (2 * arena.half_width), 0.5 - x / (2 * arena.half_width)


def _planar_readings(racer: RacerFrame) -> list[str]:
    x, z, pitch = racer.pose
    return [
        f"x {x:+5.1f}  z {z:4.1f}  pitch {math.degrees(math.remainder(pitch, math.tau)):+4.0f}°",
        _thrusts(racer, 2),
    ]


def _quadrotor_readings(racer: RacerFrame) -> list[str]:
    x, y, z = racer.position
    lines = [f"height {z:4.1f} m  heading {math.degrees(racer.heading):+4.0f}°", f"x {x:+5.1f}  y {y:+5.1f}"]
    lines.append(_thrusts(racer, 4))
    if racer.target:
        ahead, left, up = racer.offset_to(racer.target[0])
        lines.append(f"balloon {arrow(math.atan2(-left, ahead))} {math.hypot(ahead, left, up):4.1f} m")
        for metres, more, less in ((ahead, "ahead", "behind"), (left, "left", "right"), (up, "up", "down")):
            lines.append(f"{abs(metres):14.1f} m {more if metres >= 0 else less}")
    return lines


def _thrusts(racer: RacerFrame, rotors: int) -> str:
    thrusts = racer.thrust or (0.0,) * rotors
    decimals = 2 if rotors > 2 else 1  # the crazyflie's rotors give a tenth of a newton
    return f"thrust {' '.join(f'{thrust:4.{decimals}f}' for thrust in thrusts)} N"


CHARTS: dict[type[Drone], Chart] = {
    Drone: Chart(_from_the_side, lambda racer: racer.pose[2], _planar_readings, gauge=False),
    QuadrotorDrone: Chart(_from_above, lambda racer: -racer.heading, _quadrotor_readings, gauge=True),
}
