"""ReLU networks with their backward pass written out, and Adam.

At these sizes the bookkeeping of autograd and `torch.optim` costs much of an update's time. Here all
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
        """`sizes` are the layers' widths, from the input to the output.

        `leak` is leaky ReLU's slope below zero. Above 0, no unit can die, but the network cannot be exported.
        """
        self.copies, self.dtype, self.leak = copies, dtype, leak
        self._shapes = [(copies, rows, out) for inp, out in itertools.pairwise(sizes) for rows in (inp, 1)]
        self.weights = torch.zeros(sum(map(math.prod, self._shapes)), device=device)
        self.gradient = torch.zeros_like(self.weights)
        self._working = self.weights.to(dtype)  # a copy in `dtype`; in float32, the very same tensor
        self._working_gradient = self.gradient.to(dtype)
        self.layers = self._split(self.weights)
        self._layers = [*self._split(self._working)[:-1], self.layers[-1]]
        self._gradients = [*self._split(self._working_gradient)[:-1], self._split(self.gradient)[-1]]
        self._hidden_count = sum(map(math.prod, self._shapes[:-2]))
        self._inputs: list[Tensor] = []  # of each layer, in the latest `forward`
        self._kept = 1.0  # the share of units that dropout kept in it

    def _split(self, vector: Tensor) -> list[tuple[Tensor, Tensor]]:
        parts = vector.split([math.prod(shape) for shape in self._shapes])
        views = [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]
        return list(zip(views[::2], views[1::2], strict=True))

    def initialise(self, generator: torch.Generator) -> None:
        """Draw weights and biases uniformly within ±1 / √(the layer's inputs), as `torch.nn.Linear` does."""
        for weight, bias in self.layers:
            bound = weight.shape[1] ** -0.5
            weight.uniform_(-bound, bound, generator=generator)
            bias.uniform_(-bound, bound, generator=generator)
        self.refresh()

    def refresh(self) -> None:
        """Update the copy of the weights that hidden layers compute with. Call it after changing `weights`."""
        self._working.copy_(self.weights)

    def follow(self, leader: "Mlp", rate: float) -> None:
        """Move this target network the share `rate` of the way to `leader`."""
        self.weights.lerp_(leader.weights, rate)
        self.refresh()

    def forward(self, inputs: Tensor, dropout: float = 0.0, generator: torch.Generator | None = None) -> Tensor:
        """(B, in) to (copies, B, out), kept for `backward`. `generator` drops the share `dropout` of hidden units."""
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

    def backward(self, gradient: Tensor, *, weights: bool = True, inputs: slice | None = None) -> Tensor:
        """Backpropagate `gradient`, which is d loss / d outputs of the latest `forward`, (copies, B, out).

        If `weights`, fills `self.gradient`. If `inputs` selects columns of the input, returns d loss / d those
        columns, (B, columns), summed over the copies.
        """
        if weights:
            self._gradients[-1][0].copy_(torch.bmm(gradient.mT, self._last).mT)
            torch.sum(gradient, 1, keepdim=True, out=self._gradients[-1][1])
        last = self._layers[-1][0].mT.to(self.dtype)
        gradient = gradient.to(self.dtype)
        gradient = gradient * last if last.shape[1] == 1 else torch.bmm(gradient, last)
        for depth in reversed(range(len(self._layers) - 1)):
            if self.leak:
                gradient = torch.ops.aten.leaky_relu_backward.default(
                    gradient, self._inputs[depth + 1], self.leak, True
                )
            else:
                gradient = torch.ops.aten.threshold_backward.default(gradient, self._inputs[depth + 1], 0)
            if self._kept < 1.0:
                gradient /= self._kept
            if weights:
                torch.bmm(self._inputs[depth].mT, gradient, out=self._gradients[depth][0])
                torch.sum(gradient, 1, keepdim=True, out=self._gradients[depth][1])
            if depth > 0:
                gradient = torch.bmm(gradient, self._layers[depth][0].mT)
        if weights:
            self.gradient[: self._hidden_count] = self._working_gradient[: self._hidden_count]
        if inputs is None:
            return gradient
        return torch.bmm(gradient, self._layers[0][0][:, inputs].mT).sum(0, dtype=torch.float32)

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
    """AdamW on one `Mlp`. `momentum` is β₁, and β₂ is 0.999."""

    def __init__(self, network: Mlp, weight_decay: float, momentum: float) -> None:
        self.network, self.weight_decay, self.momentum = network, weight_decay, momentum
        self.moments = torch.zeros(2, len(network.weights), device=network.weights.device)
        self._mean, self._square = self.moments

    def step(self, rate: float, number: int) -> None:
        """Descend along the network's `gradient` at the learning rate `rate`. `number` counts steps from 1."""
        weights, gradient = self.network.weights, self.network.gradient
        self._mean.lerp_(gradient, 1 - self.momentum)
        self._square.lerp_(gradient * gradient, 0.001)
        correction = math.sqrt(1 - 0.999**number)
        if self.weight_decay:
            weights.mul_(1 - rate * self.weight_decay)
        denominator = self._square.sqrt().add_(1e-8 * correction)
        weights.addcdiv_(self._mean, denominator, value=-rate * correction / (1 - self.momentum**number))
        self.network.refresh()
