"""The perception layers in torch, for training. `drone_controllers.track.vision` explains and flies them."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d

from drone_controllers.track.vision import (
    CELL_U,
    CELL_V,
    CELLS,
    GAIN,
    LAYERS,
    LOG_SCALE_UNIT,
    LOGIT,
    MID_GREY,
    OFFSET_U,
    OFFSET_UNIT,
    ROWS,
    TOP,
)
from drone_rl.tracker.settings import TrackerHyperparameters
from drone_sim.errors import InputError
from drone_sim.policy_file import read_policy
from drone_sim.tasks.track.camera import PRESENCE, SCALE, U, V

DENSE_WIDTH = 64
POSITION = slice(U, V + 1)  # columns of a sighting
POSITION_WEIGHT, SCALE_WEIGHT = 5.0, 2.0  # in the loss, where the cross-entropy of the target's presence has 1


class Perception:
    """All weights lie in one vector. The convolutions compute in `dtype`, and the head in float32."""

    def __init__(self, hparams: TrackerHyperparameters, generator: torch.Generator, dtype: torch.dtype) -> None:
        self.dtype, self.device, self.dense = dtype, generator.device, hparams.head == "dense"
        self._shapes: dict[str, tuple[int, ...]] = {}
        width = 3
        for depth, ((size, _), outputs) in enumerate(zip(LAYERS, hparams.channels, strict=True)):
            self._shapes |= {f"conv{depth}": (outputs, width, size, size), f"conv{depth}_bias": (outputs,)}
            width = outputs
        if self.dense:
            self._shapes |= {"dense_weight0": (width * math.prod(CELLS), DENSE_WIDTH)}
            self._shapes |= {"dense_bias0": (DENSE_WIDTH,), "dense_weight1": (DENSE_WIDTH, 4), "dense_bias1": (4,)}
        else:
            self._shapes |= {"maps": (4, width, 1, 1), "maps_bias": (4,)}
        self.weights = torch.zeros(sum(map(math.prod, self._shapes.values())), device=self.device)
        for tensor in self.tensors().values():
            if tensor.ndim > 1:
                fan_in = tensor[0].numel() if tensor.ndim == 4 else len(tensor)
                tensor.normal_(0, fan_in**-0.5, generator=generator)
        self.weights.requires_grad_()
        cells = np.stack(np.broadcast_arrays(CELL_U, CELL_V[:, None], 0.0), -1).reshape(-1, 3)
        self._cells = torch.tensor(cells, dtype=torch.float32, device=self.device)
        self._units = torch.tensor([OFFSET_UNIT, OFFSET_UNIT, 1.0], device=self.device)
        self.restart_optimiser()

    def restart_optimiser(self) -> None:
        self._adam = torch.optim.Adam([self.weights], 0.0, betas=(0.9, 0.99))
        self.descend(0 * self.weights.sum(), 0.0)  # makes Adam's state, for a checkpoint to fill

    def tensors(self) -> dict[str, Tensor]:
        """Views into `weights`, by their names in a policy file."""
        parts = self.weights.split([math.prod(shape) for shape in self._shapes.values()])
        return {name: part.view(shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)}

    def __call__(self, images: Tensor) -> Tensor:
        """From (N, 64, 64, 3) values in [0, 1] to (N, 4): u, v, log scale and the logit of the chance."""
        tensors, dtype = self.tensors(), self.dtype
        planes = ((images[:, TOP : TOP + ROWS].to(self.device) - MID_GREY) * GAIN).to(dtype).permute(0, 3, 1, 2)
        for depth, (_, stride) in enumerate(LAYERS):
            weight, bias = tensors[f"conv{depth}"].to(dtype), tensors[f"conv{depth}_bias"].to(dtype)
            planes = conv2d(planes, weight, bias, stride, 1).relu_()
        if self.dense:
            hidden = (planes.float().flatten(1) @ tensors["dense_weight0"] + tensors["dense_bias0"]).relu()
            u, v, log_scale, logit = (hidden @ tensors["dense_weight1"] + tensors["dense_bias1"]).T
        else:
            cells = planes.permute(0, 2, 3, 1).flatten(1, 2).float()
            maps = cells @ tensors["maps"].flatten(1).T + tensors["maps_bias"]
            guesses = self._cells + self._units * maps[..., OFFSET_U:]
            u, v, log_scale = (maps[..., LOGIT:OFFSET_U].softmax(1) * guesses).sum(1).T
            logit = maps[..., LOGIT].logsumexp(1)
        return torch.stack([u, v, LOG_SCALE_UNIT * log_scale, logit], 1)

    def descend(self, loss: Tensor, rate: float) -> None:
        """One step of Adam on `loss`, at the learning rate `rate`."""
        self._adam.param_groups[0]["lr"] = rate
        self._adam.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights, 5.0)
        self._adam.step()

    def export(self) -> dict[str, np.ndarray]:
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in self.tensors().items()}

    @torch.no_grad()
    def load(self, path: Path) -> None:
        """Take the weights from another run's perception or policy file."""
        stored = read_policy(path, "track").tensors
        for name, tensor in self.tensors().items():
            if name not in stored or stored[name].shape != tensor.shape:
                raise InputError(f"{path}: its {name} does not fit this run's --channels and --head")
            tensor.copy_(torch.from_numpy(stored[name]))

    def memory(self) -> dict[str, Tensor]:
        """What a checkpoint stores."""
        moments = {f"perception_adam/{name}": value for name, value in self._adam.state[self.weights].items()}
        return {"perception": self.weights.detach()} | moments


def sightings(outputs: Tensor) -> Tensor:
    """The perception's (N, 4) outputs as the target filter takes them: u, v, scale and the chance."""
    position, log_scale, logit = outputs[:, POSITION], outputs[:, SCALE:PRESENCE], outputs[:, PRESENCE:]
    return torch.cat([position, log_scale.clamp(max=2.0).exp(), logit.sigmoid()], 1)


def supervised_loss(outputs: Tensor, labels: Tensor) -> Tensor:
    """Against `Track.labels`. Position and scale count as far as the target can be seen."""
    visibility = labels[:, PRESENCE]
    position = (outputs[:, POSITION] - labels[:, POSITION]).abs().sum(1)
    scale = (outputs[:, SCALE] - labels[:, SCALE].clamp(min=0.1).log()).abs()
    placing = (visibility * (POSITION_WEIGHT * position + SCALE_WEIGHT * scale)).mean()
    return placing + binary_cross_entropy_with_logits(outputs[:, PRESENCE], visibility)
