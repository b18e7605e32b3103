"""A convolution layer for one small image, written so that the compiler vectorises it."""

import numpy as np

from drone_sim.support.jit import kernel

LANES = 16  # sums in one vector instruction, at the most
Four = tuple[float, float, float, float]


@kernel
def _phases(planes: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Pad the planes and split them by row and column modulo `stride`, which turns a strided read into a dense one.

    Returns (channels + 1, stride, stride, rows, columns).
    """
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
def convolve(planes: np.ndarray, weight: np.ndarray, bias: np.ndarray, size: int, stride: int) -> np.ndarray:
    """Convolve (channels, rows, columns) float32 `planes` with a kernel of `size` × `size` taps.

    `weight` is (outputs, channels * size²) and `bias` is (outputs,); both dimensions must be multiples of 4. Unless
    `size` is 1, the planes are padded by one pixel and a ReLU follows. Returns (outputs, rows, columns), with the
    last two divided by `stride`.
    """
    phases = _phases(planes, size, stride)
    rows, columns, (height, width) = planes.shape[1] // stride, planes.shape[2] // stride, phases.shape[3:]
    # A tap's inputs for all output pixels are one contiguous slice of `flat`, with a few unused values after each row.
    flat, starts = phases.reshape(-1), np.empty(weight.shape[1], np.uint64)
    for tap, (c, down, across) in enumerate(np.ndindex(len(planes), size, size)):
        part = (c * stride + down % stride) * stride + across % stride
        starts[tap] = (part * height + down // stride) * width + across // stride
    sums = np.empty((len(bias), -(-rows * width // LANES) * LANES), np.float32)
    for o in range(len(bias)):
        for p in range(sums.shape[1]):
            sums[o, p] = bias[o]
    # Four taps go into four outputs at a time, to save loads and stores.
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


@kernel
def _four(matrix: np.ndarray, row: int, first: int) -> Four:
    return matrix[row, first], matrix[row, first + 1], matrix[row, first + 2], matrix[row, first + 3]


@kernel
def _dot(a: Four, b: Four) -> float:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
