"""The cross-entropy cost, with a softmax output, and weights for the classes.

forward:    a = e^z / (the sum of e^z)      C = -(the sum of y ln a)
backward:   delta = a - y

The error has no factor sigmoid'(z), so a neuron that is sure and wrong still learns fast.
"""

from typing import Any

import numpy as np

from nn.network import registry
from nn.network.registry import Array


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(-1, keepdims=True))  # taking the same from every z changes no a, and keeps e^z small
    return powers / powers.sum(-1, keepdims=True)


@registry.cost("cross-entropy")
class CrossEntropy:
    def output(self, z: Array) -> Array:
        return softmax(z)

    def forward(self, z: Array, y: Array) -> Array:
        self.a, self.y = self.output(z), y
        z = z - z.max(1, keepdims=True)
        log_a = z - np.log(np.exp(z).sum(1, keepdims=True))  # np.log(a) would be infinite where a rounds to 0
        return -(y * log_a).sum(1)

    def backward(self) -> Array:
        return self.a - self.y


class Weighted:
    """Any cost, with each sample's multiplied by the weight of its class. So its error is, too."""

    def __init__(self, cost: Any, class_weights: Array) -> None:
        self.cost, self.class_weights = cost, class_weights

    def forward(self, z: Array, y: Array) -> Array:
        is_its_class = y == y.max(1, keepdims=True)  # a smoothed target is not quite 1
        self.weights = (is_its_class * self.class_weights).sum(1, keepdims=True)
        return self.cost.forward(z, y) * self.weights[:, 0]

    def backward(self) -> Array:
        return self.cost.backward() * self.weights
