"""The perception layers without torch, one image at a time, so that their bits never depend on the batch.

Convolutions end in four maps. A spatial softmax over the first weighs the cells; the others hold each
cell's own guess at the target's offset from it and at its scale. The softmax's normaliser says whether
the target is there at all.
"""

import math

import numpy as np

from drone_controllers.learned.network import Network
from drone_sim.support.jit import kernel
from drone_sim.tasks.track.camera import PIXELS

TOP, ROWS = PIXELS // 4, PIXELS // 2  # the rows that are read; from within the band, the lanes lie in them
LAYERS = ((4, 2), (4, 2), (3, 1))  # each convolution's kernel and stride; all pad by one pixel
CELL = 4  # pixels
CELLS = (ROWS // CELL, PIXELS // CELL)
CELL_U = (2 * np.arange(CELLS[1]) + 1) * CELL / PIXELS - 1
CELL_V = (2 * np.arange(CELLS[0]) + 1) * CELL / PIXELS - ROWS / PIXELS
GAIN, MID_GREY = 4.0, 0.4  # of pixel values from 0 to 1
NUDGE, STRETCH = 0.1, 0.25  # u or v, and log scale, for each unit of an output
LANES = 16  # sums in one vector instruction, at the most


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
        self._dense = Network(dense, channels * math.prod(CELLS), 4) if dense else None

    def __call__(self, images: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Images outside the (N,) mask are skipped, and show no target."""
        sightings = np.zeros((len(images), 4), np.float32)
        for i in np.flatnonzero(wanted):
            planes = _planes(images[i])
            for layer in self._layers:
                planes = _convolve(planes, *layer)
            if self._dense:
                sightings[i] = _sighting(*self._dense(planes.reshape(1, -1))[0].tolist())
            else:
                sightings[i] = _spatial_softmax(planes)
        return sightings


@kernel
def _planes(image: np.ndarray) -> np.ndarray:
    planes = np.empty((3, ROWS, PIXELS), np.float32)
    for c in range(3):
        for row in range(ROWS):
            for column in range(PIXELS):
                value = np.float32(image[TOP + row, column, c])
                planes[c, row, column] = value * np.float32(GAIN / 255) - np.float32(GAIN * MID_GREY)
    return planes


@kernel
def _phases(planes: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Padded planes, (channels, stride, stride, rows, columns), split so that a stride moves by one in each part."""
    channels, height, width = planes.shape
    pad, extra = min(1, size - 1), (size - 1) // stride
    # One spare channel, since the sums run a little past the end.
    phases = np.zeros((channels + 1, stride, stride, height // stride + extra, width // stride + extra), np.float32)
    for c in range(channels):
        for row in range(height):
            down, below = (row + pad) % stride, (row + pad) // stride
            for first in range(stride):
                across, beside = (first + pad) % stride, np.uint64((first + pad) // stride)
                # Unsigned indices spare each access the test for a negative one.
                for k in range(np.uint64(width // stride)):
                    value = planes[c, row, np.uint64(first + k * stride)]
                    phases[c, down, across, below, beside + np.uint64(k)] = value
    return phases


@kernel
def _convolve(planes: np.ndarray, weight: np.ndarray, bias: np.ndarray, size: int, stride: int) -> np.ndarray:
    """With a ReLU, unless `size` is 1. Four taps go into four outputs at a time, to save loads and stores."""
    phases = _phases(planes, size, stride)
    rows, columns, (height, width) = planes.shape[1] // stride, planes.shape[2] // stride, phases.shape[3:]
    # What one tap sees from every output pixel is one unbroken run of `flat`, with some waste after each row.
    flat, starts = phases.reshape(-1), np.empty(weight.shape[1], np.uint64)
    for tap, (c, down, across) in enumerate(np.ndindex(len(planes), size, size)):
        part = (c * stride + down % stride) * stride + across % stride
        starts[tap] = (part * height + down // stride) * width + across // stride
    sums = np.empty((len(bias), -(-rows * width // LANES) * LANES), np.float32)
    for o in range(len(bias)):
        for p in range(sums.shape[1]):
            sums[o, p] = bias[o]
    for o in range(0, len(bias), 4):
        for k in range(0, len(starts), 4):
            a, b = _four(weight, o, k), _four(weight, o + 1, k)
            c, d = _four(weight, o + 2, k), _four(weight, o + 3, k)
            first, second, third, fourth = starts[k], starts[k + 1], starts[k + 2], starts[k + 3]
            for p in range(sums.shape[1]):
                at = np.uint64(p)
                seen = flat[first + at], flat[second + at], flat[third + at], flat[fourth + at]
                sums[o, p] += _dot(a, seen)
                sums[o + 1, p] += _dot(b, seen)
                sums[o + 2, p] += _dot(c, seen)
                sums[o + 3, p] += _dot(d, seen)
    out, floor = np.empty((len(bias), rows, columns), np.float32), np.float32(0.0 if size > 1 else -np.inf)
    for o in range(len(bias)):
        for row in range(rows):
            for column in range(columns):
                out[o, row, column] = max(sums[o, np.uint64(row * width + column)], floor)
    return out


Four = tuple[float, float, float, float]


@kernel
def _four(matrix: np.ndarray, row: int, first: int) -> Four:
    return matrix[row, first], matrix[row, first + 1], matrix[row, first + 2], matrix[row, first + 3]


@kernel
def _dot(a: Four, b: Four) -> float:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@kernel
def _sighting(u: float, v: float, stretch: float, evidence: float) -> Four:
    return u, v, math.exp(min(STRETCH * stretch, 2.0)), 1.0 / (1.0 + math.exp(-evidence))


@kernel
def _spatial_softmax(maps: np.ndarray) -> Four:
    peak, total, u, v, stretch = maps[0].max(), 0.0, 0.0, 0.0, 0.0
    for row, column in np.ndindex(CELLS):
        weight = math.exp(maps[0, row, column] - peak)
        total += weight
        u += weight * (CELL_U[column] + NUDGE * maps[1, row, column])
        v += weight * (CELL_V[row] + NUDGE * maps[2, row, column])
        stretch += weight * maps[3, row, column]
    return _sighting(u / total, v / total, stretch / total, peak + math.log(total))
