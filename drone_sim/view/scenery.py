"""What stands still in a perspective view: the sky, hills on the horizon, the floor and the field's walls."""

import math
from itertools import product

import numpy as np

from drone_sim.settings.schema import Arena
from drone_sim.view.art import INK, Rgb, mix, pygame
from drone_sim.view.lens import Lens

# The backdrop's colour at each angle above the horizon, in degrees.
SHADES = {-40: (16, 24, 41), -10: (22, 32, 54), 0: (33, 45, 72), 0.01: (98, 104, 142), 4: (62, 78, 120)}
SHADES |= {14: (35, 52, 92), 45: (15, 23, 48)}
HILLS = (((52, 64, 101), 0.034, 0.0), ((33, 45, 72), 0.018, 2.0))  # far and near: colour, height in rad, and a phase
FLOOR, WALL = (38, 55, 80), (58, 76, 112)
FLOOR_LINE, AXIS_LINE, EDGE = mix(FLOOR, INK, 0.13), mix(FLOOR, INK, 0.3), mix(WALL, INK, 0.3)


def grid_spacing(extent: float, most: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that cuts `extent` into no more than `most` parts."""
    power = 10.0 ** math.floor(math.log10(extent / most))
    return next(step * power for step in (1, 2, 5, 10) if extent / (step * power) <= most)


class Scenery:
    def __init__(self, arena: Arena) -> None:
        half, height = arena.half_width, arena.height
        self._half, self._picture = half, pygame.Surface((0, 0))
        self._key: tuple = ()  # the viewpoint and size of the last picture
        corners = [(-half, -half), (half, -half), (half, half), (-half, half)]
        self._floor = np.array([[(x, y, 0.0) for x, y in corners]])
        self.spacing = grid_spacing(2 * half, 16)  # m between the floor's lines
        coarse = grid_spacing(max(2 * half, height), 7)
        # Each line has its ends, its colour, and the outward normal of its wall, or zero if it shows from anywhere.
        lines: list[tuple[tuple, Rgb, tuple]] = []
        for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
            normal = (x0 + x1) / (2 * half), (y0 + y1) / (2 * half)
            levels = np.arange(coarse, height, coarse)
            lines += [(((x0, y0, z), (x1, y1, z)), WALL, normal) for z in levels]
            posts = [(x0, along) if x0 == x1 else (along, y0) for along in _marks(half, coarse)]
            lines += [(((x, y, 0), (x, y, height)), WALL, normal) for x, y in posts]
            lines += [(((x0, y0, height), (x1, y1, height)), EDGE, normal)]
            lines += [(((x, y, 0), (x, y, height)), EDGE, normal) for x, y in ((x0, y0), (x1, y1))]
            lines += [(((x0, y0, 0), (x1, y1, 0)), EDGE, (0, 0))]
        for along, turned in product(_marks(half, self.spacing), (False, True)):
            ends = tuple((end, along, 0) if turned else (along, end, 0) for end in (-half, half))
            lines.insert(len(lines) if along == 0 else 0, (ends, AXIS_LINE if along == 0 else FLOOR_LINE, (0, 0)))
        self._ends, self._normals = np.array([line[0] for line in lines]), np.array([line[2] for line in lines])
        self._colours = [line[1] for line in lines]

    def paint(self, surface: pygame.Surface, lens: Lens) -> None:
        """Fill the surface. A camera that keeps still has its picture kept."""
        key = (lens.viewpoint, lens.size)
        if key != self._key:
            self._key, self._picture = key, pygame.Surface((0, 0))
            self._draw(surface, lens)
        elif self._picture.get_size() != lens.size:
            self._draw(surface, lens)
            self._picture = surface.copy()
        else:
            surface.blit(self._picture, (0, 0))

    def _draw(self, surface: pygame.Surface, lens: Lens) -> None:
        _sky(surface, lens)
        for _, corners in lens.polygons(self._floor):
            pygame.draw.polygon(surface, FLOOR, corners)
        # A wall is left out where it would stand between the camera and the field.
        beyond = np.flatnonzero(self._normals @ lens.eye[:2] <= self._half)
        shown, pixels, _ = lens.segments(self._ends[beyond])
        for index, (start, end) in zip(beyond[shown].tolist(), pixels.tolist(), strict=True):
            pygame.draw.aaline(surface, self._colours[index], start, end)


def _marks(half: float, spacing: float) -> list[float]:
    """The multiples of `spacing` between -half and half."""
    count = math.ceil(half / spacing) - 1
    return [k * spacing for k in range(-count, count + 1)]


def _sky(surface: pygame.Surface, lens: Lens) -> None:
    (width, height), (_, bearing, dip, _) = lens.size, lens.viewpoint
    angles = np.degrees(np.arctan((height / 2 - np.arange(height)) / lens.focal) - dip)
    rows = np.stack([np.interp(angles, list(SHADES), part) for part in zip(*SHADES.values(), strict=True)], 1).round()
    tops = [0, *(np.flatnonzero(np.diff(rows, axis=0).any(1)) + 1).tolist()]
    for top, bottom, colour in zip(tops, [*tops[1:], height], rows[tops].astype(int).tolist(), strict=True):
        surface.fill(colour, (0, top, width, bottom - top))
    horizon = height / 2 - lens.focal * math.tan(dip)
    if horizon < 0:
        return
    columns = np.linspace(0, width, 64)
    aside = np.arctan((columns - width / 2) * math.cos(dip) / lens.focal)
    for colour, tallest, phase in HILLS:
        waves = sum(np.sin(k * (bearing - aside + phase) + k * k) / k**0.6 for k in (3, 5, 11, 17, 29))
        ridge = np.stack([columns, horizon - lens.focal * tallest * (1.3 + waves) / np.cos(aside)], 1).tolist()
        pygame.draw.polygon(surface, colour, [(0, horizon), *ridge, (width, horizon)])
        pygame.draw.aalines(surface, colour, False, ridge)
