"""A pinhole camera fixed under the drone, with a 90° view of the ground.

Image coordinates (u, v) run from -1 to 1: u to the right, along +x when level, and v down, along -y.
The drone only pitches, so a column of pixels sees one x at one depth, which is what makes drawing cheap.
"""

import math

import numpy as np

from drone_sim.support import streams
from drone_sim.support.jit import Record, kernel
from drone_sim.support.rng import signed, uniform
from drone_sim.tasks.track.road import LANE, overlap
from drone_sim.tasks.track.textures import SIDE

PIXELS = 64
PERIOD = 3  # ticks from one frame to the next
STANDARD_RANGE = 5.0  # m; a car of 1 m has scale 1 from here
FARTHEST = 2.0  # the most that u, v or an error of scale counts as
HORIZON = 0.02  # a ray that drops less than this for each metre of depth sees the sky
WIDTH = 0.6  # of a car, for each metre of length
RED, WHITE, SKY = (0.8, 0.1, 0.08), (0.95, 0.95, 0.9), (0.55, 0.7, 0.9)
KERB, DECK, PARAPET = (0.75, 0.75, 0.7), (0.4, 0.42, 0.46), (0.2, 0.2, 0.24)
# Each car's white mark: its offset, length and width, as shares of the body. A mark with an offset is drawn twice,
# once toward each end.
# A third of every roof is white: a band across the target, a stripe along one look-alike, the other's ends.
MARKS = ((0.0, 1 / 3, 1.0), (0.0, 1.0, 1 / 3), (5 / 12, 1 / 6, 1.0))

# Columns of a sighting of the target, whether a label or a controller's estimate. PRESENCE, from 0 to 1, is how
# clearly the target shows in a label, and the chance that it is there in an estimate.
SIGHTING_SIZE = 4
U, V, SCALE, PRESENCE = range(SIGHTING_SIZE)

LOOK_FIELDS = [
    ("tile", int),  # the ground's pattern, as an index into `textures.tiles`
    ("texel", float),  # m; the side of one texel on the ground
    ("dark", float, 3),  # RGB from 0 to 1; the ground where the pattern is 0
    ("pale", float, 3),  # RGB from 0 to 1; the ground where the pattern is 1
    ("light", float, 3),  # RGB; the factor on every colour in the image
]


@kernel
def choose_look(look: Record, tile_count: int) -> None:
    """The ground's pattern, its grain and its two colours, and the light, from the seed."""
    seed = look.seed
    look.tile = int(tile_count * uniform(seed, streams.LOOK, 0))
    look.texel = 0.16 + 0.06 * signed(seed, streams.LOOK, 1)
    grey, contrast = 0.42 + 0.15 * signed(seed, streams.LOOK, 2), 0.06 + 0.16 * uniform(seed, streams.LOOK, 3)
    brightness = 0.9 + 0.3 * signed(seed, streams.LOOK, 4)
    for c in range(3):
        hue = grey + 0.12 * signed(seed, streams.LOOK, 5 + c)
        look.dark[c] = max(0.0, hue - contrast + 0.06 * signed(seed, streams.LOOK, 8 + c))
        look.pale[c] = hue + contrast + 0.06 * signed(seed, streams.LOOK, 11 + c)
        look.light[c] = brightness * (1.0 + 0.1 * signed(seed, streams.LOOK, 14 + c))


@kernel
def project(car: Record, x: float, z: float, pitch: float) -> tuple[float, float, float]:
    """A car's (u, v, scale) from a camera at (x, z), whether or not it is in view."""
    ahead, sin, cos = car.x - x, math.sin(pitch), math.cos(pitch)
    depth, right = z * cos - ahead * sin, ahead * cos + z * sin
    if depth < 1e-6:
        return math.copysign(FARTHEST, right), 0.0, 0.0
    u, v = min(max(right / depth, -FARTHEST), FARTHEST), min(max(-car.y / depth, -FARTHEST), FARTHEST)
    return u, v, min(STANDARD_RANGE * car.length / depth, 1.0 + FARTHEST)


