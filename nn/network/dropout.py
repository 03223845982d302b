"""Dropout (Srivastava and others, 2014): in training, each neuron is silenced at random with probability p.

forward:    y = x * mask,  where the mask is 0 for a silenced neuron and 1 / (1 - p) for the others
backward:   dx = delta * mask
"""

from nn.network.primitives import uniform
from nn.network.registry import Array, Shape


class Dropout:
    key: Array = 0.0  # a layer that has this gets a new one for each batch, to draw random numbers with

    def __init__(self, shape: Shape, p: float) -> None:
        self.p = p

    def forward(self, x: Array) -> Array:
        self.kept = uniform(self.key, x.shape) >= self.p
        return x * self.kept / (1 - self.p)

    def backward(self, delta: Array) -> Array:
        return delta * self.kept / (1 - self.p)

    def predict(self, x: Array) -> Array:
        return x
