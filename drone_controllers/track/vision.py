"""The perception layers without torch, one image at a time, so that their bits never depend on the batch.

Convolutions end in four maps. A spatial softmax over the first weighs the cells; the others hold each
cell's own guess at the target's offset from it and at its scale. The softmax's normaliser says whether
the target is there at all.
"""

import math

import numpy as np

from drone_controllers.learned.network import Network
from drone_controllers.track.convolution import convolve
from drone_sim.support.jit import kernel
from drone_sim.tasks.track.camera import PIXELS, SIGHTING_SIZE

TOP, ROWS = PIXELS // 4, PIXELS // 2  # the rows that are read, which hold the lanes from any allowed altitude
LAYERS = ((4, 2), (4, 2), (3, 1))  # each convolution's kernel and stride; all pad by one pixel
CELL = 4  # pixels along the side of one cell of the maps
CELL_ROWS, CELL_COLUMNS = ROWS // CELL, PIXELS // CELL
CELLS = (CELL_ROWS, CELL_COLUMNS)
# The image coordinates of the cells' centres.
CELL_U = (2 * np.arange(CELL_COLUMNS) + 1) * CELL / PIXELS - 1
CELL_V = (2 * np.arange(CELL_ROWS) + 1) * CELL / PIXELS - ROWS / PIXELS
GAIN, MID_GREY = 4.0, 0.4  # a pixel value from 0 to 1 enters as GAIN * (value - MID_GREY)
OFFSET_UNIT, LOG_SCALE_UNIT = 0.1, 0.25  # u or v, and log scale, for each unit of an output
LOGIT, OFFSET_U, OFFSET_V, LOG_SCALE = range(4)  # the maps

Sighting = tuple[float, float, float, float]  # u, v, scale and presence


class Vision:
    """From (N, PIXELS, PIXELS, 3) bytes to (N, 4) sightings: u, v, scale and the chance of the target.

    Its tensors are `conv0` (outputs, inputs, rows, columns), `conv0_bias` and so on, and then either `maps`
    and `maps_bias`, or a `Network` under `dense_` in place of the spatial softmax.
    """

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        dense = {name.removeprefix("dense_"): t for name, t in tensors.items() if name.startswith("dense_")}
        plan = [(f"conv{depth}", size, stride) for depth, (size, stride) in enumerate(LAYERS)]
        self._layers, channels = [], 3
        for name, size, stride in plan if dense else [*plan, ("maps", 1, 1)]:
            weight, bias = tensors[name].astype(np.float32), tensors[f"{name}_bias"].astype(np.float32)
            outputs = 4 if name == "maps" else len(bias)
            if weight.shape != (outputs, channels, size, size) or bias.shape != (outputs,) or outputs % 4:
                raise ValueError(f"{name} has the shape {weight.shape}, for {channels} channels")
            self._layers.append((weight.reshape(outputs, -1), bias, size, stride))
            channels = outputs
        self._dense = Network(dense, channels * math.prod(CELLS), SIGHTING_SIZE) if dense else None

    def __call__(self, images: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Images outside the (N,) mask are skipped, and show no target."""
        sightings = np.zeros((len(images), SIGHTING_SIZE), np.float32)
        for i in np.flatnonzero(wanted):
            planes = _planes(images[i])
            for layer in self._layers:
                planes = convolve(planes, *layer)
            if self._dense:
                sightings[i] = _sighting(*self._dense(planes.reshape(1, -1))[0].tolist())
            else:
                sightings[i] = _spatial_softmax(planes)
        return sightings


@kernel
def _planes(image: np.ndarray) -> np.ndarray:
    """The rows that are read, as normalised (3, ROWS, PIXELS) colour planes."""
    planes = np.empty((3, ROWS, PIXELS), np.float32)
    for c in range(3):
        for row in range(ROWS):
            for column in range(PIXELS):
                value = np.float32(image[TOP + row, column, c])
                planes[c, row, column] = value * np.float32(GAIN / 255) - np.float32(GAIN * MID_GREY)
    return planes


@kernel
def _sighting(u: float, v: float, log_scale: float, logit: float) -> Sighting:
    return u, v, math.exp(min(LOG_SCALE_UNIT * log_scale, 2.0)), 1.0 / (1.0 + math.exp(-logit))


@kernel
def _spatial_softmax(maps: np.ndarray) -> Sighting:
    peak, total, u, v, log_scale = maps[LOGIT].max(), 0.0, 0.0, 0.0, 0.0
    for row, column in np.ndindex(CELLS):
        weight = math.exp(maps[LOGIT, row, column] - peak)
        total += weight
        u += weight * (CELL_U[column] + OFFSET_UNIT * maps[OFFSET_U, row, column])
        v += weight * (CELL_V[row] + OFFSET_UNIT * maps[OFFSET_V, row, column])
        log_scale += weight * maps[LOG_SCALE, row, column]
    return _sighting(u / total, v / total, log_scale / total, peak + math.log(total))
