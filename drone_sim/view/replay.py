"""Shows a recording: in a window, in the terminal, or as a GIF."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from drone_sim.bags.recording import Recording
from drone_sim.scene import Frame
from drone_sim.support.files import replacing
from drone_sim.support.progress import progress_bar
from drone_sim.units import TICK
from drone_sim.view.display import has_display, has_terminal

HELP = "Space pause    Left, Right seek 5 s\nUp, Down speed    N, B step    Esc quit"
SEEK = 5.0  # s
GIF_SIZE, GIF_RATE = (636, 468), 20  # pixels, and frames a second


@dataclass
class Playhead:
    """Where a replay has got to, and how the keys move it."""

    end: float  # s into the recording
    speed: float  # recorded seconds for each real one
    time: float = 0.0  # s into the recording
    paused: bool = False
    touched: bool = False  # someone is at the keys, so the end is a place to pause, not to leave
    quit: bool = False

    def press(self, key: str) -> None:
        self.touched = True
        self.quit = self.quit or key == "quit"
        if key in ("space", "p"):
            self.time, self.paused = self.time if self.time < self.end else 0.0, not self.paused
        self.paused = self.paused or key in ("n", "b")
        self.speed = min(max(self.speed * {"up": 2, "down": 0.5}.get(key, 1), 1 / 16), 64)
        jump = {"left": -SEEK, "right": SEEK, "b": -TICK, "n": TICK, "home": -self.end, "end": self.end}
        self.time = min(max(self.time + jump.get(key, 0.0), 0.0), self.end)

    def run(self, seconds: float) -> None:
        """Move on by this much wall time."""
        if not self.paused:
            self.time = min(self.time + seconds * self.speed, self.end)
        if self.time >= self.end and not self.paused:
            self.paused, self.quit = True, self.quit or not self.touched

    @property
    def banner(self) -> str:
        return "paused" if self.paused else f"speed {self.speed:g}" if self.speed != 1 else ""


def play(recording: Recording, playhead: Playhead, camera: str | None = None, follow: str | None = None) -> None:
    """Show it in a window, or else in the terminal, until the playhead quits."""
    with ExitStack() as stack:
        show, keys, period = _open(stack, recording, camera, follow)
        last = time.monotonic()
        while not playhead.quit:
            for key, down in keys():
                if down:
                    playhead.press(key)
            now = time.monotonic()
            playhead.run(now - last)
            last = now
            frame = recording.frame(playhead.time)
            show(replace(frame, banner=frame.banner or playhead.banner))
            time.sleep(max(0.0, now + period - time.monotonic()))


def _open(
    stack: ExitStack, recording: Recording, camera: str | None, follow: str | None
) -> tuple[Callable[[Frame], None], Callable[[], Iterable[tuple[str, bool]]], float]:
    if has_display():
        from drone_sim.view.window import Window

        window = Window(recording.settings, f"{HELP}\nF follow one racer", camera, follow)
        stack.callback(window.close)
        return window.show, window.key_events, TICK
    from drone_sim.view.keyboard import Keyboard
    from drone_sim.view.terminal import Scoreboard

    keys = stack.enter_context(Keyboard()).key_events if has_terminal() else tuple
    board = Scoreboard(recording.settings, follow or "")
    stack.callback(board.close)
    return lambda frame: board.show(frame, HELP.splitlines()), keys, 0.05


def export_gif(
    recording: Recording,
    path: Path,
    start: float,
    end: float,
    speed: float,
    camera: str | None = None,
    follow: str | None = None,
) -> None:
    """`start` and `end` are seconds into the recording, and `speed` is recorded seconds for each one of the GIF."""
    from PIL import Image

    from drone_sim.view.gif import write_gif
    from drone_sim.view.painter import Painter, picture

    new_painter = partial(Painter, recording.settings, camera=camera, follow=follow)
    painter, count = new_painter(), int((end - start) / speed * GIF_RATE) + 1

    def draw(painter: Painter, number: int) -> Image.Image:
        return Image.fromarray(picture(painter, recording.frame(start + number * speed / GIF_RATE), GIF_SIZE))

    # One palette for all frames keeps still pixels still, so only what moves is stored.
    samples = Image.new("RGB", (GIF_SIZE[0], 4 * GIF_SIZE[1]))
    for k in range(4):
        samples.paste(draw(new_painter(), k * (count - 1) // 3), (0, k * GIF_SIZE[1]))
    # Median cut serves the wide sky, and maximum coverage the small bright things.
    palette, methods = Image.new("P", (1, 1)), (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE)
    palette.putpalette([value for method in methods for value in samples.quantize(127, method).getpalette() or []])
    with progress_bar("drawing", count) as update:

        def frame(number: int) -> Image.Image:
            update(1)
            return draw(painter, number).quantize(palette=palette, dither=Image.Dither.NONE)

        with replacing(path) as unfinished, unfinished.open("wb") as file:
            write_gif(file, map(frame, range(count)), 1000 // GIF_RATE)
