"""Costs. Each turns the last layer's net input z into the output a, and starts the error dC/dz on its way back.

quadratic:      a = sigmoid(z),  C = |y - a|^2 / 2,       dz = (a - y) * a * (1 - a)
cross-entropy:  a = softmax(z),  C = -(sum of y * ln a),  dz = a - y

y is the one-hot target; cross-entropy may smooth it.
Each sample's cost, and whether its guess was right, are kept for the epoch's figures.
"""

import math

import numpy as np

from nn.engine.batch import Batch
from nn.engine.layers.activations import sigmoid
from nn.engine.simd import after, exp, kernel, splat, total, vectors, where, zeros
from nn.engine.storage import Signal


class Cost:
    def __init__(self, z: Signal, samples: int, smoothing: float) -> None:
        self.z, self.dz, self.size, self.classes = vectors(z.values), vectors(z.errors), z.size, z.shape[2]
        self.neuron = vectors(np.arange(z.size, dtype=z.values.dtype))
        self.smoothing = smoothing
        self.labels = zeros(samples, np.int32)  # these three follow the epoch's order
        self.costs = zeros(samples, z.values.dtype)
        self.guesses = zeros(samples, np.int32)


class Quadratic(Cost):
    def backward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            z, dz = after(self.z, i * self.size), after(self.dz, i * self.size)
            label, squares = self.labels[batch.position + i], splat(z, 0)
            for j in range(0, self.classes, z.lanes):
                a = where(self.neuron[j] < self.classes, sigmoid(z[j]), 0)
                miss = where(self.neuron[j] == label, a - 1, a)
                dz[j] = miss * a * (1 - a)
                squares += miss * miss
            self.costs[batch.position + i] = total(squares) / 2
            self.guesses[batch.position + i] = argmax(z.scalars, self.classes)


class CrossEntropy(Cost):
    def backward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            z, dz = after(self.z, i * self.size), after(self.dz, i * self.size)
            label, guess = self.labels[batch.position + i], argmax(z.scalars, self.classes)
            highest = z.scalars[guess]  # taking it from every z changes no a, and keeps e^z small
            powers = weighted = splat(z, 0)
            for j in range(0, self.classes, z.lanes):
                dz[j] = where(self.neuron[j] < self.classes, exp(z[j] - highest), 0)
                powers += dz[j]
            for j in range(0, self.classes, z.lanes):
                y = where(self.neuron[j] < self.classes, splat(z, self.smoothing / self.classes), 0)
                y = where(self.neuron[j] == label, y + (1 - self.smoothing), y)
                dz[j] = dz[j] / total(powers) - y
                weighted += y * (z[j] - highest)
            self.costs[batch.position + i] = math.log(total(powers)) - total(weighted)
            self.guesses[batch.position + i] = guess


@kernel
def argmax(z: np.ndarray, count: int) -> int:
    best, highest = 0, z[0]
    for j in range(1, count):
        best = j if z[j] > highest else best
        highest = z[j] if z[j] > highest else highest
    return best


COSTS = {"quadratic": Quadratic, "cross-entropy": CrossEntropy}
