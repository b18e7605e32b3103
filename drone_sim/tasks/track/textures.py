"""Ground patterns: square tiles of shades from 0 to 1 that repeat without a seam.

Whole families are set aside for testing. Nothing trains or is tuned on them.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import kernel
from drone_sim.support.rng import uniform

SIDE = 64  # texels; a power of two, so that wrapping is a mask
VARIANTS = 8  # of each family
_ROW, _COLUMN = np.mgrid[:SIDE, :SIDE]


@kernel
def _lattice(variant: int, cells: int) -> np.ndarray:
    values = np.empty((cells, cells))
    for row, column in np.ndindex(cells, cells):
        values[row, column] = uniform(variant, streams.TEXTURES, cells**3 + row * cells + column)
    return values


def _noise(variant: int, cells: int) -> np.ndarray:
    """Random values on a lattice, joined linearly."""
    values, at = _lattice(variant, cells), np.arange(SIDE) * cells / SIDE
    before, share = at.astype(int), at % 1
    for _ in range(2):
        values = (values[:, before] * (1 - share) + values[:, (before + 1) % cells] * share).T
    return values


def _wave(phase: np.ndarray) -> np.ndarray:
    return np.abs(2 * (phase % 1) - 1)


def _clouds(variant: int) -> np.ndarray:
    return _noise(variant, 4) + _noise(variant, 8) / 2 + _noise(variant, 16) / 3


def _gravel(variant: int) -> np.ndarray:
    return _noise(variant, 64 >> variant % 3)


def _furrows(variant: int) -> np.ndarray:
    phase = (_ROW * (variant % 3) + _COLUMN * (1 - variant % 2 + variant // 3)) * (4 + variant) / SIDE
    return _wave(phase) + _noise(variant, 16) / 2


def _slabs(variant: int) -> np.ndarray:
    side = 4 << variant % 2
    return _lattice(variant, SIDE // side)[_ROW // side, _COLUMN // side]


def _patches(variant: int) -> np.ndarray:
    return (_noise(variant, 8 + 2 * variant) > 0.55) + _noise(variant, 32) / 3


def _bricks(variant: int) -> np.ndarray:
    height = 4 << variant % 2
    mortar = (_ROW % height == 0) | ((_COLUMN + _ROW // height * height) % (2 * height) == 0)
    return mortar + _noise(variant, 16) / 2


def _dots(variant: int) -> np.ndarray:
    count = (4 + variant) / SIDE
    return (_wave(_ROW * count) ** 2 + _wave(_COLUMN * count) ** 2 < 0.35) + _noise(variant, 8) / 3


def _marble(variant: int) -> np.ndarray:
    return _wave(3 * _noise(variant, 4 + variant % 3) + _noise(variant, 16) / 3) ** 2


FAMILIES: dict[str, list[Callable[[int], np.ndarray]]] = {
    "train": [_clouds, _gravel, _furrows, _slabs, _patches],
    "test": [_bricks, _dots, _marble],
}


@cache
def tiles(name: str) -> np.ndarray:
    """The (tiles, SIDE, SIDE) float32 shades of the set `name`, which is a key of `FAMILIES`."""
    drawn = [family(variant) for family in FAMILIES[name] for variant in range(VARIANTS)]
    return np.array([(tile - tile.min()) / np.ptp(tile) for tile in drawn], np.float32)
