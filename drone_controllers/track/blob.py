"""The classical tracker: find the red blob nearest to where the target should be, and follow it by rule."""

import math

import numpy as np
from pydantic import Field

from drone_controllers.track.adapter import ALTITUDE, PITCH_COS, PITCH_SIN
from drone_controllers.track.rule import RuleParameters, RuleTracker
from drone_controllers.track.target_filter import OFFSET
from drone_controllers.track.vision import ROWS, TOP
from drone_sim.controller import Briefing, Observation
from drone_sim.support.jit import kernel
from drone_sim.tasks.track.camera import PIXELS, PRESENCE, SCALE, SIGHTING_SIZE, STANDARD_RANGE, U, V

REACH_ALONG, REACH_ACROSS = 6, 3  # pixels round a blob's centre that belong to it
ROW_WEIGHT = 2.0  # a row counts as this many columns in the distance to a blob, since cars change lanes slowly
RED_CHANNEL, GREEN_CHANNEL = 0, 1


class BlobParameters(RuleParameters):
    redness: float = Field(ge=0, lt=1, description="(red - green) / (red + green) above which a pixel counts")
    spread: float = Field(gt=0, description="a blob's standard deviation, as a share of the car's length")


class Blob(RuleTracker):
    batched = True
    Parameters = BlobParameters

    def __init__(self, briefing: Briefing, parameters: BlobParameters) -> None:
        super().__init__(briefing, parameters)
        self._rows = np.zeros(briefing.count)  # the pixel row in which each drone last saw its target

    def reset(self, which: np.ndarray) -> None:
        super().reset(which)
        self._rows[which] = PIXELS / 2

    def detect(self, observation: Observation, own: np.ndarray) -> np.ndarray:
        ahead, altitude = self.estimates[:, OFFSET], own[:, ALTITUDE]
        sin, cos = own[:, PITCH_SIN], own[:, PITCH_COS]
        u = (ahead * cos + altitude * sin) / np.maximum(altitude * cos - ahead * sin, 0.1)
        redness, spread = self.parameters.redness, self.parameters.spread
        return _find_all(observation.image, self._rows, (u + 1) * PIXELS / 2, redness, spread)


@kernel
def _moments(weights: np.ndarray, row: float, column: float) -> tuple[float, float, float]:
    """The centre (row, column) of the weights near a pixel, and their variance along the road in pixels²."""
    total = down = along = square = 0.0
    for r in range(max(0, int(row) - REACH_ACROSS), min(PIXELS, int(row) + REACH_ACROSS + 1)):
        for c in range(max(0, int(column) - REACH_ALONG), min(PIXELS, int(column) + REACH_ALONG + 1)):
            weight, middle = weights[r, c] + 1e-12, c + 0.5
            total, down = total + weight, down + weight * (r + 0.5)
            along, square = along + weight * middle, square + weight * middle**2
    return down / total, along / total, max(0.0, square / total - (along / total) ** 2)


@kernel
def _find_all(images: np.ndarray, rows: np.ndarray, columns: np.ndarray, redness: float, spread: float) -> np.ndarray:
    """Sightings of the blobs nearest to the expected pixels. `rows` is updated to where they were found."""
    sightings, weights = np.zeros((len(images), SIGHTING_SIZE), np.float32), np.zeros((PIXELS, PIXELS))
    for i in range(len(images)):
        nearest, row, column = math.inf, 0.0, 0.0
        for r in range(TOP, TOP + ROWS):
            for c in range(PIXELS):
                red, green = float(images[i, r, c, RED_CHANNEL]), float(images[i, r, c, GREEN_CHANNEL])
                weights[r, c] = max(0.0, red - green - redness * (red + green))
                if weights[r, c] > 0.0:
                    distance = (ROW_WEIGHT * (r + 0.5 - rows[i])) ** 2 + (c + 0.5 - columns[i]) ** 2
                    if distance < nearest:
                        nearest, row, column = distance, r + 0.5, c + 0.5
        if nearest < math.inf:
            for _ in range(3):
                row, column, variance = _moments(weights, row, column)
            rows[i], scale = row, math.sqrt(variance) / spread * STANDARD_RANGE / (PIXELS / 2)
            sightings[i, U], sightings[i, V] = 2 * column / PIXELS - 1, 2 * row / PIXELS - 1
            sightings[i, SCALE], sightings[i, PRESENCE] = scale, 1.0
    return sightings
