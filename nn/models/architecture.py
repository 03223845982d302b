"""From NHidden to a list of modules, in the order of a `torch.nn.Sequential`."""

import math
import re
from collections import defaultdict
from functools import cache as remember
from typing import Any

from nn import limits, plugins
from nn.errors import Error
from nn.models.description import first_shape
from nn.models.module import CONTAINERS, Module, every_module
from nn.network import registry
from nn.network.activations import ReLU
from nn.network.attention import Patches, Transformer
from nn.network.backpropagation import Dense, Sigmoid
from nn.network.convolution import Convolution, Flatten
from nn.network.dropout import Dropout
from nn.network.normalisation import BatchNormalisation
from nn.network.pooling import GlobalAveragePooling, Pooling
from nn.network.recurrent import Recurrent
from nn.network.registry import Shape, parameters_of
from nn.settings import Settings

COUNT = r"[1-9]\d{0,17}"
LAYER = re.compile(r"\s*(?P<word>[^,]*?)\s*(?P<bn>,\s*bn\s*)?(?P<linear>,\s*linear\s*)?,")
MOST_LAYERS = 1000
BLOCKS = (*CONTAINERS, Recurrent, Patches)
NEED_AN_IMAGE = (*BLOCKS, GlobalAveragePooling)
TAKE_TOKENS = (Recurrent, Transformer, GlobalAveragePooling)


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
            before = len(modules)
            _add_hidden_layer(modules, layer, shape, settings)
            for each in every_module(modules[before:]):
                if each.cls is BatchNormalisation and settings.batch_size * math.prod(each.shape[:-1]) == 1:
                    raise Error("batch normalisation needs a batch size above 1 here")
        except ValueError as problem:
            raise Error(f"layer {number} of NHidden, {layer['word']!r}: {problem}") from None
        limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    _add_dense(modules, shape, outputs, has_bias=True)
    if settings.cost == "quadratic":  # PyTorch needs it in the list. Here the cost applies it.
        modules.append(Module.of(Sigmoid, modules[-1].shape))
    limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    return modules


def _add_hidden_layer(modules: list[Module], layer: re.Match[str], image: Shape, settings: Settings) -> None:
    word, is_dense = layer["word"], bool(re.fullmatch(COUNT, layer["word"]))
    has_bias = not layer["bn"]  # normalising would take a bias out again
    is_activated, activation = not layer["linear"], plugins.named("activation", settings.activation)
    if is_dense:
        _add_dense(modules, image, int(word), has_bias)
    else:
        cls, arguments = _meaning(word)
        if layer["linear"] and cls is not Convolution:
            raise Error("linear follows a convolution or a dense layer")
        if layer["bn"] and not issubclass(cls, Convolution | Pooling):
            raise Error("bn follows only conv, pool, avgpool or a dense layer")
        if cls is not Convolution:
            has_bias, is_activated = True, False
            if layer["bn"]:
                is_activated = _put_off_the_activation(modules, activation)
        if not modules and image[:2] == (1, 1) and registry.is_built_in(cls) and issubclass(cls, NEED_AN_IMAGE):
            raise Error("it needs images, or rows to read; give --image-shape")
        if "activation" in parameters_of(cls):
            arguments["activation"] = ReLU if activation is Sigmoid else activation  # with sigmoids it hardly learns
        if modules and issubclass(cls, TAKE_TOKENS) and issubclass((last := modules[-1]).cls, Recurrent):
            modules[-1] = Module.of(last.cls, last.takes, **last.arguments | {"every_state": True})
        modules.append(Module.of(cls, modules[-1].shape if modules else first_shape(cls, image), has_bias, **arguments))
    shape = modules[-1].shape
    if layer["bn"]:
        modules.append(Module.of(BatchNormalisation, shape))
    if is_activated:
        modules.append(Module.of(activation, shape))
    if is_dense and settings.dropout:
        modules.append(Module.of(Dropout, shape, p=settings.dropout))


def _put_off_the_activation(modules: list[Module], activation: type) -> bool:
    """In conv,pool,bn the convolution has no bias, and its activation comes last. Returns whether there was one."""
    if [module.cls for module in modules[-2:]] != [Convolution, activation]:
        return False
    modules[-2:] = [Module.of(Convolution, modules[-2].takes, has_bias=False, **modules[-2].arguments)]
    return True


def _add_dense(modules: list[Module], image: Shape, neurons: int, has_bias: bool) -> None:
    if modules and len(modules[-1].shape) > 1:
        modules.append(Module.of(Flatten, modules[-1].shape))
    takes = modules[-1].shape if modules else first_shape(Dense, image)
    modules.append(Module.of(Dense, takes, has_bias, neurons=neurons))


def has_any(hidden: str, *kinds: type) -> bool:
    """Whether NHidden has a word for a layer of one of these kinds."""
    templates = [template for template, cls in registry.CLASSES["layer"].items() if issubclass(cls, kinds)]
    return any(_pattern(each).fullmatch(word.strip()) for each in templates for word in hidden.lower().split(","))


def word_for(module: Module) -> str:
    """The word of NHidden that asks for such a module, if any does."""
    if module.cls is Dense:
        return str(module.shape[0])
    arguments = module.arguments | {"channels": module.shape[-1]}
    usual = {"stride": arguments.get("size") if issubclass(module.cls, Pooling) else 1, "padding": 0}

    def optional(part: re.Match[str]) -> str:
        name = part[2]
        return part[1] if name in arguments and arguments[name] != usual.get(name) else ""

    templates = [template for template, cls in registry.CLASSES["layer"].items() if cls is module.cls]
    if not templates:
        return ""
    return re.sub(r"\[([^]]*\{(\w+)\}[^]]*)\]", optional, templates[-1]).format_map(defaultdict(str, arguments))


def _meaning(word: str) -> tuple[type, dict[str, Any]]:
    for template, layer_class in registry.CLASSES["layer"].items():
        if found := _pattern(template).fullmatch(word):
            return layer_class, {name: int(number) for name, number in found.groupdict().items() if number}
    for template in registry.CLASSES["layer"]:
        if template.partition("{")[0] == re.split(r"\d", word)[0]:
            raise Error(f"it must be like {template}, with a number above 0 for each name")
    if word in registry.CLASSES["activation"]:
        raise Error(f"it is an activation; use --activation {word}")
    raise Error(
        "a layer is like 30, conv16x5, conv16x3s2p1, pool2 or avgpool2, maybe followed by bn, or like res32, "
        "inception64, denseblock12x4, gap, rnn128, gru128, lstm128, patches7x64 or transformer4; 0 alone means none, "
        "and a layer of your own needs --plugin"
    )


@remember
def _pattern(template: str) -> re.Pattern[str]:
    """See registry.layer. Only padding may be 0."""
    optional = re.escape(template).replace(r"\[", "(?:").replace(r"\]", ")?")
    with_padding = optional.replace(r"\{padding\}", r"(?P<padding>\d{1,4})")
    return re.compile(re.sub(r"\\\{(\w+)\\\}", lambda name: f"(?P<{name[1]}>{COUNT})", with_padding))
