"""ReLU networks with their backward pass written out, and Adam.

At these sizes autograd and `torch.optim` spend longer on bookkeeping than on arithmetic. Here all
weights lie in one vector, so an optimiser step or a target update is one operation. The tests hold
both against PyTorch's own.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Mlp:
    """`copies` independent networks that run as one batched product: (B, in) to (copies, B, out).

    Hidden layers compute in `dtype`. The weights and the last layer stay in float32.
    """

    def __init__(
        self, sizes: Sequence[int], copies: int, device: torch.device, dtype: torch.dtype, leak: float = 0.0
    ) -> None:
        """`leak` is the slope below zero. With one, no unit can die, but the network cannot be exported."""
        self.copies, self.dtype, self.leak = copies, dtype, leak
        self._shapes = [(copies, rows, out) for inp, out in itertools.pairwise(sizes) for rows in (inp, 1)]
        self.weights = torch.zeros(sum(map(math.prod, self._shapes)), device=device)
        self.gradient = torch.zeros_like(self.weights)
        self._working = self.weights.to(dtype)  # the same tensor, in float32
        self._working_gradient = self.gradient.to(dtype)
        self.layers = self._split(self.weights)
        self._layers = [*self._split(self._working)[:-1], self.layers[-1]]
        self._gradients = [*self._split(self._working_gradient)[:-1], self._split(self.gradient)[-1]]
        self._hidden_count = sum(map(math.prod, self._shapes[:-2]))
        self._inputs: list[Tensor] = []
        self._kept = 1.0

    def _split(self, vector: Tensor) -> list[tuple[Tensor, Tensor]]:
        parts = vector.split([math.prod(shape) for shape in self._shapes])
        views = [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]
        return list(zip(views[::2], views[1::2], strict=True))

    def initialise(self, generator: torch.Generator) -> None:
        for weight, bias in self.layers:
            bound = weight.shape[1] ** -0.5
            weight.uniform_(-bound, bound, generator=generator)
            bias.uniform_(-bound, bound, generator=generator)
        self.refresh()

    def refresh(self) -> None:
        """Call after `weights` has changed."""
        self._working.copy_(self.weights)

    def follow(self, leader: "Mlp", rate: float) -> None:
        """Move this target network a share of the way to `leader`."""
        self.weights.lerp_(leader.weights, rate)
        self.refresh()

    def forward(self, inputs: Tensor, dropout: float = 0.0, generator: torch.Generator | None = None) -> Tensor:
        values = inputs.to(self.dtype).expand(self.copies, -1, -1)
        self._inputs, self._kept = [values], 1.0 - dropout
        for weight, bias in self._layers[:-1]:
            values = torch.baddbmm(bias, values, weight)
            values = torch.nn.functional.leaky_relu_(values, self.leak) if self.leak else values.relu_()
            if dropout:
                values *= torch.empty_like(values).bernoulli_(self._kept, generator=generator) / self._kept
            self._inputs.append(values)
        weight, bias = self._layers[-1]
        self._last = values.float()
        # The last layer is narrow, and BLAS is several times as quick with such a product transposed.
        return torch.baddbmm(bias.mT, weight.mT.contiguous(), self._last.mT).mT

    def backward(self, slope: Tensor, *, weights: bool = True, inputs: slice | None = None) -> Tensor:
        """Take d loss / d outputs of the latest `forward` back through the layers.

        Fills `gradient` if `weights`. Returns d loss / d inputs for the columns `inputs`, if given.
        """
        if weights:
            self._gradients[-1][0].copy_(torch.bmm(slope.mT, self._last).mT)
            torch.sum(slope, 1, keepdim=True, out=self._gradients[-1][1])
        last = self._layers[-1][0].mT.to(self.dtype)
        slope = slope.to(self.dtype)
        slope = slope * last if last.shape[1] == 1 else torch.bmm(slope, last)
        for depth in reversed(range(len(self._layers) - 1)):
            if self.leak:
                slope = torch.ops.aten.leaky_relu_backward.default(slope, self._inputs[depth + 1], self.leak, True)
            else:
                slope = torch.ops.aten.threshold_backward.default(slope, self._inputs[depth + 1], 0)
            if self._kept < 1.0:
                slope /= self._kept
            if weights:
                torch.bmm(self._inputs[depth].mT, slope, out=self._gradients[depth][0])
                torch.sum(slope, 1, keepdim=True, out=self._gradients[depth][1])
            if depth > 0:
                slope = torch.bmm(slope, self._layers[depth][0].mT)
        if weights:
            self.gradient[: self._hidden_count] = self._working_gradient[: self._hidden_count]
        if inputs is None:
            return slope
        return torch.bmm(slope, self._layers[0][0][:, inputs].mT).sum(0, dtype=torch.float32)

    def export(self, head: Tensor) -> dict[str, np.ndarray]:
        """The first copy for `drone_controllers.learned.network`, with its outputs multiplied by the matrix `head`."""
        tensors = {}
        for depth, (weight, bias) in enumerate(self.layers):
            if depth == len(self.layers) - 1:
                weight, bias = weight @ head, bias @ head
            tensors[f"weight{depth}"] = weight[0].cpu().numpy().copy()
            tensors[f"bias{depth}"] = bias[0, 0].cpu().numpy().copy()
        return tensors


class Adam:
    """Adam with decoupled weight decay, on one `Mlp`."""

    def __init__(self, network: Mlp, weight_decay: float, momentum: float) -> None:
        self.network, self.weight_decay, self.momentum = network, weight_decay, momentum
        self.moments = torch.zeros(2, len(network.weights), device=network.weights.device)
        self._mean, self._square = self.moments

    def step(self, rate: float, number: int) -> None:
        """Take step `number`, counted from 1."""
        weights, gradient = self.network.weights, self.network.gradient
        self._mean.lerp_(gradient, 1 - self.momentum)
        self._square.lerp_(gradient * gradient, 0.001)
        correction = math.sqrt(1 - 0.999**number)
        if self.weight_decay:
            weights.mul_(1 - rate * self.weight_decay)
        spread = self._square.sqrt().add_(1e-8 * correction)
        weights.addcdiv_(self._mean, spread, value=-rate * correction / (1 - self.momentum**number))
        self.network.refresh()
