"""From NHidden to a list of modules, named and ordered as in a `torch.nn.Sequential`."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from nn import limits
from nn.errors import Error
from nn.settings import Settings

Shape = tuple[int, int, int]  # height, width, channels; a dense layer's output is (1, 1, neurons)
ACTIVATIONS = {"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "ReLU"}
COUNT = r"[1-9]\d{0,17}"
STEPPING = rf"(?:s(?P<stride>{COUNT}))?(?:p(?P<padding>\d{{1,4}}))?"
CONVOLUTION = re.compile(rf"conv(?P<channels>{COUNT})x(?P<size>{COUNT}){STEPPING}")
POOLING = re.compile(rf"(?P<kind>max|avg)?pool(?P<size>{COUNT}){STEPPING}")
LAYER = re.compile(r"\s*(?P<word>[^,]*?)\s*(?P<bn>,\s*bn\s*)?(?P<bare>,\s*linear\s*)?,")
MOST_LAYERS = 1000


@dataclass(frozen=True)
class Module:
    kind: str  # its class in torch.nn
    shape: Shape  # of its output
    options: dict[str, Any] = field(default_factory=dict)  # that class's arguments
    tensors: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the shape of each that it stores
    word: str = ""  # of NHidden, that asked for it

    @property
    def parameters(self) -> int:
        return sum(math.prod(self.tensors[role]) for role in ("weight", "bias") if role in self.tensors)

    @property
    def multiply_adds(self) -> int:
        weight = self.tensors.get("weight", ())
        return math.prod(weight) * self.shape[0] * self.shape[1] if len(weight) > 1 else 0


def input_shape(settings: Settings, width: int) -> Shape:
    """With no samples to look at: the shape that was asked for, else a grey square if one fits."""
    side = math.isqrt(width)
    shape = settings.shape or ((side, side, 1) if side**2 == width else (1, 1, width))
    if math.prod(shape) != width:
        raise Error(f"the image shape {settings.image_shape} has {math.prod(shape)} values, but a sample has {width}")
    return shape


def design(settings: Settings, shape: Shape, outputs: int) -> list[Module]:
    if settings.augments and min(shape[:2]) < 2:
        raise Error("augmentation needs images; give --image-shape")
    limits.check(settings.hidden.count(","), MOST_LAYERS, "layers")
    modules: list[Module] = []
    layers = [] if settings.hidden == "0" else list(LAYER.finditer(settings.hidden.lower().removesuffix(",") + ","))
    for number, layer in enumerate(layers, 1):
        try:
            modules += _hidden_layer(layer, modules, shape, settings)
        except Error as problem:
            raise Error(f"layer {number} of NHidden, {layer['word']!r}: {problem}") from None
        shape = modules[-1].shape
    modules += _dense(modules, shape, outputs, True, "output")
    if settings.cost == "quadratic":
        modules.append(Module("Sigmoid", modules[-1].shape))
    limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    return modules


def _hidden_layer(layer: re.Match[str], before: list[Module], shape: Shape, settings: Settings) -> list[Module]:
    word, normalised, dense = layer["word"], bool(layer["bn"]), bool(re.fullmatch(COUNT, layer["word"]))
    if parts := POOLING.fullmatch(word):
        if normalised or layer["bare"]:
            raise Error("bn and linear follow a convolution or a dense layer, not a pooling")
        return [_pooling(parts, shape, before)]
    if parts := CONVOLUTION.fullmatch(word):
        modules = [_convolution(parts, shape, before, bias=not normalised)]  # normalising would take a bias out again
    elif dense:
        modules = _dense(before, shape, int(word), not normalised, word)
    else:
        raise Error(
            "a layer is like 30, conv16x5, conv16x3s2p1, pool2 or avgpool2, maybe followed by bn; 0 alone means none"
        )
    shape = modules[-1].shape
    if normalised:
        if settings.batch_size * shape[0] * shape[1] == 1:
            raise Error("batch normalisation needs a batch size above 1 here")
        tensors: dict[str, tuple[int, ...]] = dict.fromkeys(
            ("weight", "bias", "running_mean", "running_var"), shape[2:]
        )
        kind = "BatchNorm1d" if dense else "BatchNorm2d"
        modules.append(Module(kind, shape, {"num_features": shape[2]}, tensors | {"num_batches_tracked": ()}, "bn"))
    if not layer["bare"]:
        modules.append(Module(ACTIVATIONS[settings.activation], shape))
    if dense and settings.dropout:
        modules.append(Module("Dropout", shape, {"p": settings.dropout}))
    return modules


def _weights(shape: tuple[int, ...], bias: bool) -> dict[str, tuple[int, ...]]:
    return {"weight": shape, "bias": shape[:1]} if bias else {"weight": shape}


def _is_flat(before: list[Module]) -> bool:
    return any(module.kind == "Linear" for module in before)


def _dense(before: list[Module], shape: Shape, neurons: int, bias: bool, word: str) -> list[Module]:
    inputs = math.prod(shape)
    options = {"in_features": inputs, "out_features": neurons, "bias": bias}
    linear = Module("Linear", (1, 1, neurons), options, _weights((neurons, inputs), bias), word)
    return [Module("Flatten", (1, 1, inputs)), linear] if before and not _is_flat(before) else [linear]


def _sliding(
    parts: re.Match[str], shape: Shape, before: list[Module], usual_stride: int
) -> tuple[int, int, dict[str, Any]]:
    """The height and width that a sliding window gives, and its options."""
    size, stride, padding = int(parts["size"]), int(parts["stride"] or usual_stride), int(parts["padding"] or 0)
    if _is_flat(before):
        raise Error("it needs an image, but comes after a dense layer")
    if size > min(shape[:2]) + 2 * padding:
        advice = (
            "give --image-shape"
            if shape[:2] == (1, 1) and not before
            else "use a smaller window, or pad, as in conv16x5p2"
        )
        raise Error(f"its {size}x{size} window does not fit its {shape[0]}x{shape[1]} input; {advice}")
    if padding >= size:
        raise Error("its padding must be smaller than its window")
    height, width = ((side + 2 * padding - size) // stride + 1 for side in shape[:2])
    return height, width, {"kernel_size": size, "stride": min(stride, max(shape[:2]) + 2 * padding), "padding": padding}


def _convolution(parts: re.Match[str], shape: Shape, before: list[Module], bias: bool) -> Module:
    channels, size = int(parts["channels"]), int(parts["size"])
    height, width, options = _sliding(parts, shape, before, 1)
    options = {"in_channels": shape[2], "out_channels": channels, **options, "bias": bias}
    return Module(
        "Conv2d", (height, width, channels), options, _weights((channels, shape[2], size, size), bias), parts[0]
    )


def _pooling(parts: re.Match[str], shape: Shape, before: list[Module]) -> Module:
    height, width, options = _sliding(parts, shape, before, int(parts["size"]))
    if 2 * options["padding"] > options["kernel_size"]:
        raise Error("its padding can be at most half its window")
    return Module(
        "AvgPool2d" if parts["kind"] == "avg" else "MaxPool2d", (height, width, shape[2]), options, word=parts[0]
    )
