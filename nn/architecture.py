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


@dataclass(frozen=True)
class Module:
    kind: str  # its class in torch.nn
    shape: Shape  # of its output
    options: dict[str, Any] = field(default_factory=dict)  # that class's arguments
    tensors: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the shape of each that it stores

    @property
    def parameters(self) -> int:
        return sum(math.prod(self.tensors[role]) for role in ("weight", "bias") if role in self.tensors)

    @property
    def multiply_adds(self) -> int:
        weight = self.tensors.get("weight", ())
        return math.prod(weight) * self.shape[0] * self.shape[1] if len(weight) > 1 else 0


def linear(shape: Shape, neurons: int) -> Module:
    inputs = math.prod(shape)
    options = {"in_features": inputs, "out_features": neurons}
    return Module("Linear", (1, 1, neurons), options, {"weight": (neurons, inputs), "bias": (neurons,)})


def design(settings: Settings, shape: Shape, outputs: int) -> list[Module]:
    if settings.augments and min(shape[:2]) < 2:
        raise Error("augmentation needs images; give --image-shape")
    modules: list[Module] = []
    for word in [] if settings.hidden == "0" else settings.hidden.split(","):
        if not re.fullmatch(r" *[1-9]\d{0,17} *", word):
            raise Error(f"NHidden must be like 30 or 256,128, or 0 for no hidden layer, not {settings.hidden!r}")
        modules.append(linear(shape, int(word)))
        shape = modules[-1].shape
        modules.append(Module(ACTIVATIONS[settings.activation], shape))
        if settings.dropout:
            modules.append(Module("Dropout", shape, {"p": settings.dropout}))
    modules.append(linear(shape, outputs))
    if settings.cost == "quadratic":
        modules.append(Module("Sigmoid", modules[-1].shape))
    limits.check(sum(module.parameters for module in modules), limits.PARAMETERS, "weights and biases")
    return modules
