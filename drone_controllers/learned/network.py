"""A ReLU network evaluated without torch, one drone at a time, so its bits never depend on the batch."""

import numpy as np

from drone_sim.support.jit import kernel


class Network:
    """Layers are the tensors `weight0` (inputs, outputs), `bias0`, `weight1` and so on."""

    def __init__(self, tensors: dict[str, np.ndarray], inputs: int, outputs: int) -> None:
        self.layers: list[tuple[np.ndarray, np.ndarray]] = []
        while (weight := tensors.get(f"weight{len(self.layers)}")) is not None:
            bias = tensors[f"bias{len(self.layers)}"]
            if bias.ndim != 1 or weight.shape != (inputs, len(bias)):
                raise ValueError(f"layer {len(self.layers)} has the shape {weight.shape}, for {inputs} inputs")
            self.layers.append((weight.astype(np.float32), bias.astype(np.float32)))
            inputs = len(bias)
        if not self.layers or inputs != outputs:
            raise ValueError(f"the network has {inputs} outputs, not {outputs}")

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if values.shape[1:] != self.layers[0][0].shape[:1]:
            raise ValueError(f"the network takes the shape (N, {len(self.layers[0][0])}), not {values.shape}")
        for depth, (weight, bias) in enumerate(self.layers):
            values = _layer(values, weight, bias, depth > 0)
        return values


@kernel
def _layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, rectify: bool) -> np.ndarray:
    """Sums run in a fixed order. Inputs that the ReLU zeroes, which are most, cost nothing."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    live = np.empty(len(weight) + 1, np.int64)
    for i in range(len(inputs)):
        row, out, count = inputs[i], outputs[i], 0
        for k in range(len(weight)):
            live[count] = k
            count += row[k] > 0 or not rectify
        for j in range(len(bias)):
            out[j] = bias[j]
        for k in range(0, count - 3, 4):
            a, b, c, d = live[k], live[k + 1], live[k + 2], live[k + 3]
            xa, xb, xc, xd = row[a], row[b], row[c], row[d]
            wa, wb, wc, wd = weight[a], weight[b], weight[c], weight[d]
            for j in range(len(bias)):
                out[j] += (xa * wa[j] + xb * wb[j]) + (xc * wc[j] + xd * wd[j])
        for k in range(count - count % 4, count):
            xa, wa = row[live[k]], weight[live[k]]
            for j in range(len(bias)):
                out[j] += xa * wa[j]
    return outputs