@kernel
def _paint(
    canvas: np.ndarray,
    edges: np.ndarray,
    spacings: np.ndarray,
    x: float,
    y: float,
    length: float,
    width: float,
    colour: tuple[float, float, float],
) -> None:
    """Paint a rectangle on the ground, centred on (x, y), in metres. Each pixel takes the share that it covers."""
    for column in range(PIXELS):
        along = overlap(x, length, edges[column], edges[column + 1])
        if along > 0.0 and spacings[column] > 0.0:
            along /= edges[column + 1] - edges[column]
            middle, rows = PIXELS / 2 - y / spacings[column], width / spacings[column]
            for row in range(int(max(0.0, middle - rows / 2)), int(min(PIXELS, middle + rows / 2 + 1.0))):
                share = along * overlap(middle, rows, row, row + 1.0)
                for c in range(3):
                    canvas[c, row, column] += share * (colour[c] - canvas[c, row, column])


@kernel
def render(
    image: np.ndarray, scene: Record, cars: np.ndarray, tiles: np.ndarray, x: float, z: float, pitch: float
) -> None:
    """Fill the (PIXELS, PIXELS, 3) bytes of `image` with the view from (x, z) in metres, at `pitch` in radians.

    `scene` has `ROAD_FIELDS` and `LOOK_FIELDS`, and `tiles` is from `textures.tiles`.
    """
    sin, cos, z = math.sin(pitch), math.cos(pitch), max(z, 1e-3)
    # Where the columns' edges meet the ground, and the metres from row to row in each column; 0 is sky.
    edges, spacings = np.empty(PIXELS + 1), np.empty(PIXELS)
    for edge in range(PIXELS + 1):
        u = 2.0 * edge / PIXELS - 1.0
        edges[edge] = x + z * (u * cos - sin) / max(cos + u * sin, HORIZON)
    canvas, tile = np.empty((3, PIXELS, PIXELS), np.float32), tiles[scene.tile]
    shades = np.empty((PIXELS, PIXELS), np.float32)
    for column in range(PIXELS):
        dip = cos + ((2.0 * column + 1.0) / PIXELS - 1.0) * sin
        spacings[column] = 2.0 * z / (PIXELS * dip) if dip > HORIZON else 0.0
        line = tile[math.floor((edges[column] + edges[column + 1]) / (2.0 * scene.texel)) & (SIDE - 1)]
        stride = round(65536.0 * spacings[column] / scene.texel)  # texels from row to row, with 16 fractional bits
        for row in range(PIXELS):
            shades[row, column] = line[((2 * row + 1 - PIXELS) * stride >> 17) & (SIDE - 1)]
    for c in range(3):
        dark, span = np.float32(scene.dark[c]), np.float32(scene.pale[c] - scene.dark[c])
        for row in range(PIXELS):
            for column in range(PIXELS):
                canvas[c, row, column] = dark + span * shades[row, column]

    for side in (-1.0, 1.0):
        _paint(canvas, edges, spacings, 0.0, 1.7 * side * LANE, 2.0 * scene.half_width, 0.12, KERB)
    for k in range(scene.look_alikes, -1, -1):  # where cars overlap, the target is on top
        at, y, length = cars[k].x, cars[k].y, cars[k].length
        _paint(canvas, edges, spacings, at, y, length, WIDTH * length, RED)
        off, long, wide = MARKS[k]
        for side in range(2 if off else 1):
            mark_x = at + (-1) ** side * off * length
            _paint(canvas, edges, spacings, mark_x, y, long * length, wide * WIDTH * length, WHITE)
    for k in range(scene.bridges):
        _paint(canvas, edges, spacings, scene.bridge_x[k], 0.0, scene.bridge_width, 6.0 * LANE, PARAPET)
        _paint(canvas, edges, spacings, scene.bridge_x[k], 0.0, scene.bridge_width - 0.5, 6.0 * LANE, DECK)
    for column in range(PIXELS):
        if spacings[column] == 0.0:
            for c in range(3):
                for row in range(PIXELS):
                    canvas[c, row, column] = SKY[c]
    _expose(image.reshape(-1), canvas.reshape(3, -1), scene.light)


@kernel
def _expose(pixels: np.ndarray, planes: np.ndarray, light: np.ndarray) -> None:
    """Turn (3, P) colour planes from 0 to 1 into 3 P interleaved bytes, under the RGB factors of `light`."""
    full = np.float32(255.0)
    red, green, blue = full * np.float32(light[0]), full * np.float32(light[1]), full * np.float32(light[2])
    for k in range(planes.shape[1]):
        pixels[3 * k] = np.int32(min(red * planes[0, k], full))
        pixels[3 * k + 1] = np.int32(min(green * planes[1, k], full))
        pixels[3 * k + 2] = np.int32(min(blue * planes[2, k], full))
