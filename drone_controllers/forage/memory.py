"""A forager's memory: where its rays have met balloons, kept up to date by dead reckoning.

It is built from the 37 observations and the forager's own turns alone. Places are in the frame of the
present heading: ahead, then to the left.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.tasks.forage.rules import BLUE, NOTHING, RAY_ANGLES, REACH, YELLOW

SPOTS = 24
AHEAD, LEFT, CODE, SIGHTINGS = range(4)
MEMORY_FIELDS = [("spots", float, (SPOTS, 4))]
MOST_SIGHTINGS = 8.0  # so that a new sighting always moves a spot, against the drift of dead reckoning


@kernel
def forget(forager: Record) -> None:
    for k in range(SPOTS):
        forager.spots[k, CODE] = NOTHING


@kernel
def shift(forager: Record, turn: float, ahead: float, left: float) -> None:
    """The forager has turned left by `turn`, and then moved this far in its new frame."""
    spots, sin, cos = forager.spots, math.sin(turn), math.cos(turn)
    for k in range(SPOTS):
        x, y = spots[k, AHEAD], spots[k, LEFT]
        spots[k, AHEAD], spots[k, LEFT] = cos * x + sin * y - ahead, cos * y - sin * x - left


@kernel
def remember(forager: Record, scan: np.ndarray, radius: float) -> None:
    spots = forager.spots
    for k in range(SPOTS):  # the forager would have taken a balloon that was really here
        if spots[k, AHEAD] ** 2 + spots[k, LEFT] ** 2 < (0.7 * radius) ** 2:
            spots[k, CODE] = NOTHING
    for ray in range(len(RAY_ANGLES)):
        dx, dy, length = math.cos(RAY_ANGLES[ray]), math.sin(RAY_ANGLES[ray]), min(scan[ray, 0], REACH)
        for k in range(SPOTS):  # and a ray that passes through a spot shows it to be empty
            along, across = (
                spots[k, AHEAD] * dx + spots[k, LEFT] * dy,
                spots[k, LEFT] * dx - spots[k, AHEAD] * dy,
            )
            if -0.3 * radius < along < length and abs(across) < 0.7 * radius:
                spots[k, CODE] = NOTHING
    for ray in range(len(RAY_ANGLES)):
        if scan[ray, 1] == YELLOW or scan[ray, 1] == BLUE:
            depth = scan[ray, 0] + 0.8 * radius  # the mean depth of the centre behind a hit
            x, y = depth * math.cos(RAY_ANGLES[ray]), depth * math.sin(RAY_ANGLES[ray])
            _note(spots, x, y, scan[ray, 1], radius)


@kernel
def _note(spots: np.ndarray, x: float, y: float, code: float, radius: float) -> None:
    """Average the sighting into the spot that it matches, or else replace an empty or the farthest one."""
    match, closest, spare, farthest = -1, (1.7 * radius) ** 2, 0, -1.0
    for k in range(SPOTS):
        gap = (spots[k, AHEAD] - x) ** 2 + (spots[k, LEFT] - y) ** 2
        if spots[k, CODE] == code and gap < closest:
            match, closest = k, gap
        distance = np.inf if spots[k, CODE] == NOTHING else spots[k, AHEAD] ** 2 + spots[k, LEFT] ** 2
        if distance > farthest:
            spare, farthest = k, distance
    if match < 0:
        spots[spare, AHEAD], spots[spare, LEFT], spots[spare, CODE], spots[spare, SIGHTINGS] = x, y, code, 1.0
    else:
        spots[match, SIGHTINGS] = min(spots[match, SIGHTINGS] + 1.0, MOST_SIGHTINGS)
        spots[match, AHEAD] += (x - spots[match, AHEAD]) / spots[match, SIGHTINGS]
        spots[match, LEFT] += (y - spots[match, LEFT]) / spots[match, SIGHTINGS]


@kernel
def nearest(forager: Record, code: int, beyond: float) -> tuple[float, float, float]:
    """(ahead, left, distance) of the nearest spot with this code that is farther than `beyond`, or infinity."""
    best = (0.0, 0.0, np.inf)
    for k in range(SPOTS):
        if forager.spots[k, CODE] == code:
            distance = math.sqrt(forager.spots[k, AHEAD] ** 2 + forager.spots[k, LEFT] ** 2)
            if beyond < distance < best[2]:
                best = (forager.spots[k, AHEAD], forager.spots[k, LEFT], distance)
    return best
