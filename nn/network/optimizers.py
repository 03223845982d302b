"""Optimizers besides plain gradient descent, with PyTorch's equations and constants.

Each array of weights or biases has an optimizer of its own, which changes it in place. `gradient` is the mean over the
batch. What an optimizer remembers must be in arrays, even a count: compiled code cannot change a Python number.
"""

from typing import Any

import numpy as np

from nn.network import registry
from nn.network.registry import Array


@registry.optimizer("momentum")
class Momentum:
    """The weights keep moving as they did, and the gradient only pushes them."""

    def __init__(self, w: Array) -> None:
        self.v = np.zeros_like(w)  # the velocity

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.v = 0.9 * self.v + gradient
        w -= rate * self.v


@registry.optimizer("adagrad")
class Adagrad:
    """A weight takes smaller steps the larger its gradients have been."""

    def __init__(self, w: Array) -> None:
        self.s = np.zeros_like(w)  # the sum of the squared gradients

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.s = self.s + gradient**2
        w -= rate * gradient / (np.sqrt(self.s) + 1e-10)


@registry.optimizer("rmsprop")
class RmsProp:
    """Adagrad that forgets, so that its steps do not shrink for ever."""

    def __init__(self, w: Array) -> None:
        self.s = np.zeros_like(w)  # a running mean of the squared gradients

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.s = 0.99 * self.s + 0.01 * gradient**2
        w -= rate * gradient / (np.sqrt(self.s) + 1e-8)


@registry.optimizer("adam")
class Adam:
    """Momentum and RMSProp together (Kingma and Ba, 2015)."""

    def __init__(self, w: Array) -> None:
        self.v = np.zeros_like(w)  # a running mean of the gradients
        self.s = np.zeros_like(w)  # and of their squares
        self.t = np.zeros((), w.dtype)  # the steps so far

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.t += 1
        self.v = 0.9 * self.v + 0.1 * gradient
        self.s = 0.999 * self.s + 0.001 * gradient**2
        v = self.v / (1 - 0.9**self.t)  # both means started at 0, so at first they are too small
        s = self.s / (1 - 0.999**self.t)
        w -= rate * v / (np.sqrt(s) + 1e-8)


class WeightDecay:
    """Any optimizer, with decay * w^2 / 2 added to the cost of each weight. That draws the weights towards 0."""

    def __init__(self, optimizer: Any, decay: float) -> None:
        self.optimizer, self.decay = optimizer, decay

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.optimizer.update(w, gradient + self.decay * w, rate)
