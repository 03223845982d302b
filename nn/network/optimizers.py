"""Optimizers besides plain gradient descent, with PyTorch's equations and constants.

Each array of weights or biases has an optimizer of its own, which changes it in place. `gradient` is the mean over the
batch. What an optimizer remembers must be in arrays, even a count: compiled code cannot change a Python number.
"""

from typing import Any

import numpy as np

from nn.network import containers, registry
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


@registry.optimizer("adamw")
class AdamW(Adam):
    """Adam, but weight decay shrinks the weights directly, and not by way of the gradient (Loshchilov and Hutter)."""

    shrinks_directly = True


@registry.optimizer("muon")
class Muon:
    """Momentum, with each step of a matrix evened out so that every direction learns at one pace (Jordan, 2024).

    The step has the size of Adam's, so one rate suits both. Biases are no matrix, and are left to AdamW.
    """

    shrinks_directly = True

    def __init__(self, w: Array) -> None:
        self.v = np.zeros_like(w)  # a running mean of the gradients

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        self.v = 0.95 * self.v + 0.05 * gradient
        ahead = (0.95 * self.v + 0.05 * gradient).reshape(-1, w.shape[-1])  # Nesterov's; a column for each neuron
        w -= rate * 0.2 * max(ahead.shape) ** 0.5 * orthogonalised(ahead).reshape(w.shape)


def orthogonalised(x: Array) -> Array:
    """The matrix with each of its singular values moved near 1, by five steps of Newton and Schulz's iteration."""
    if x.shape[0] < x.shape[1]:
        return orthogonalised(x.T).T  # so that x.T @ x is the smaller square
    x = x / np.maximum(np.linalg.norm(x), 1e-7)  # now none is above 1
    for _ in range(5):
        square = x.T @ x
        x = x @ (3.4445 * np.eye(len(square), dtype=x.dtype) - 4.7750 * square + 2.0315 * square @ square)
    return x


class WeightDecay:
    """Any optimizer, with the weights drawn towards 0: usually by adding decay * w^2 / 2 to the cost of each."""

    def __init__(self, optimizer: Any, decay: float) -> None:
        self.optimizer, self.decay = optimizer, decay

    def update(self, w: Array, gradient: Array, rate: float) -> None:
        if getattr(self.optimizer, "shrinks_directly", False):
            w *= 1 - rate * self.decay
            self.optimizer.update(w, gradient, rate)
        else:
            self.optimizer.update(w, gradient + self.decay * w, rate)


class Clipped:
    """A network whose gradients are scaled down together whenever their norm would be above a limit."""

    def __init__(self, network: Any, limit: float) -> None:
        self.network, self.limit = network, limit

    def forward(self, x: Array) -> Array:
        return self.network.forward(x)

    def backward(self, delta: Array) -> None:
        self.network.backward(delta)
        gradients = [(layer, "d" + name) for layer, name in containers.learned(self.network).values()]
        squares = sum(np.sum(getattr(layer, name) ** 2) for layer, name in gradients)
        norm = np.sqrt(squares) / len(delta)  # of the mean gradient, which is what an optimizer gets
        scale = np.minimum(self.limit / (norm + 1e-6), 1)
        for layer, name in gradients:
            setattr(layer, name, getattr(layer, name) * scale)
