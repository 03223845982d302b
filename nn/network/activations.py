"""Activations besides the sigmoid. `forward` gives a = f(z), and `backward` multiplies the error by f'(z).

tanh:   a = tanh(z)      f'(z) = 1 - a^2
relu:   a = max(z, 0)    f'(z) = 1 where a > 0, and 0 elsewhere
"""

import numpy as np

from nn.network import registry
from nn.network.registry import Array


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
