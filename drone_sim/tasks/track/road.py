"""The road and its traffic. Both depend on the seed alone, never on the drone.

The road runs along x on the ground, and y is across it. A `road` is a record with `ROAD_FIELDS`, `seed` and
`half_width`, and `cars` is one episode's array of `CAR`.
"""

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel
from drone_sim.support.maths import clip
from drone_sim.support.rng import signed, uniform
from drone_sim.units import TICK, TICK_RATE

MAX_LOOK_ALIKES = MAX_BRIDGES = 2
LANE = 1.0  # m between the middles of the three lanes
LANE_SPEED = 1.0  # m/s across the road
VERGE = 2.5  # m short of a wall, by which a car has turned round
CLEARING = 1.5  # m on each side of the start that no bridge covers

ROAD_FIELDS = [
    ("tick", int),  # ticks that the traffic has driven
    ("look_alikes", int),  # cars on the road besides the target
    ("bridges", int),  # entries of `bridge_x` that are in use
    ("top_speed", float),  # m/s; of every car
    ("acceleration", float),  # m/s²; of every car
    ("size_spread", float),  # a car's length is 1 m ± this share
    ("bridge_width", float),  # m of road that a bridge covers
    ("bridge_x", float, MAX_BRIDGES),  # m; each bridge's middle
]
CAR = np.dtype(
    [
        ("x", float),  # m along the road, of the car's middle
        ("y", float),  # m across the road, from the middle lane
        ("speed", float),  # m/s along +x
        ("length", float),  # m
        ("wanted_speed", float),  # m/s; what it is accelerating toward
        ("wanted_y", float),  # m; the lane that it is moving into
        ("next_choice", int),  # the tick on which it next picks a speed and a lane
    ]
)
TARGET = 0  # its index among an episode's cars; the look-alikes follow


@kernel
def lay_out(road: Record, cars: np.ndarray) -> None:
    """A new episode: the target at rest at x = 0, and a bridge and a look-alike for each side of it."""
    seed, end = road.seed, road.half_width - VERGE
    side = 1.0 if uniform(seed, streams.ROAD, 0) < 0.5 else -1.0
    road.tick = 0
    for k in range(MAX_BRIDGES):
        gap = uniform(seed, streams.ROAD, 1 + k) * max(0.0, end - road.bridge_width - 2.0 * CLEARING)
        road.bridge_x[k] = side * (-1) ** k * (CLEARING + gap + road.bridge_width / 2)
    for k in range(len(cars)):
        car, stream = cars[k], streams.TRAFFIC + k
        car.length = 1.0 + road.size_spread * signed(seed, stream, 0)
        car.x = side * (-1) ** k * min(end, 2.0 + 3.0 * uniform(seed, stream, 1)) if k else 0.0
        car.y = _lane(uniform(seed, stream, 2))
        car.speed, car.wanted_speed, car.wanted_y, car.next_choice = 0.0, 0.0, car.y, 0


@kernel
def _lane(draw: float) -> float:
    return LANE * (int(3.0 * draw) - 1)


@kernel
def drive(road: Record, cars: np.ndarray) -> None:
    """One tick. Every 1 to 3 s, each car picks a speed and a lane."""
    for k in range(1 + road.look_alikes):
        car, stream, draw = cars[k], streams.TRAFFIC + k, 3 * (road.tick + 1)
        if road.tick >= car.next_choice:
            car.next_choice = road.tick + round(TICK_RATE * (2.0 + signed(road.seed, stream, draw)))
            car.wanted_speed = road.top_speed * signed(road.seed, stream, draw + 1)
            car.wanted_y = _lane(uniform(road.seed, stream, draw + 2))
        stop = car.x + car.speed * abs(car.speed) / (2.0 * road.acceleration)
        if abs(stop) >= road.half_width - VERGE and stop * car.wanted_speed > 0.0:
            car.wanted_speed = -car.wanted_speed
        speed_step, lane_step = road.acceleration * TICK, LANE_SPEED * TICK
        car.speed += clip(car.wanted_speed - car.speed, -speed_step, speed_step)
        car.x += car.speed * TICK
        car.y += clip(car.wanted_y - car.y, -lane_step, lane_step)
    road.tick += 1


@kernel
def overlap(middle: float, size: float, low: float, high: float) -> float:
    """The length that the interval from `low` to `high` shares with the one of this `middle` and `size`."""
    return max(0.0, min(high, middle + size / 2) - max(low, middle - size / 2))


@kernel
def visible_share(road: Record, car: Record) -> float:
    """The share of a car that no bridge hides."""
    back, front, hidden = car.x - car.length / 2, car.x + car.length / 2, 0.0
    for k in range(road.bridges):
        hidden += overlap(road.bridge_x[k], road.bridge_width, back, front)
    return 1.0 - hidden / (front - back)
