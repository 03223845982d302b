"""From NHidden to a list of modules, in the order of a `torch.nn.Sequential`."""

import inspect
import math
import re
from dataclasses import dataclass, field
from functools import cache as remember
from typing import Any

import numpy as np

from nn import limits, plugins
from nn.errors import Error
from nn.network import registry
from nn.network.backpropagation import Dense, Sigmoid
from nn.network.convolution import Convolution, Flatten
from nn.network.dropout import Dropout
from nn.network.normalisation import BatchNormalisation
from nn.network.pooling import Pooling
from nn.network.registry import Shape
from nn.settings import Settings

COUNT = r"[1-9]\d{0,17}"
LAYER = re.compile(r"\s*(?P<word>[^,]*?)\s*(?P<bn>,\s*bn\s*)?(?P<linear>,\s*linear\s*)?,")
MOST_LAYERS = 1000


@dataclass(frozen=True)
class Module:
    """What a layer is, without its values. `build` makes the layer."""

    cls: type
    takes: Shape  # the shape of one sample
    arguments: dict[str, Any]
    has_bias: bool
    word: str  # of NHidden, that asked for it
    shape: Shape = ()  # of its output
    arrays: dict[str, Shape] = field(default_factory=dict)  # that it keeps, by their names in the layer
    parameters: int = 0  # how many of their numbers are learned

    @classmethod
    def of(cls, layer_class: type, takes: Shape, word: str = "", has_bias: bool = True, **arguments: Any) -> "Module":
        """The output's shape is found by running the layer. A built-in one can run on no samples at all."""
        with plugins.blamed(layer_class):
            try:
                layer = cls(layer_class, takes, arguments, has_bias, word).build()
            except (MemoryError, OverflowError):
                raise Error(f"it has more weights than the limit of {limits.PARAMETERS:,}") from None
            arrays = {name: x.shape for name, x in vars(layer).items() if isinstance(x, np.ndarray)}
            learns = getattr(layer, "learns", ())
            if isinstance(learns, str) or not set(learns) <= set(arrays):
                raise Error('learns must name arrays that __init__ makes, as in learns = ("w", "b") or ("alpha",)')
            parameters = sum(getattr(layer, name).size for name in learns)
            limits.check(parameters, limits.PARAMETERS, "weights and biases")
            with np.errstate(all="ignore"):
                output = predicting(layer)(np.zeros((0 if registry.is_built_in(layer_class) else 2, *takes)))
            if not isinstance(output, np.ndarray) or not output.ndim:
                raise Error("forward must return an array, with a row for each sample")
            return cls(layer_class, takes, arguments, has_bias, word, output.shape[1:], arrays, parameters)

    def build(self) -> Any:
        layer = instance(self.cls, self.takes, **self.arguments)
        if not self.has_bias:
            layer.b, layer.learns = 0, ("w",)
        return layer

    @property
    def multiply_adds(self) -> int:
        """In one sample's forward pass: each weight is used once at each pixel of the output."""
        weights = sum(math.prod(shape) for shape in self.arrays.values() if len(shape) > 1)
        return weights * math.prod(self.shape[:-1])

    @property
    def key(self) -> tuple:
        return self.cls, self.takes, tuple(self.arguments.items()), self.has_bias


def instance(cls: Any, first: Any, **arguments: Any) -> Any:
    """A class that has no use for its first argument, such as the shape, need not take it.

    One with a default, as in ELU's `alpha=1.0`, is the class's own business.
    """
    asks_for_it = any(each.default is each.empty for each in inspect.signature(cls).parameters.values())
    return cls(first, **arguments) if asks_for_it else cls(**arguments)


def predicting(layer: Any) -> Any:
    """Only a layer that acts otherwise outside training has a `predict`."""
    return getattr(layer, "predict", layer.forward)


def input_shape(settings: Settings, width: int) -> Shape:
    """With no samples to look at: the shape that was asked for, else a grey square if one fits."""
    side = math.isqrt(width)
    shape = settings.shape or ((side, side, 1) if side**2 == width else (1, 1, width))
    if math.prod(shape) != width:
        raise Error(f"the image shape {settings.image_shape} has {math.prod(shape)} values, but a sample has {width}")
    return shape


