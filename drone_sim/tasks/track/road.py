"""The road and its traffic. Both depend on the seed alone, never on the drone.

The road runs along x on the ground, and y is across it. Vehicle 0 is the target.
"""

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import Record, fields, kernel
from drone_sim.support.maths import clip
from drone_sim.support.rng import signed, uniform
from drone_sim.units import TICK, TICK_RATE

MAX_LOOK_ALIKES = MAX_BRIDGES = 2
LANE = 1.0  # m between the middles of the three lanes
LANE_SPEED = 1.0  # m/s across the road
VERGE = 2.5  # m short of a wall, where vehicles have turned round
CLEARING = 1.5  # m on each side of the start that no bridge covers

ROAD_FIELDS = [
    *fields(int, "tick look_alikes bridges"),
    *fields(float, "top_speed acceleration size_spread bridge_width"),
    ("bridge_x", float, MAX_BRIDGES),
]
VEHICLE = np.dtype([*fields(float, "x y speed length wanted_speed wanted_y"), *fields(int, "next_choice")])


@kernel
def lay_out(road: Record, vehicles: np.ndarray) -> None:
    """A new episode: the target at rest at x = 0, and a bridge and a look-alike for each side of it."""
    seed, end = road.seed, road.half_width - VERGE
    side = 1.0 if uniform(seed, streams.ROAD, 0) < 0.5 else -1.0
    road.tick = 0
    for k in range(MAX_BRIDGES):
        gap = uniform(seed, streams.ROAD, 1 + k) * max(0.0, end - road.bridge_width - 2.0 * CLEARING)
        road.bridge_x[k] = side * (-1) ** k * (CLEARING + gap + road.bridge_width / 2)
    for k in range(len(vehicles)):
        vehicle, stream = vehicles[k], streams.TRAFFIC + k
        vehicle.length = 1.0 + road.size_spread * signed(seed, stream, 0)
        vehicle.x = side * (-1) ** k * min(end, 2.0 + 3.0 * uniform(seed, stream, 1)) if k else 0.0
        vehicle.y = _lane(uniform(seed, stream, 2))
        vehicle.speed, vehicle.wanted_speed, vehicle.wanted_y, vehicle.next_choice = 0.0, 0.0, vehicle.y, 0


@kernel
def _lane(draw: float) -> float:
    return LANE * (int(3.0 * draw) - 1)


@kernel
def drive(road: Record, vehicles: np.ndarray) -> None:
    """One tick. Every 1 to 3 s, each vehicle picks a speed and a lane."""
    for k in range(1 + road.look_alikes):
        vehicle, stream, draw = vehicles[k], streams.TRAFFIC + k, 3 * (road.tick + 1)
        if road.tick >= vehicle.next_choice:
            vehicle.next_choice = road.tick + round(TICK_RATE * (2.0 + signed(road.seed, stream, draw)))
            vehicle.wanted_speed = road.top_speed * signed(road.seed, stream, draw + 1)
            vehicle.wanted_y = _lane(uniform(road.seed, stream, draw + 2))
        stop = vehicle.x + vehicle.speed * abs(vehicle.speed) / (2.0 * road.acceleration)
        if abs(stop) >= road.half_width - VERGE and stop * vehicle.wanted_speed > 0.0:
            vehicle.wanted_speed = -vehicle.wanted_speed
        push, swerve = road.acceleration * TICK, LANE_SPEED * TICK
        vehicle.speed += clip(vehicle.wanted_speed - vehicle.speed, -push, push)
        vehicle.x += vehicle.speed * TICK
        vehicle.y += clip(vehicle.wanted_y - vehicle.y, -swerve, swerve)
    road.tick += 1


@kernel
def overlap(middle: float, size: float, low: float, high: float) -> float:
    """How much of the stretch from `low` to `high` lies within one of the given middle and size."""
    return max(0.0, min(high, middle + size / 2) - max(low, middle - size / 2))


@kernel
def exposure(road: Record, vehicle: Record) -> float:
    """The share of a vehicle that no bridge hides."""
    back, front, hidden = vehicle.x - vehicle.length / 2, vehicle.x + vehicle.length / 2, 0.0
    for k in range(road.bridges):
        hidden += overlap(road.bridge_x[k], road.bridge_width, back, front)
    return 1.0 - hidden / (front - back)
