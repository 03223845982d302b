"""Optimizers, with PyTorch's equations and constants. g is the batch's mean gradient plus weight_decay * w.

sgd:       w -= rate * g
momentum:  v = 0.9 v + g,                                    w -= rate * v
adagrad:   s += g^2,                                         w -= rate * g / (sqrt(s) + 1e-10)
rmsprop:   s = 0.99 s + 0.01 g^2,                            w -= rate * g / (sqrt(s) + 1e-8)
adam:      v = 0.9 v + 0.1 g,  s = 0.999 s + 0.001 g^2,      w -= rate * v' / (sqrt(s') + 1e-8)
           where, at step t, v' = v / (1 - 0.9^t) and s' = s / (1 - 0.999^t)
"""

import math

import numpy as np

from nn.engine.batch import Batch, share
from nn.engine.simd import Vector, Vectors, exp, kernel, splat, sqrt, vectors, zeros
from nn.engine.storage import Parameter

LOG_BETA_1, LOG_BETA_2 = math.log(0.9), math.log(0.999)


class Optimizer:
    """Updates one parameter."""

    memories: tuple[str, ...] = ()  # which of v and s it keeps
    v: Vectors
    s: Vectors

    def __init__(self, parameter: Parameter, weight_decay: float, steps_before: np.ndarray) -> None:
        self.w, self.dw = vectors(parameter.values), vectors(parameter.target)
        self.weight_decay, self.steps_before = weight_decay, steps_before
        for name in self.memories:
            setattr(self, name, vectors(zeros(len(parameter.values), parameter.values.dtype)))


@kernel
def places(optimizer: Optimizer, batch: Batch) -> range:
    lanes = optimizer.w.lanes
    mine = share(batch, len(optimizer.w) // lanes)
    return range(mine.start * lanes, mine.stop * lanes, lanes)


@kernel
def take_gradient(optimizer: Optimizer, i: int) -> Vector:
    """Read the gradient, and clear it for the next batch."""
    g = optimizer.dw[i] + optimizer.weight_decay * optimizer.w[i]
    optimizer.dw[i] = 0
    return g


class Sgd(Optimizer):
    def update(self, batch: Batch) -> None:
        for i in places(self, batch):
            self.w[i] -= batch.rate * take_gradient(self, i)


class Momentum(Optimizer):
    memories = ("v",)

    def update(self, batch: Batch) -> None:
        for i in places(self, batch):
            self.v[i] = v = 0.9 * self.v[i] + take_gradient(self, i)
            self.w[i] -= batch.rate * v


class Adagrad(Optimizer):
    memories = ("s",)

    def update(self, batch: Batch) -> None:
        for i in places(self, batch):
            g = take_gradient(self, i)
            self.s[i] = s = self.s[i] + g * g
            self.w[i] -= batch.rate * g / (sqrt(s) + 1e-10)


class RmsProp(Optimizer):
    memories = ("s",)

    def update(self, batch: Batch) -> None:
        for i in places(self, batch):
            g = take_gradient(self, i)
            self.s[i] = s = 0.99 * self.s[i] + 0.01 * g * g
            self.w[i] -= batch.rate * g / (sqrt(s) + 1e-8)


class Adam(Optimizer):
    memories = ("v", "s")

    def update(self, batch: Batch) -> None:
        t = splat(self.w, self.steps_before[0] + batch.step + 1)
        rate, boost = batch.rate / (1 - exp(t * LOG_BETA_1)), 1 / (1 - exp(t * LOG_BETA_2))
        for i in places(self, batch):
            g = take_gradient(self, i)
            self.v[i] = v = 0.9 * self.v[i] + 0.1 * g
            self.s[i] = s = 0.999 * self.s[i] + 0.001 * g * g
            self.w[i] -= rate * v / (sqrt(s * boost) + 1e-8)


OPTIMIZERS = {"sgd": Sgd, "momentum": Momentum, "adagrad": Adagrad, "rmsprop": RmsProp, "adam": Adam}
