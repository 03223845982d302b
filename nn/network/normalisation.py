"""Batch normalisation (Ioffe and Szegedy, 2015): each channel is brought to mean 0 and variance 1 over the batch.

forward:    u = (x - mean) / sqrt(variance + epsilon)      y = gain * u + shift
backward:   dx = gain * (delta - mean of delta - u * mean of (delta * u)) / sqrt(variance + epsilon)

A prediction must not depend on its batch, so it uses running averages of the mean and the variance.

Layer normalisation (Ba, Kiros and Hinton, 2016) has the same equations, but takes its means along each token.
"""

from typing import TypeVar

import numpy as np

from nn.network.registry import Array, Shape

EPSILON = 1e-5  # keeps a constant channel from dividing by 0
MOMENTUM = 0.1  # how far each batch moves the running averages; both values are PyTorch's
Layer = TypeVar("Layer")


class BatchNormalisation:
    learns = ("gain", "shift")

    def __init__(self, shape: Shape) -> None:
        channels = shape[-1]
        self.axes = tuple(range(len(shape)))  # the samples and any pixels: all but the channels
        self.gain, self.shift = np.ones(channels), np.zeros(channels)
        self.running_mean, self.running_var = np.zeros(channels), np.ones(channels)
        self.batches = np.zeros(())

    def forward(self, x: Array) -> Array:
        mean, variance = x.mean(self.axes), x.var(self.axes)
        self.n = x.size // x.shape[-1]  # the values of each channel
        self.batches += 1
        if self.n > 1:  # one value says nothing of the variance
            self.running_mean += MOMENTUM * (mean - self.running_mean)
            self.running_var += MOMENTUM * (variance * self.n / (self.n - 1) - self.running_var)
        self.scale = 1 / np.sqrt(variance + EPSILON)
        self.u = (x - mean) * self.scale
        return self.gain * self.u + self.shift

    def backward(self, delta: Array) -> Array:
        self.dgain = (delta * self.u).sum(self.axes)
        self.dshift = delta.sum(self.axes)
        return self.gain * self.scale * (delta - self.dshift / self.n - self.u * (self.dgain / self.n))

    def predict(self, x: Array) -> Array:
        return self.gain / np.sqrt(self.running_var + EPSILON) * (x - self.running_mean) + self.shift


class LayerNormalisation:
    learns = ("gain", "shift")

    def __init__(self, shape: Shape) -> None:
        self.axes = tuple(range(len(shape)))
        self.gain, self.shift = np.ones(shape[-1]), np.zeros(shape[-1])

    def forward(self, x: Array) -> Array:
        self.scale = 1 / np.sqrt(x.var(-1, keepdims=True) + EPSILON)
        self.u = (x - x.mean(-1, keepdims=True)) * self.scale
        return self.gain * self.u + self.shift

    def backward(self, delta: Array) -> Array:
        self.dgain = (delta * self.u).sum(self.axes)
        self.dshift = delta.sum(self.axes)
        du = delta * self.gain
        return self.scale * (du - du.mean(-1, keepdims=True) - self.u * (du * self.u).mean(-1, keepdims=True))


def without_bias(layer: Layer) -> Layer:
    """For a dense layer or a convolution whose bias batch normalisation would take out again."""
    vars(layer).update(b=0, learns=("w",))
    return layer
