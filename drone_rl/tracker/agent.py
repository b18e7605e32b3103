"""SAC behind the perception layers and the target filter.

The replay buffer holds the control layers' inputs, not images. The actor's loss needs states but no
transitions, so fine-tuning carries its gradient into the perception on the frames that the drones see now.
The critics also see the truth, which lets that gradient favour seeing rightly; they never fly.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor

from drone_controllers.track.adapter import OWN_SIZE
from drone_controllers.track.target_filter import FEATURES, PRIOR, initial_estimates, update
from drone_controllers.track.vision import Vision
from drone_rl.envs.track import BOUND, IMAGE_SIZE, TRUTH_SIZE
from drone_rl.sac import SacAgent
from drone_rl.seeds import VALIDATION_SEEDS
from drone_rl.tracker.perception import Perception, sightings, supervised_loss
from drone_rl.tracker.pretraining import perception_errors, pretrain
from drone_rl.tracker.settings import PERCEPTION, TrackerHyperparameters
from drone_rl.training.settings import RunOptions
from drone_sim.policy_file import Policy, write_policy
from drone_sim.settings.resolve import resolve_world
from drone_sim.tasks.track.camera import PIXELS, SIGHTING_SIZE


class TrackerAgent(SacAgent):
    controller = "tracker"
    privileged = TRUTH_SIZE
    hparams: TrackerHyperparameters

    def __init__(
        self, hparams: TrackerHyperparameters, spaces: tuple[Box, Box], seed: int, device: torch.device
    ) -> None:
        super().__init__(hparams, (Box(-BOUND, BOUND, (FEATURES + TRUTH_SIZE,)), spaces[1]), seed, device)
        self.perception = Perception(hparams, self.generator, self.dtype)
        self._estimates = initial_estimates(hparams.envs)

    def prepare(self, options: RunOptions, log: Callable[[str, float, int], None]) -> None:
        """Pretrain the perception layers or load them, and print their errors."""
        settings = resolve_world("track", **options.world())
        if self.hparams.perception:
            self.perception.load(self.hparams.perception)
        else:
            pretrain(self.perception, settings, self.hparams, options.seed, log)
            pretrained = Policy(self.controller, "track", "track-perception/1", self.perception.export())
            write_policy(options.out / PERCEPTION, pretrained)
        errors = perception_errors(Vision(self.perception.export()), settings, "train", VALIDATION_SEEDS[0])
        print("perception errors:", *(f"  {name} {value:.3f}" for name, value in errors.items()), flush=True)
        self._estimates[:] = PRIOR  # discard what the untrained layers saw in the first frame

    def perceive(self, observations: np.ndarray, fresh: np.ndarray, progress: float) -> np.ndarray:
        """The (N, FEATURES + TRUTH_SIZE) inputs of the actor and critics. Fine-tuning also trains the perception here.

        `fresh` masks the episodes that have just begun, and `progress` is the share of the run that is done.
        """
        hparams = self.hparams
        tuning = progress > 1 - hparams.fine_tune
        self._estimates[fresh] = PRIOR
        with torch.inference_mode(False), torch.set_grad_enabled(tuning):
            images, own, truth = torch.from_numpy(observations).split([IMAGE_SIZE, OWN_SIZE, TRUTH_SIZE], 1)
            outputs, truth = self.perception(images.view(-1, PIXELS, PIXELS, 3)), truth.to(self.device)
            before = torch.tensor(self._estimates, device=self.device)
            after, features = update(before, sightings(outputs), own.to(self.device), torch)
            seen = torch.cat([features.detach(), truth], 1)
            if tuning:
                supervised = supervised_loss(outputs, truth[:, :SIGHTING_SIZE])
                loss = (features * self.feature_slope(seen)).sum() + hparams.anchor * supervised
                left = (1 - progress) / hparams.fine_tune
                self.perception.descend(loss, hparams.fine_tuning_rate * min(1.0, 2 * left))
                self.metrics["perception_loss"] = supervised.detach()
        self._estimates[:] = after.detach().cpu().numpy()
        return seen.cpu().numpy()

    @torch.no_grad()
    def feature_slope(self, seen: Tensor) -> Tensor:
        """d the actor's loss / d the control layers' inputs, through the action alone."""
        slope = self.actor_output_gradient(seen, self.policy(seen), math.exp(self.log_temperature))
        return self.actor.backward(slope, weights=False, inputs=slice(None))

    def export(self) -> dict[str, np.ndarray]:
        return super().export() | self.perception.export()

    def memory(self) -> dict[str, Tensor]:
        return super().memory() | self.perception.memory() | {"recalled": torch.from_numpy(self._estimates)}
