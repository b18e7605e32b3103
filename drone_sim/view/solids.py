"""The things in a perspective view, as lit sprites: spheres, and the quadrotor."""

import math
from functools import lru_cache

import numpy as np

from drone_sim.scene import Colour
from drone_sim.view.art import BACKDROP, INK, Rgb, mix, opacity_of, pygame, rgb

LIGHT = np.array([-0.45, -0.65, -0.61])  # towards the lamp: right, down and ahead of the camera
LARGEST = 128  # pixels; a sphere of a greater radius is stretched from this one
NOSE = (255, 244, 214)

# The quadrotor in its body's frame, in spans from its centre to a rotor. The rotors are in their usual order.
HUBS = math.sqrt(0.5) * np.array([[1, -1, 0], [-1, 1, 0], [1, 1, 0], [-1, -1, 0]])
FRONT, SPINS = (True, False, True, False), (1, 1, -1, -1)
PROPELLER, MAST = 0.52, np.array([0, 0, 0.14])  # a propeller's radius, and its place above the hub
RING = np.array([[math.cos(angle), math.sin(angle), 0] for angle in np.arange(20) * math.tau / 20])
# The hull's corners: its nose, then round by the left, and then the ends of its ridge and its keel.
HULL = np.array(
    [
        *([0.85, 0, 0], [0.2, 0.27, 0], [-0.5, 0.2, 0], [-0.5, -0.2, 0], [0.2, -0.27, 0]),
        *([0.15, 0, 0.26], [-0.36, 0, 0.2], [-0.05, 0, -0.2]),
    ]
)
# Each facet's corners go anticlockwise, seen from outside. The first two are the nose, and the last five the belly.
FACETS = np.array(
    [
        *([0, 1, 5], [4, 0, 5], [1, 2, 6], [1, 6, 5], [3, 4, 6], [4, 5, 6], [2, 3, 6]),
        *([1, 0, 7], [2, 1, 7], [3, 2, 7], [4, 3, 7], [0, 4, 7]),
    ]
)
_NORMALS = np.cross(HULL[FACETS[:, 1]] - HULL[FACETS[:, 0]], HULL[FACETS[:, 2]] - HULL[FACETS[:, 0]])
NORMALS = _NORMALS / np.linalg.norm(_NORMALS, axis=1, keepdims=True)
_HEIGHTS, _BEARINGS = np.linspace(-0.95, 0.95, 26), 2.4 * np.arange(26)  # a spiral by the golden angle
SPARKS = np.stack([*(np.sqrt(1 - _HEIGHTS**2) * [np.cos(_BEARINGS), np.sin(_BEARINGS)]), _HEIGHTS], 1)  # directions


