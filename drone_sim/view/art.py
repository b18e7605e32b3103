"""Sprites, drawn in code at several times their size and scaled down for smooth edges."""

import math
import os
import warnings
from functools import lru_cache

from drone_sim.scene import Colour

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pygame's import warns about pkg_resources
    import pygame

__all__ = ["pygame"]

Rgb = tuple[int, int, int]
OVERSAMPLE = 3
INK, FAINT, ALERT = (232, 237, 245), (140, 152, 175), (255, 110, 110)
BACKDROP, SKY_TOP, SKY_BOTTOM, CARD = (12, 16, 28), (17, 26, 50), (38, 58, 92), (25, 33, 53)


def rgb(colour: Colour) -> Rgb:
    """From a scene's colour, with parts from 0 to 1, to pygame's. The opacity is dropped."""
    red, green, blue, _ = colour
    return round(255 * red), round(255 * green), round(255 * blue)


def opacity_of(colour: Colour) -> float:
    *_, opacity = colour
    return opacity


def mix(first: Rgb, second: Rgb, share: float) -> Rgb:
    """A `share` of 0 gives `first`, and 1 gives `second`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


SKY = mix(SKY_TOP, SKY_BOTTOM, 0.5)


def line(surface: pygame.Surface, colour: Rgb, start: pygame.Vector2, end: pygame.Vector2, width: float) -> None:
    if width < 1.6 or start == end:
        pygame.draw.aaline(surface, colour, start, end)
        return
    side = (end - start).normalize().rotate(90) * (width - 1) / 2
    for share in range(math.ceil(width) + 1):
        offset = side * (2 * share / math.ceil(width) - 1)
        pygame.draw.aaline(surface, colour, start + offset, end + offset)


@lru_cache(maxsize=32)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


@lru_cache(maxsize=512)
def text(words: str, size: int, colour: Rgb = INK) -> pygame.Surface:
    """`size` is the font's height in pixels."""
    return _font(max(size, 8)).render(words.replace("\0", ""), True, colour)


def _canvas(side: int, colour: Rgb) -> pygame.Surface:
    canvas = pygame.Surface((side * OVERSAMPLE,) * 2, pygame.SRCALPHA)
    canvas.fill((*colour, 0))  # so that edges fade to the colour, not to black
    return canvas


@lru_cache(maxsize=256)
def disc(radius: int, colour: Colour, balloon: bool) -> pygame.Surface:
    """A disc of exactly `radius` pixels. A balloon adds a rim, a gleam, a knot and a string."""
    side, tint, opacity = 3 * radius + 4, rgb(colour), round(255 * opacity_of(colour))
    canvas, r = _canvas(side, tint), radius * OVERSAMPLE
    centre = pygame.Vector2(canvas.get_size()) / 2
    if balloon:
        string = [centre + (0.05 * r * math.sin(k), r * (1.08 + 0.05 * k)) for k in range(9)]  # noqa: RUF005
        pygame.draw.lines(canvas, (*INK, opacity // 2), False, string, OVERSAMPLE)
        knot = [centre + pygame.Vector2(x, z) * r for x, z in ((0, 0.95), (-0.09, 1.11), (0.09, 1.11))]
        pygame.draw.polygon(canvas, (*tint, opacity), knot)
    pygame.draw.circle(canvas, (*tint, opacity), centre, r)
    if balloon:
        pygame.draw.circle(canvas, (*tint, round(0.55 * opacity)), centre, r - max(OVERSAMPLE, 0.05 * r))
        pygame.draw.circle(canvas, (*mix(tint, INK, 0.7), opacity), centre - pygame.Vector2(0.4 * r), 0.14 * r)
    return pygame.transform.smoothscale(canvas, (side, side))


def drone(span: float, pitch: float, thrusts: tuple[float, float], colour: Rgb) -> pygame.Surface:
    """`span` is the pixels from the centre to a rotor. `thrusts` are shares of the most a rotor gives."""
    side = math.ceil(4.4 * span)
    canvas = _canvas(side, colour)
    centre, unit = pygame.Vector2(canvas.get_size()) / 2, span * OVERSAMPLE

    def polygon(fill: tuple[int, ...], *corners: tuple[float, float]) -> None:
        """Corners are in spans: right, then up."""
        points = [centre + pygame.Vector2(x, -z).rotate_rad(pitch) * unit for x, z in corners]
        pygame.draw.polygon(canvas, fill, points)

    def box(fill: Rgb, x: float, z: float, half_width: float, half_height: float) -> None:
        signs = ((-1, -1), (1, -1), (1, 1), (-1, 1))
        polygon(fill, *((x + a * half_width, z + b * half_height) for a, b in signs))

    for x, thrust in zip((-1.0, 1.0), thrusts, strict=True):
        for width, reach, fill in ((0.30, 1.6, (255, 170, 80, 150)), (0.16, 1.05, (255, 240, 200, 230))):
            if thrust > 0.02:
                polygon(fill, (x - width, -0.1), (x + width, -0.1), (x, -0.1 - reach * min(thrust, 1.0)))
    box(INK, 0, 0, 1.0, 0.07)
    for x in (-1.0, 1.0):
        box(colour, x, 0.08, 0.13, 0.2)
        polygon(INK, (x - 0.62, 0.34), (x, 0.43), (x + 0.62, 0.34), (x, 0.27))
    polygon(colour, (-0.48, 0.0), (-0.26, 0.33), (0.26, 0.33), (0.48, 0.0), (0.28, -0.26), (-0.28, -0.26))
    box(BACKDROP, 0, 0.13, 0.17, 0.06)
    return pygame.transform.smoothscale(canvas, (side, side))
