"""The blocks of three well-known convolutional networks. Each only puts other layers together.

Their parts have torchvision's names, which a model's file uses.
"""

from nn.network import registry
from nn.network.activations import ReLU
from nn.network.backpropagation import Chain
from nn.network.containers import Branches, Residual, shape_after
from nn.network.convolution import Convolution
from nn.network.normalisation import BatchNormalisation, without_bias
from nn.network.pooling import MaxPooling
from nn.network.registry import Shape, instance

MOST_DENSE_LAYERS = 100  # the deepest DenseNet has blocks of 64


def convolution(shape: Shape, channels: int, size: int, stride: int = 1) -> Convolution:
    """Padded, so that it keeps the image's size. It has no bias, as normalising would take that out again."""
    return without_bias(Convolution(shape, channels, size, stride, padding=size // 2))


@registry.layer("res{channels}[s{stride}]")
class BasicBlock(Chain):
    """ResNet's (He and others, 2016): two convolutions learn a change, which is added to their input."""

    def __init__(self, shape: Shape, channels: int, stride: int = 1, activation: type = ReLU) -> None:
        self.conv1 = convolution(shape, channels, 3, stride)
        new_shape = shape_after(self.conv1, shape)
        self.bn1 = BatchNormalisation(new_shape)
        self.conv2 = convolution(new_shape, channels, 3)
        self.bn2 = BatchNormalisation(new_shape)
        self.downsample = None
        if new_shape != shape:  # then x must be projected before it can be added
            self.downsample = Chain(convolution(shape, channels, 1, stride), BatchNormalisation(new_shape))
        change = Chain(self.conv1, self.bn1, instance(activation, new_shape), self.conv2, self.bn2)
        super().__init__(Residual(change, self.downsample), instance(activation, new_shape))


class Unit(Chain):
    """A convolution, normalised and activated."""

    def __init__(self, shape: Shape, channels: int, size: int, activation: type) -> None:
        self.conv = convolution(shape, channels, size)
        self.bn = BatchNormalisation((*shape[:2], channels))
        super().__init__(self.conv, self.bn, instance(activation, (*shape[:2], channels)))


@registry.layer("inception{channels}")
class Inception(Branches):
    """GoogLeNet's (Szegedy and others, 2015): windows of several sizes at once, each for a quarter of the channels."""

    def __init__(self, shape: Shape, channels: int, activation: type = ReLU) -> None:
        if channels < 4:
            raise ValueError("its four branches need at least 4 channels")
        quarter = channels // 4
        narrow = (*shape[:2], quarter)  # a 1 x 1 convolution comes first, to make the larger windows cheap
        self.branch1 = Unit(shape, channels - 3 * quarter, 1, activation)
        self.branch2 = Chain(Unit(shape, quarter, 1, activation), Unit(narrow, quarter, 3, activation))
        self.branch3 = Chain(Unit(shape, quarter, 1, activation), Unit(narrow, quarter, 5, activation))
        self.branch4 = Chain(MaxPooling(shape, 3, stride=1, padding=1), Unit(shape, quarter, 1, activation))
        super().__init__(self.branch1, self.branch2, self.branch3, self.branch4)


class DenseLayer(Branches):
    """Passes on all its input's channels, and adds some new ones."""

    def __init__(self, shape: Shape, growth: int, activation: type) -> None:
        self.norm, self.conv = BatchNormalisation(shape), convolution(shape, growth, 3)
        super().__init__(Chain(), Chain(self.norm, instance(activation, shape), self.conv))


@registry.layer("denseblock{growth}x{depth}")
class DenseBlock(Chain):
    """DenseNet's (Huang and others, 2017): each layer sees the channels of all those before it."""

    def __init__(self, shape: Shape, growth: int, depth: int, activation: type = ReLU) -> None:
        if depth > MOST_DENSE_LAYERS:
            raise ValueError(f"a block may have at most {MOST_DENSE_LAYERS} layers")
        layers = [DenseLayer((*shape[:-1], shape[-1] + n * growth), growth, activation) for n in range(depth)]
        for number, layer in enumerate(layers, 1):
            setattr(self, f"denselayer{number}", layer)
        super().__init__(*layers)
