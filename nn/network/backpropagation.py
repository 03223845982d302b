"""The assignment's network, and backpropagation, from top to bottom.

For a layer with inputs x, weights w and biases b, the net input is z = x w + b and the activation is a = sigmoid(z).
Its error is delta = dC/dz. The four equations of backpropagation, numbered as in Nielsen's book, are:

    BP1   the output layer's error      delta = (a - y) * sigmoid'(z)
    BP2   a hidden layer's error        delta = (next delta @ next w.T) * sigmoid'(z)
    BP3   the gradient of the biases    dC/db = delta
    BP4   the gradient of the weights   dC/dw = x.T @ delta

Every array holds a whole mini-batch, with a row for each of its m samples. `@` multiplies matrices, and `*` multiplies
element by element. The cost applies the output layer's sigmoid, so the 784-30-10 network is trained like this:

    hidden, output = Dense((784,), 30), Dense((30,), 10)
    learned = [(layer, name, GradientDescent()) for layer in (hidden, output) for name in ("w", "b")]
    train_on_batch(Chain(hidden, Sigmoid(), output), Quadratic(), learned, x, y, rate=3.0)
"""

from typing import Any

import numpy as np

from nn.network import registry
from nn.network.registry import Array, Shape


class Dense:
    """A fully connected layer: every input feeds every neuron."""

    learns = ("w", "b")  # the gradient of each has a d before its name

    def __init__(self, shape: Shape, neurons: int) -> None:
        self.w = np.zeros((shape[-1], neurons))  # nn/training/start.py draws the starting values
        self.b = np.zeros(neurons)

    def forward(self, x: Array) -> Array:
        self.x = x  # (m, inputs)
        return x @ self.w + self.b  # (m, neurons)

    def backward(self, delta: Array) -> Array:
        self.db = delta.sum(0)  # BP3, summed over the batch
        self.dw = self.x.T @ delta  # BP4: the product sums over the batch too
        return delta @ self.w.T  # the first half of BP2: the error goes back through the weights


def sigmoid(z: Array) -> Array:
    return 1 / (1 + np.exp(-z))


@registry.activation("sigmoid")
class Sigmoid:
    def forward(self, z: Array) -> Array:
        self.a = sigmoid(z)
        return self.a

    def backward(self, delta: Array) -> Array:
        return delta * self.a * (1 - self.a)  # the second half of BP2, as sigmoid'(z) = a (1 - a)


class Chain:
    """Layers one after another. Values go forward through them, and errors come back."""

    def __init__(self, *layers: Any) -> None:
        self.layers = layers

    def forward(self, x: Array) -> Array:
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, delta: Array) -> Array:
        for layer in reversed(self.layers):
            delta = layer.backward(delta)
        return delta


@registry.cost("quadratic")
class Quadratic:
    """C = |a - y|^2 / 2, where the target y is 1 for the right class and 0 for the others."""

    def output(self, z: Array) -> Array:
        return sigmoid(z)

    def forward(self, z: Array, y: Array) -> Array:
        self.a, self.y = self.output(z), y
        return ((self.a - y) ** 2).sum(1) / 2  # each sample's cost

    def backward(self) -> Array:
        return (self.a - self.y) * self.a * (1 - self.a)  # BP1


@registry.optimizer("sgd")
class GradientDescent:
    def update(self, w: Array, gradient: Array, rate: float) -> None:
        w -= rate * gradient  # a step downhill


def train_on_batch(network: Chain, cost: Any, learned: list, x: Array, y: Array, rate: float) -> tuple[Array, Array]:
    """One step of stochastic gradient descent. Returns the output layer's net inputs, and each sample's cost.

    `learned` lists every array of weights or biases, as its layer, its name there, and its optimizer.
    """
    z = network.forward(x)
    costs = cost.forward(z, y)
    network.backward(cost.backward())
    for layer, name, optimizer in learned:
        w, dw, m = getattr(layer, name), getattr(layer, "d" + name), len(x)  # such as layer.w and layer.dw
        optimizer.update(w, dw / m, rate)  # together: w becomes w - (rate / m) * (the sum of the gradients)
    return z, costs
