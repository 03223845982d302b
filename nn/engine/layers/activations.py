"""Activations. Each works in place, and finds its derivative from its own output a.

sigmoid:  a = 1 / (1 + e^-z)        dz = da * a * (1 - a)
tanh:     a = 2 sigmoid(2z) - 1     dz = da * (1 - a^2)
relu:     a = max(z, 0)             dz = da where a > 0
"""

from nn.engine.batch import Batch, own
from nn.engine.simd import Vector, exp, kernel, maximum, splat, vectors, where
from nn.engine.storage import Signal, Site


@kernel
def sigmoid(z: Vector) -> Vector:
    return 1 / (1 + exp(0 - z))


class Activation:
    def __init__(self, site: Site, x: Signal) -> None:
        self._output = x
        self.a, self.delta, self.size = vectors(x.values), vectors(x.errors), x.size


class Sigmoid(Activation):
    def forward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            self.a[i] = sigmoid(self.a[i])

    def backward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            a = self.a[i]
            self.delta[i] = self.delta[i] * a * (1 - a)


class Tanh(Activation):
    def forward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            self.a[i] = 2 * sigmoid(2 * self.a[i]) - 1

    def backward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            self.delta[i] *= 1 - self.a[i] * self.a[i]


class ReLU(Activation):
    def forward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            self.a[i] = maximum(self.a[i], splat(self.a, 0))

    def backward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.a.lanes):
            self.delta[i] *= where(self.a[i] > 0, splat(self.a, 1), 0)
