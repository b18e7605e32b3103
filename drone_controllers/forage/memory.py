"""A forager's memory: where its rays have met balloons, kept up to date by dead reckoning.

It is built from the 37 observations and the forager's own turns alone. Places are in the frame of the
present heading: ahead, then to the left.
"""

import math

import numpy as np

from drone_sim.support.jit import Record, kernel
from drone_sim.tasks.forage.rules import BLUE, CODE, NOTHING, RANGE, RAY_ANGLES, REACH, YELLOW

SPOTS = 24  # balloons that can be remembered at once
# Columns of a spot: metres ahead and to the left; YELLOW, BLUE, or NOTHING if unused; how many sightings it averages.
AHEAD, LEFT, COLOUR, SIGHTINGS = range(4)
MEMORY_FIELDS = [
    ("spots", float, (SPOTS, 4)),  # where balloons are believed to be
]
MOST_SIGHTINGS = 8.0  # a cap, so that new sightings go on correcting the drift of dead reckoning


@kernel
def forget(forager: Record) -> None:
    for k in range(SPOTS):
        forager.spots[k, COLOUR] = NOTHING


@kernel
def shift(forager: Record, turn: float, ahead: float, left: float) -> None:
    """Move the spots into the new frame, after a left `turn` in radians and then a move in metres in that frame."""
    spots, sin, cos = forager.spots, math.sin(turn), math.cos(turn)
    for k in range(SPOTS):
        x, y = spots[k, AHEAD], spots[k, LEFT]
        spots[k, AHEAD], spots[k, LEFT] = cos * x + sin * y - ahead, cos * y - sin * x - left


@kernel
def remember(forager: Record, scan: np.ndarray, radius: float) -> None:
    """Drop the spots that the (7, 2) `scan` disproves, and add the balloons that it hits. `radius` is theirs, in m."""
    spots = forager.spots
    for k in range(SPOTS):  # the forager would have taken a balloon that was really here
        if spots[k, AHEAD] ** 2 + spots[k, LEFT] ** 2 < (0.7 * radius) ** 2:
            spots[k, COLOUR] = NOTHING
    for ray in range(len(RAY_ANGLES)):
        dx, dy, length = math.cos(RAY_ANGLES[ray]), math.sin(RAY_ANGLES[ray]), min(scan[ray, RANGE], REACH)
        for k in range(SPOTS):  # a ray that passes through a spot shows it to be empty
            along = spots[k, AHEAD] * dx + spots[k, LEFT] * dy
            across = spots[k, LEFT] * dx - spots[k, AHEAD] * dy
            if -0.3 * radius < along < length and abs(across) < 0.7 * radius:
                spots[k, COLOUR] = NOTHING
    for ray in range(len(RAY_ANGLES)):
        if scan[ray, CODE] == YELLOW or scan[ray, CODE] == BLUE:
            depth = scan[ray, RANGE] + 0.8 * radius  # the mean depth of the centre behind a hit
            x, y = depth * math.cos(RAY_ANGLES[ray]), depth * math.sin(RAY_ANGLES[ray])
            _add_sighting(spots, x, y, scan[ray, CODE], radius)


@kernel
def _add_sighting(spots: np.ndarray, x: float, y: float, code: float, radius: float) -> None:
    """Average the sighting into the spot that it matches, or else replace an empty or the farthest one."""
    match, closest, spare, farthest = -1, (1.7 * radius) ** 2, 0, -1.0
    for k in range(SPOTS):
        gap = (spots[k, AHEAD] - x) ** 2 + (spots[k, LEFT] - y) ** 2
        if spots[k, COLOUR] == code and gap < closest:
            match, closest = k, gap
        distance = np.inf if spots[k, COLOUR] == NOTHING else spots[k, AHEAD] ** 2 + spots[k, LEFT] ** 2
        if distance > farthest:
            spare, farthest = k, distance
    if match < 0:
        spots[spare, AHEAD], spots[spare, LEFT], spots[spare, COLOUR], spots[spare, SIGHTINGS] = x, y, code, 1.0
    else:
        spots[match, SIGHTINGS] = min(spots[match, SIGHTINGS] + 1.0, MOST_SIGHTINGS)
        spots[match, AHEAD] += (x - spots[match, AHEAD]) / spots[match, SIGHTINGS]
        spots[match, LEFT] += (y - spots[match, LEFT]) / spots[match, SIGHTINGS]


@kernel
def nearest(forager: Record, code: int, beyond: float) -> tuple[float, float, float]:
    """(ahead, left, distance) in metres of the nearest spot of the colour `code` that is farther than `beyond`.

    The distance is infinite if there is none.
    """
    ahead, left, least = 0.0, 0.0, np.inf
    for k in range(SPOTS):
        if forager.spots[k, COLOUR] == code:
            distance = math.sqrt(forager.spots[k, AHEAD] ** 2 + forager.spots[k, LEFT] ** 2)
            if beyond < distance < least:
                ahead, left, least = forager.spots[k, AHEAD], forager.spots[k, LEFT], distance
    return ahead, left, least