@lru_cache(maxsize=8)
def _shading(radius: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel of a sphere: its share of its own colour, of white, and of its full opacity."""
    x, y = (np.mgrid[-radius:radius, -radius:radius] + 0.5) / radius
    out = np.hypot(x, y)
    facing = np.sqrt(np.maximum(1 - out**2, 0))
    lit = np.maximum(x * LIGHT[0] + y * LIGHT[1] - facing * LIGHT[2], 0)
    rim = (1 - facing) ** 3
    gleam = 0.75 * np.exp(-((x + 0.33) ** 2 + (y + 0.44) ** 2) / 0.014) + 0.16 * lit**6
    cover = np.clip((1 - out) * radius, 0, 1) * np.minimum(0.66 + 0.6 * rim + gleam, 1.15)
    return np.minimum(0.3 + 0.7 * lit + 0.4 * rim, 1)[..., None], gleam[..., None], cover


@lru_cache(maxsize=256)
def _sphere(radius: int, colour: Colour) -> pygame.Surface:
    drawn = max(8, 1 << (radius - 1).bit_length())  # only the powers of two are shaded
    if radius != drawn:
        return pygame.transform.smoothscale(_sphere(drawn, colour), (2 * radius, 2 * radius))
    own, white, cover = _shading(radius)
    sprite = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    pygame.surfarray.pixels3d(sprite)[:] = np.minimum(own * rgb(colour) * (1 - white) + 255 * white, 255)
    pygame.surfarray.pixels_alpha(sprite)[:] = np.minimum(255 * cover * opacity_of(colour), 255)
    return sprite


def sphere(surface: pygame.Surface, centre: list[float], radius: float, colour: Colour, fade: float) -> None:
    """`centre` and `radius` are in pixels, and `fade` multiplies its opacity."""
    pixels = max(1, round(radius))
    box = pygame.Rect(round(centre[0]) - pixels, round(centre[1]) - pixels, 2 * pixels, 2 * pixels)
    sprite = _sphere(min(pixels, LARGEST), colour)
    if pixels > LARGEST:  # only the part that shows is stretched, so that the work has a bound
        scale, seen = pixels / LARGEST, box.clip(surface.get_rect()).move(-box.left, -box.top)
        part = pygame.Rect(seen.left / scale, seen.top / scale, seen.width / scale + 3, seen.height / scale + 3)
        if not seen or not (part := part.clip(sprite.get_rect())):
            return
        box = pygame.Rect(box.left + part.left * scale, box.top + part.top * scale, part.w * scale, part.h * scale)
        sprite = pygame.transform.smoothscale(sprite.subsurface(part), box.size)
    if fade < 1:
        sprite = sprite.copy()
        pygame.surfarray.pixels_alpha(sprite)[:] = pygame.surfarray.pixels_alpha(sprite) * np.float32(fade)
    surface.blit(sprite, box)


def rotation(attitude: tuple[float, ...]) -> np.ndarray:
    """(3, 3), from the body's frame to the world's."""
    x, y, z, w = attitude
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def quadrotor(span: float, turn: np.ndarray, thrusts: tuple[float, ...], colour: Rgb, time: float) -> pygame.Surface:
    """`span` is the pixels from the centre to a rotor, and `turn` takes the body's frame to right, down and ahead.

    `thrusts` are shares of the most a rotor gives, and `time` turns the propellers. The nose and front rotors are pale.
    """
    side, oversample = math.ceil(3.9 * span), 3 if span < 30 else 2
    canvas = pygame.Surface((side * oversample,) * 2, pygame.SRCALPHA)
    canvas.fill((*colour, 0))  # so that edges fade to the colour, not to black
    unit, middle = span * oversample, side * oversample / 2
    flatten, thin = turn[:2].T * unit, max(oversample, round(0.05 * unit))

    def flat(points: np.ndarray) -> list:
        return (points @ flatten + middle).tolist()

    centre, hubs, tops = (middle, middle), flat(HUBS), flat(HUBS + MAST)
    rings = flat((HUBS + MAST)[:, None] + PROPELLER * RING)
    shares = np.clip(thrusts, 0, 1)
    for ring, share in zip(rings, shares, strict=True):
        pygame.draw.polygon(canvas, (*colour, round(50 + 100 * share)), ring)
    across = pygame.Vector2(turn[1, 2], -turn[0, 2] + 1e-9).normalize() * unit  # at right angles to the thrust
    for width, reach, fill in ((0.2, 1.55, (255, 170, 80, 150)), (0.1, 1.0, (255, 240, 200, 230))):
        tips = flat(HUBS - np.outer(reach * shares, (0, 0, 1)))
        for hub, tip, share in zip(hubs, tips, shares, strict=True):
            if share > 0.02:
                pygame.draw.polygon(canvas, fill, [hub + across * width, hub - across * width, tip])
    angles = 23.0 * time * np.array(SPINS) + np.arange(4)  # slower than life, to be seen at 60 frames a second
    blades = 0.9 * PROPELLER * np.stack([np.cos(angles), np.sin(angles), np.zeros(4)], 1)
    blade_ends = list(zip(flat(HUBS + MAST + blades), flat(HUBS + MAST - blades), strict=True))
    depths = (HUBS @ turn[2]).tolist()

    def rotor(k: int) -> None:
        tint = NOSE if FRONT[k] else colour
        pygame.draw.line(canvas, mix(tint, BACKDROP, 0.3), hubs[k], tops[k], 3 * thin)
        pygame.draw.line(canvas, mix(colour, INK, 0.3), *blade_ends[k], thin)
        pygame.draw.lines(canvas, tint, True, rings[k], thin)
        pygame.draw.circle(canvas, tint, tops[k], 1.6 * thin)

    for hub in hubs:
        pygame.draw.line(canvas, mix(INK, BACKDROP, 0.35), centre, hub, 2 * thin)
    for k in (k for k, depth in enumerate(depths) if depth > 0):
        rotor(k)
    normals = NORMALS @ turn.T
    for k, (corners, normal, lit) in enumerate(zip(flat(HULL[FACETS]), normals, normals @ LIGHT, strict=True)):
        if normal[2] < 0:
            tint = NOSE if k < 2 else colour if k < 7 else mix(colour, BACKDROP, 0.45)
            pygame.draw.polygon(canvas, mix(BACKDROP, tint, 0.55 + 0.44 * max(lit, 0)), corners)
    for k in (k for k, depth in enumerate(depths) if depth <= 0):
        rotor(k)
    return pygame.transform.smoothscale(canvas, (side, side))
