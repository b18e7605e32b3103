"""How fast the window draws: python benchmarks/window.py [paint] [live]

`paint` needs no display. Run `live` where a window can open, such as under `xvfb-run -s "-screen 0 1280x1024x24"`.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from common import CLI, measure

from drone_sim.bags.recording import Recording
from drone_sim.cli.main import main
from drone_sim.scene import Frame
from drone_sim.units import TICK, ticks
from drone_sim.view.art import pygame
from drone_sim.view.cameras import CAMERAS
from drone_sim.view.painter import SIZE, Painter
from drone_sim.view.table import print_table
from drone_sim.view.window import Window

SECONDS = 6


def race(vehicle: str, racers: int) -> list[str]:
    """The racers fly alike, so all are close to the chase camera, which is the most work for it."""
    options = {"vehicle": vehicle, "controller": ",".join(["pid"] * racers), "conditions": "rough", "duration": SECONDS}
    return ["race", *(f"--{name}={value}" for name, value in options.items())]


def paint() -> None:
    """Processor time for each frame of a recorded race, at the window's usual size."""
    rows = []
    for vehicle, racers, cameras in (("planar", 4, [None]), ("quadrotor", 4, CAMERAS), ("quadrotor", 16, CAMERAS)):
        with tempfile.TemporaryDirectory() as folder:
            measure([*CLI, *race(vehicle, racers), "--speed=0", "--view=false", f"--record={folder}"])
            recording = Recording(Path(folder))
            frames = [recording.frame(tick * TICK) for tick in range(ticks(SECONDS))]
        for camera in cameras:
            painter, surface, stamps = Painter(recording.settings, camera=camera), pygame.Surface(SIZE, 0, 32), []
            for frame in frames:
                painter.paint(surface, frame)
                stamps.append(time.thread_time())
            spent = 1000 * np.diff(stamps)
            figures = {"mean ms": f"{spent.mean():.1f}", "99th percentile ms": f"{np.percentile(spent, 99):.1f}"}
            rows.append({"vehicle": vehicle, "racers": str(racers), "camera": camera or "side"} | figures)
    print_table("Painting a frame", rows)


def live() -> None:
    """Frames a second of a real-time race with four racers. Each race has a process of its own."""
    rows = []
    for camera in CAMERAS:
        said = subprocess.run([sys.executable, __file__, "_watch", camera], check=True, stdout=subprocess.PIPE)
        frames, pace = said.stdout.decode().split()[-2:]
        rows.append({"camera": camera, "frames/s": frames, "simulated s/s": pace})
    print_table("The live window", rows)


def _watch(camera: str) -> None:
    """Run `drone-sim race` here, and note each frame that shows a new tick."""
    shown: dict[float, float] = {}  # wall time, by simulated time
    show = Window.show

    def noting(window: Window, frame: Frame) -> None:
        window._painter.view.choose(camera, None)
        show(window, frame)
        if 1 < frame.time < SECONDS:
            shown.setdefault(frame.time, time.perf_counter())

    Window.show = noting  # type: ignore[method-assign,assignment]
    try:
        with redirect_stdout(sys.stderr):
            main(race("quadrotor", 4))
    finally:
        wall = max(shown.values()) - min(shown.values())
        print(f"{(len(shown) - 1) / wall:.1f} {(max(shown) - min(shown)) / wall:.2f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["_watch"]:
        _watch(sys.argv[2])
    else:
        for part in sys.argv[1:] or ["paint", "live"]:
            {"paint": paint, "live": live}[part]()
