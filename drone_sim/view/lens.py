"""Perspective: from points of the world to pixels, leaving out what lies behind the camera or beside the picture."""

import math
from typing import NamedTuple

import numpy as np

NEAR = 0.02  # m; nothing nearer to the camera than this is drawn
MARGIN = 8  # pixels beyond the picture's edges at which things are cut, so that no cut shows


class Viewpoint(NamedTuple):
    """Where a camera is. It never rolls, so the horizon is level."""

    eye: tuple[float, float, float]  # m
    bearing: float  # rad, anticlockwise from +x
    dip: float  # rad below the horizontal
    focal: float  # the focal length, as a share of the picture's shorter side

    @property
    def axes(self) -> np.ndarray:
        """(3, 3); the rows are the picture's right, its down, and the line of sight, in the world's frame."""
        cos, sin, level, down = math.cos(self.bearing), math.sin(self.bearing), math.cos(self.dip), math.sin(self.dip)
        return np.array([[sin, -cos, 0.0], [-down * cos, -down * sin, -level], [level * cos, level * sin, -down]])


class Lens:
    """A pinhole camera. A local point is in m to the right, down and ahead of it, and the last is its depth."""

    def __init__(self, viewpoint: Viewpoint, size: tuple[int, int]) -> None:
        self.viewpoint, self.size = viewpoint, size
        self.eye, self.axes = np.array(viewpoint.eye), viewpoint.axes
        self.focal, self.centre = viewpoint.focal * min(size), np.array(size) / 2  # pixels
        wide, tall = (self.centre + MARGIN) / self.focal
        self._planes = np.array([[0, 0, 1], [1, 0, wide], [-1, 0, wide], [0, 1, tall], [0, -1, tall]]).T
        self._offsets = np.array([NEAR, 0, 0, 0, 0])

    def local(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the world, as local points."""
        return (points - self.eye) @ self.axes.T

    def pixels(self, local: np.ndarray) -> np.ndarray:
        """(..., 2) pixels of local points. Those behind the camera mean nothing."""
        return self.centre + self.focal * local[..., :2] / np.maximum(local[..., 2:], NEAR)

    def _clearances(self, local: np.ndarray) -> np.ndarray:
        """(..., 5), for the near plane and the picture's four sides. Each is negative outside its plane."""
        return local @ self._planes - self._offsets

    def segments(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The visible parts of (N, 2, 3) segments, by the method of Liang and Barsky.

        Returns the (M,) indices of those that show, the (M, 2, 2) pixels of their ends, and their (M,) middle depths.
        """
        local = self.local(ends)
        first, last = self._clearances(local).swapaxes(0, 1)
        crossing = first / np.where(first == last, 1.0, first - last)
        enter, leave = np.where(first < 0, crossing, 0.0).max(1), np.where(last < 0, crossing, 1.0).min(1)
        shown = np.flatnonzero((enter < leave) & ~((first < 0) & (last < 0)).any(1))
        start, end, shares = local[shown, :1], local[shown, 1:], np.stack([enter, leave], 1)[shown, :, None]
        cut = start + shares * (end - start)
        return shown, self.pixels(cut), cut[..., 2].mean(1)

    def polygons(self, corners: np.ndarray) -> list[tuple[int, list[list[float]]]]:
        """The index and pixels of each of (N, K, 3) convex polygons that shows, by Sutherland and Hodgman's method."""
        local = self.local(corners)
        outside, pixels = self._clearances(local) < 0, self.pixels(local)
        crossed, hidden, shown = np.asarray(outside.any(1)), np.asarray(outside.all(1)).any(1), []
        for index in np.flatnonzero(~hidden).tolist():
            if not crossed[index].any():
                shown.append((index, pixels[index].tolist()))
                continue
            polygon = local[index]
            for plane in np.flatnonzero(crossed[index]):
                polygon = _cut(polygon, self._clearances(polygon)[:, plane].tolist())
            if len(polygon) >= 3:
                shown.append((index, self.pixels(polygon).tolist()))
        return shown


def _cut(polygon: np.ndarray, clearances: list[float]) -> np.ndarray:
    """The part of a (K, 3) polygon in which its corners' clearances of a plane are not negative."""
    kept = []
    for k, clearance in enumerate(clearances):
        before = clearances[k - 1]
        if (before < 0) != (clearance < 0):
            kept.append(polygon[k - 1] + before / (before - clearance) * (polygon[k] - polygon[k - 1]))
        if clearance >= 0:
            kept.append(polygon[k])
    return np.array(kept).reshape(-1, 3)
