"""What `varied` and `random_start` draw for an episode of the race, so that a policy learns to fly any."""

import math

from drone_controllers.race.features import LOOK_AHEAD
from drone_controllers.race.quadrotor_features import RADII
from drone_sim.support import streams
from drone_sim.support.jit import Record, light_kernel
from drone_sim.support.rng import normal_pair, signed, uniform
from drone_sim.support.vectors import normalised
from drone_sim.vehicles.kernels import by_vehicle
from drone_sim.vehicles.model import State
from drone_sim.vehicles.quadrotor.physics import join

# The draws of an episode's stream. A start takes several in a row, and the last four take two each.
PREVIEW_DRAW, WIDE_DRAW, WIDTH_DRAW, HEIGHT_DRAW, START_DRAWS = range(5)
ATTITUDE_PAIRS, RADIUS_DRAWS, THRUST_DRAWS, DRAG_DRAWS, FIELD_DRAWS = 10, 30, 32, 34, 36
LEAST_WIDTH, LEAST_HEIGHT = 0.5, 0.35  # shares of the field's
THRUST_RATIOS = 1.6, 4.5  # the whole thrust over the weight
MOST_ROTOR_DRAG, MOST_FRAME_DRAG = 0.45, 0.009  # 1/s and 1/m, which is for each kg; half as much again as in `rough`


@light_kernel
def _share(seed: int, index: int) -> float:
    return uniform(seed, streams.RACE_START, index)


@light_kernel
def _draw(seed: int, index: int, reach: float) -> float:
    return reach * signed(seed, streams.RACE_START, START_DRAWS + index)


@light_kernel
def vary_route(slot: Record, standing: Record, seed: int) -> None:
    """Draw an episode's preview, and the spread of its waypoints."""
    slot.visible, up = slot.preview, len(standing.spread) - 1
    width = height = slot.spread
    if slot.varied > 0.0:
        draw = _share(seed, PREVIEW_DRAW)
        slot.visible = min(slot.preview, 1 if draw < 0.25 else 2 if draw < 0.35 else LOOK_AHEAD)
        if _share(seed, WIDE_DRAW) < slot.varied:
            width = standing.half_width * min(1.0, 0.4 + _share(seed, WIDTH_DRAW))
            height = standing.height / 2 * min(1.0, 0.4 + _share(seed, HEIGHT_DRAW))
    for axis in range(up + 1):
        standing.spread[axis] = height if axis == up else width


@light_kernel
def _between(ends: tuple[float, float], share: float) -> float:
    """On a logarithmic scale."""
    return ends[0] * (ends[1] / ends[0]) ** share


@light_kernel
def _fixed_terms(body: Record, model: Record, slot: Record, standing: Record, seed: int) -> None:
    """The planar drone's features show none of these, so they stay."""


@light_kernel
def _quadrotor_terms(body: Record, model: Record, slot: Record, standing: Record, seed: int) -> None:
    radius, thrust, rotor_drag, frame_drag = slot.capture_radius, slot.thrust_max, slot.rotor_drag, slot.frame_drag
    if _share(seed, RADIUS_DRAWS) < slot.varied:
        radius = _between(RADII, _share(seed, RADIUS_DRAWS + 1))
    if _share(seed, THRUST_DRAWS) < slot.varied and body.gravity > 0.0:
        thrust = 0.25 * body.nominal_mass * body.gravity * _between(THRUST_RATIOS, _share(seed, THRUST_DRAWS + 1))
    if _share(seed, DRAG_DRAWS) < slot.varied:
        drag = body.nominal_mass * _share(seed, DRAG_DRAWS + 1)
        rotor_drag, frame_drag = MOST_ROTOR_DRAG * drag, MOST_FRAME_DRAG * drag
    standing.capture_radius, standing.half_width, standing.height = radius, slot.half_width, slot.height
    if _share(seed, WIDE_DRAW) < slot.varied and slot.random_start and standing.length == 0:
        # In three dimensions few waypoints lie near a wall, unless the field is small.
        standing.half_width *= _between((LEAST_WIDTH, 1.0), _share(seed, FIELD_DRAWS))
        standing.height *= _between((LEAST_HEIGHT, 1.0), _share(seed, FIELD_DRAWS + 1))
    body.thrust_max = model.thrust_max = thrust
    body.rotor_drag = model.rotor_drag = rotor_drag
    body.frame_drag = model.frame_drag = frame_drag


@light_kernel
def _planar_start(body: Record, standing: Record, seed: int) -> State:
    x, z = _draw(seed, 0, 0.8 * standing.half_width), standing.height * (0.5 + _draw(seed, 1, 0.35))
    return x, z, _draw(seed, 2, math.pi), _draw(seed, 3, 3.0), _draw(seed, 4, 3.0), _draw(seed, 5, 3.0)


@light_kernel
def _quadrotor_start(body: Record, standing: Record, seed: int) -> State:
    x, z, _, vx, vz, pitch_rate = _planar_start(body, standing, seed)
    first, second = (
        normal_pair(seed, streams.RACE_START, ATTITUDE_PAIRS),
        normal_pair(seed, streams.RACE_START, ATTITUDE_PAIRS + 1),
    )
    return join(
        (x, _draw(seed, 6, 0.8 * standing.half_width), z),
        normalised(first + second),  # uniform over all attitudes
        (vx, _draw(seed, 7, 3.0), vz),
        (_draw(seed, 8, 3.0), pitch_rate, _draw(seed, 9, 3.0)),
    )


# vary_terms(body, model, slot, standing, seed): draw the capture radius, the field, the rotors' strength and the drag.
# The pilot's `model` is told of them, as a briefing would tell it.
vary_terms = by_vehicle(planar=_fixed_terms, quadrotor=_quadrotor_terms)
# random_start(body, standing, seed): a state anywhere in the field, at any attitude, moving.
random_start = by_vehicle(planar=_planar_start, quadrotor=_quadrotor_start)
