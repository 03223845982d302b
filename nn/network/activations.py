"""Activations besides the sigmoid. `forward` gives a = f(z), and `backward` multiplies the error by f'(z).

tanh:        a = tanh(z)          f'(z) = 1 - a^2
relu:        a = max(z, 0)        f'(z) = 1 where a > 0, and 0 elsewhere
leaky-relu:  a = max(z, z / 100)  f'(z) = 1 where a > 0, and 1 / 100 elsewhere
gelu:        a = z * P(z)         f'(z) = P(z) + z * P'(z),  where P is the normal distribution's share below z
"""

import numpy as np

from nn.network import registry
from nn.network.backpropagation import sigmoid
from nn.network.registry import Array

LEAK = 0.01  # as in PyTorch
STEEPNESS, BEND = (8 / np.pi) ** 0.5, 0.044715  # with these, a sigmoid is within 0.0002 of P


@registry.activation("tanh")
class Tanh:
    def forward(self, z: Array) -> Array:
        self.a = np.tanh(z)
        return self.a

    def backward(self, delta: Array) -> Array:
        return delta * (1 - self.a**2)


@registry.activation("relu")
class ReLU:
    def forward(self, z: Array) -> Array:
        self.a = np.maximum(z, 0)
        return self.a

    def backward(self, delta: Array) -> Array:
        return delta * (self.a > 0)


@registry.activation("leaky-relu")
class LeakyReLU:
    def forward(self, z: Array) -> Array:
        self.a = np.maximum(z, LEAK * z)
        return self.a

    def backward(self, delta: Array) -> Array:
        return np.where(self.a > 0, delta, LEAK * delta)


@registry.activation("gelu")
class GELU:
    """Hendrycks and Gimpel, 2016. NumPy lacks P, so this is their approximation, which PyTorch calls "tanh"."""

    def forward(self, z: Array) -> Array:
        self.z, self.p = z, sigmoid(STEEPNESS * z * (1 + BEND * z * z))
        return z * self.p

    def backward(self, delta: Array) -> Array:
        z, p = self.z, self.p
        return delta * (p + z * p * (1 - p) * STEEPNESS * (1 + 3 * BEND * z * z))
