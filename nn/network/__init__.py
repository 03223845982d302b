"""Layers, costs and optimizers, in plain NumPy. Start with backpropagation.py.

Given real arrays this code simply runs, as it does with `--engine numpy`. Normally `nn.compiler` watches one training
step of it, and turns that into machine code. Nothing here knows which of the two is happening.
"""

# Importing a file registers the names that it defines, such as "relu".
from nn.network import activations, backpropagation, convolution, costs, dropout, normalisation, optimizers, pooling

__all__ = [
    "activations",
    "backpropagation",
    "convolution",
    "costs",
    "dropout",
    "normalisation",
    "optimizers",
    "pooling",
]
