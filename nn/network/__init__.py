"""Layers, costs and optimizers, in plain NumPy. Start with backpropagation.py.

Given real arrays this code simply runs, as it does with `--engine numpy`. Normally `nn.compiler` watches one training
step of it, and turns that into machine code. Nothing here knows which of the two is happening.
"""

# Importing a file registers the names that it defines, such as "relu".
from nn.network import (  # noqa: F401
    activations,
    attention,
    backpropagation,
    blocks,
    convolution,
    costs,
    optimizers,
    pooling,
    recurrent,
)
