"""The two pictures of `docs/track.md`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from baselines import occlusions, scenario
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from drone_controllers.track.vision import Vision
from drone_sim.evaluation.run import Episodes
from drone_sim.policy_file import read_policy
from drone_sim.racers.runner import ControllerRunner
from drone_sim.tasks.track.camera import PERIOD, PIXELS, STANDARD_RANGE
from drone_sim.units import TICK
from drone_sim.view.plots import STYLE, png

STRIP_SEEDS, STRIP_ROWS, STRIP_FRAMES = range(10), 3, 8
STRIP_MARGIN = 120  # ticks shown on each side of an occlusion
CURVES = {
    "pretraining/loss": ("pretraining loss", "frames"),
    "eval/score": ("decisions held, of 1,000", "decisions trained on"),
    "eval/centring_error": ("centring error", "decisions trained on"),
}


@rc_context(STYLE)
def strip(policy: Path) -> bytes:
    """The first seeds' frames round a long occlusion, with a box where the network sees the target."""
    settings = scenario(str(policy), textures="test", look_alikes=2, bridges=2)
    vision, figure = Vision(read_policy(policy).tensors), Figure(figsize=(10, 1.48 * STRIP_ROWS))
    rows = figure.subplots(STRIP_ROWS, STRIP_FRAMES)
    cases = [(seed, spans[0]) for seed, spans in enumerate(occlusions(settings, STRIP_SEEDS)) if spans]
    for row, (seed, (first, last)) in zip(rows, cases, strict=False):
        shown = np.linspace(max(0, first - STRIP_MARGIN), last + STRIP_MARGIN, STRIP_FRAMES) // PERIOD * PERIOD
        episodes, runner = Episodes(settings, [seed]), ControllerRunner(settings.racers[0], settings, 1)
        for axes, tick in zip(row, shown, strict=True):
            while episodes.tick < tick:
                episodes.step(runner.command(episodes.observe()))
            seen = episodes.observe()
            u, v, scale, chance = vision(seen.image, seen.flying)[0]
            axes.imshow(seen.image[0], extent=(-1, 1, 1, -1), interpolation="nearest")
            if chance > 0.5:
                side = scale / STANDARD_RANGE + 8 / PIXELS
                axes.add_patch(Rectangle((u - side / 2, v - side / 2), side, side, fill=False, color="yellow"))
            axes.set_title(f"{tick * TICK:.1f} s", fontsize=9)
            axes.set_axis_off()
    return png(figure)


@rc_context(STYLE)
def learning_curves(runs: Mapping[str, Path]) -> bytes:
    figure = Figure(figsize=(10, 3.3))
    panels = figure.subplots(1, len(CURVES))
    for number, (name, folder) in enumerate(runs.items()):
        log = EventAccumulator(str(folder), {"tensors": 0}).Reload()
        for axes, (tag, (title, unit)) in zip(panels, CURVES.items(), strict=True):
            if tag in log.Tags()["tensors"]:
                points = [(event.step / 1e3, make_ndarray(event.tensor_proto)) for event in log.Tensors(tag)]
                axes.plot(*np.array(points).T, "--" if number else "-", color=f"C{number}", label=name)
            axes.set(title=title, xlabel=f"thousand {unit}")
    panels[0].set_ylim(0, 1)
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    return png(figure)
