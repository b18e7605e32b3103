"""Supervised training of the perception layers, on frames that the simulator draws and labels."""

from collections.abc import Callable

import numpy as np
import torch

from drone_controllers.track.vision import Vision
from drone_rl.envs.batch import draw_seeds
from drone_rl.tracker.perception import POSITION, Perception, supervised_loss
from drone_rl.tracker.settings import TrackerHyperparameters
from drone_sim.errors import DroneSimError
from drone_sim.settings.schema import Settings
from drone_sim.support.progress import progress_bar
from drone_sim.tasks.track.camera import PIXELS, PRESENCE, SCALE, STANDARD_RANGE
from drone_sim.tasks.track.road import LANE, MAX_BRIDGES, MAX_LOOK_ALIKES, TARGET
from drone_sim.tasks.track.rules import HIGHEST, LOWEST, Track

WARM_UP = 0.03  # share of the updates over which the learning rate rises
LOGS = 100  # points on the loss curve, at the most
TEST_FRAMES = 2000


class FrameSampler:
    """Poses the traffic and the camera at random, so that no two frames are related."""

    def __init__(self, settings: Settings, textures: str, count: int, seed: int) -> None:
        rules = settings.rules | {"textures": textures, "look_alikes": MAX_LOOK_ALIKES}
        self._task = Track(settings.model_copy(update={"rules": rules}), np.zeros(count, int), [])
        self._random, self._everyone = np.random.default_rng(seed), np.arange(count)

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """(N, PIXELS, PIXELS, 3) images, which the next call overwrites, and their (N, 4) `Track.labels`."""
        task, random, count = self._task, self._random, len(self._everyone)
        task.begin(self._everyone, draw_seeds(random, count))
        scenes, cars = task.standings, task.cars
        scenes["bridges"] = random.integers(0, MAX_BRIDGES + 1, count)
        cars["x"] = random.uniform(-6, 6, (count, 1)) + random.normal(0, 2.0, cars.shape)
        cars["y"] = random.uniform(-1.3 * LANE, 1.3 * LANE, cars.shape).clip(-LANE, LANE)
        target = cars[:, TARGET]
        scenes["z"] = (STANDARD_RANGE * target["length"] * random.lognormal(0, 0.17, count)).clip(LOWEST, HIGHEST)
        scenes["pitch"] = random.normal(0, 0.22, count)
        bearing = np.arctan(random.uniform(-1.15, 1.15, count)) - scenes["pitch"]
        scenes["x"] = target["x"] - scenes["z"] * np.tan(bearing.clip(-1.2, 1.2))
        task.render(self._everyone)
        return task.images, task.labels()


def pretrain(
    perception: Perception,
    settings: Settings,
    hparams: TrackerHyperparameters,
    seed: int,
    log: Callable[[str, float, int], None],
) -> None:
    """Fit `perception` to `hparams.frames` labelled frames. `log` takes a tag, a value and the frames so far."""
    sampler = FrameSampler(settings, "train", hparams.frame_batch, seed)
    updates, losses = -(-hparams.frames // hparams.frame_batch), []
    with progress_bar("pretraining", updates) as show:
        for done in range(updates):
            images, labels = map(torch.from_numpy, sampler.sample())
            loss = supervised_loss(perception(images / 255), labels.to(perception.device))
            if not loss.isfinite():
                raise DroneSimError("pretraining has diverged; try a lower --pretraining-rate")
            share = min((done + 1) / (WARM_UP * updates), 1.0, 2.0 * (1 - done / updates))
            perception.descend(loss, hparams.pretraining_rate * share)
            losses.append(loss.item())
            if len(losses) * LOGS >= updates:
                log("pretraining/loss", float(np.mean(losses)), (done + 1) * hparams.frame_batch)
                show(completed=done)
                losses.clear()
    perception.restart_optimiser()


def perception_errors(vision: Vision, settings: Settings, textures: str, seed: int) -> dict[str, float]:
    """On frames with two look-alikes: mean errors where the target is in full view, and the share judged wrongly."""
    images, labels = FrameSampler(settings, textures, TEST_FRAMES, seed).sample()
    seen = vision(images, np.ones(TEST_FRAMES, bool))
    clear, absent = labels[:, PRESENCE] == 1, labels[:, PRESENCE] == 0
    return {
        "position_px": float(np.hypot(*(seen - labels)[clear, POSITION].T).mean() * PIXELS / 2),
        "scale": float(np.abs(seen[clear, SCALE] / labels[clear, SCALE] - 1).mean()),
        "presence": float(((seen[:, PRESENCE] > 0.5) != clear)[clear | absent].mean()),
    }
