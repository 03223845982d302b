"""One file for each kind of layer: its equations, `forward`, `backward`, and how it is set up.

In the equations x is a layer's input, y its output, and dx and dy are the errors dC/dx and dC/dy.
A layer's public attributes are what its compiled methods see; `_output` is the signal for the next layer.
"""

from typing import Any

from nn.engine.layers.activations import ReLU, Sigmoid, Tanh
from nn.engine.layers.batch_norm import BatchNorm
from nn.engine.layers.convolution import Convolution
from nn.engine.layers.dense import Dense
from nn.engine.layers.dropout import Dropout
from nn.engine.layers.pooling import AveragePool, MaxPool

LAYERS: dict[str, Any] = {  # by the name of the module in torch.nn
    "Linear": Dense,
    "Conv2d": Convolution,
    "MaxPool2d": MaxPool,
    "AvgPool2d": AveragePool,
    "BatchNorm1d": BatchNorm,
    "BatchNorm2d": BatchNorm,
    "Sigmoid": Sigmoid,
    "Tanh": Tanh,
    "ReLU": ReLU,
    "Dropout": Dropout,
}