def design(settings: Settings, shape: Shape, outputs: int) -> list[Module]:
    """`shape` is that of an image, or (1, 1, NInput) for samples that are none."""
    if settings.augments and min(shape[:2]) < 2:
        raise Error("augmentation needs images; give --image-shape")
    limits.check(settings.hidden.count(","), MOST_LAYERS, "layers")
    modules: list[Module] = []
    layers = [] if settings.hidden == "0" else list(LAYER.finditer(settings.hidden.lower().removesuffix(",") + ","))
    for number, layer in enumerate(layers, 1):
        try:
            _add_hidden_layer(modules, layer, shape, settings)
        except ValueError as problem:
            raise Error(f"layer {number} of NHidden, {layer['word']!r}: {problem}") from None
        limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    modules += _dense(modules[-1].shape if modules else shape, not modules, outputs, "output", has_bias=True)
    if settings.cost == "quadratic":  # PyTorch needs it in the list. Here the cost applies it.
        modules.append(Module.of(Sigmoid, modules[-1].shape))
    limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    return modules


def _add_hidden_layer(modules: list[Module], layer: re.Match[str], image: Shape, settings: Settings) -> None:
    word, is_dense, shape = (
        layer["word"],
        bool(re.fullmatch(COUNT, layer["word"])),
        modules[-1].shape if modules else image,
    )
    has_bias = not layer["bn"]  # normalising would take a bias out again
    is_activated = not layer["linear"]
    if is_dense:
        modules += _dense(shape, not modules, int(word), word, has_bias)
    else:
        layer_class, numbers = _meaning(word)
        if not modules and shape[:2] == (1, 1) and not registry.is_built_in(layer_class):
            shape = shape[2:]
        if layer["linear"] and layer_class is not Convolution:
            raise Error("linear follows a convolution or a dense layer")
        if layer["bn"] and not issubclass(layer_class, Convolution | Pooling):
            raise Error("bn follows a convolution, a pooling or a dense layer")
        if layer_class is not Convolution:
            is_activated = bool(layer["bn"]) and _put_off_the_activation(modules)
        modules.append(Module.of(layer_class, shape, word, has_bias or layer_class is not Convolution, **numbers))
    shape = modules[-1].shape
    if layer["bn"]:
        if settings.batch_size * math.prod(shape[:-1]) == 1:
            raise Error("batch normalisation needs a batch size above 1 here")
        modules.append(Module.of(BatchNormalisation, shape, "bn"))
    if is_activated:
        modules.append(Module.of(plugins.named("activation", settings.activation), shape))
    if is_dense and settings.dropout:
        modules.append(Module.of(Dropout, shape, p=settings.dropout))


def _put_off_the_activation(modules: list[Module]) -> bool:
    """In conv,pool,bn the convolution has no bias, and its activation comes last. Returns whether there was one."""
    if len(modules) < 2 or modules[-2].cls is not Convolution or modules[-1].word:
        return False
    old = modules[-2]
    modules[-2:] = [Module.of(Convolution, old.takes, old.word, has_bias=False, **old.arguments)]
    return True


def _dense(shape: Shape, is_first: bool, neurons: int, word: str, has_bias: bool) -> list[Module]:
    """The samples come as rows, so a first layer needs no flattening."""
    dense = Module.of(Dense, (math.prod(shape),), word, has_bias, neurons=neurons)
    return [dense] if is_first or len(shape) == 1 else [Module.of(Flatten, shape), dense]


def _meaning(word: str) -> tuple[type, dict[str, Any]]:
    for template, layer_class in registry.CLASSES["layer"].items():
        if found := _pattern(template).fullmatch(word):
            return layer_class, {name: int(number) for name, number in found.groupdict().items() if number}
    if word in registry.CLASSES["activation"]:
        raise Error(f"it is an activation; use --activation {word}")
    raise Error(
        "a layer is like 30, conv16x5, conv16x3s2p1, pool2 or avgpool2, maybe followed by bn; 0 alone means none, "
        "and a layer of your own needs --plugin"
    )


@remember
def _pattern(template: str) -> re.Pattern[str]:
    """See registry.layer. Only padding may be 0."""
    optional = re.escape(template).replace(r"\[", "(?:").replace(r"\]", ")?")
    with_padding = optional.replace(r"\{padding\}", r"(?P<padding>\d{1,4})")
    return re.compile(re.sub(r"\\\{(\w+)\\\}", lambda name: f"(?P<{name[1]}>{COUNT})", with_padding))
