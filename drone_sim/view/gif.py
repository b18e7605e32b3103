"""Writes a GIF a frame at a time. Pillow's own `save` holds every frame in memory until the last."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

TRANSPARENT = 255  # the index of the colour that lets the frame before show through
KEEP = 1  # the disposal method that leaves a frame in place under the next
TRAILER = b";"


def write_gif(file: BinaryIO, frames: Iterator[Image.Image], milliseconds: int) -> None:
    """The frames share one palette of at most 255 colours, and each shows for `milliseconds`. The GIF loops."""
    first = next(frames)
    shown, colours = np.array(first), first.getpalette() or []
    first.putpalette(colours + [0] * (3 * 256 - len(colours)))
    header, _ = GifImagePlugin.getheader(first, info={"loop": 0, "optimize": False})
    file.writelines(header)
    file.writelines(GifImagePlugin.getdata(first, duration=milliseconds, disposal=KEEP))
    for frame in frames:
        pixels = np.array(frame)
        changed, shown = pixels != shown, pixels
        left, top, right, bottom = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        patch = Image.fromarray(np.where(changed, pixels, np.uint8(TRANSPARENT))[top:bottom, left:right])
        file.writelines(
            GifImagePlugin.getdata(patch, (left, top), duration=milliseconds, disposal=KEEP, transparency=TRANSPARENT)
        )
    file.write(TRAILER)
