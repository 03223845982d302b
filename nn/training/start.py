"""A new network's starting weights."""

import math
from typing import Any

import numpy as np

from nn.models import pytorch
from nn.models.architecture import design
from nn.models.module import Module
from nn.models.network import Network
from nn.network.registry import Shape
from nn.settings import Settings
from nn.training.seeds import Purpose, generator


def new_network(settings: Settings, shape: Shape, outputs: int) -> Network:
    """Matrices of weights `w`, and their biases `b`, are drawn as `init` says. The rest start as their layers say."""
    modules, random, tensors = design(settings, shape, outputs), generator(settings.seed, Purpose.START), {}
    layers = [_built(module, [settings.seed % 2**32, number]) for number, module in enumerate(modules)]
    slots = list(pytorch.slots(modules))
    for slot, layer in zip(slots, pytorch.holders(slots, layers), strict=True):
        shape_in_file = slot.shape_in_file
        is_drawn = slot.attribute in ("w", "b") and np.ndim(getattr(layer, "w", 0)) > 1
        if deviation := getattr(layer, "deviations", {}).get(slot.attribute):
            tensor = random.normal(0, deviation, shape_in_file)
        elif is_drawn and settings.init in (None, "normal"):
            tensor = random.standard_normal(shape_in_file)  # the assignment's N(0, 1)
        elif is_drawn and slot.attribute == "w":
            tensor = random.normal(0, _deviation(shape_in_file, settings), shape_in_file)
        else:
            tensor = slot.for_file(getattr(layer, slot.attribute))
        tensors[slot.name] = tensor if slot.is_a_count else tensor.astype(settings.precision)
    return Network(shape, modules, tensors)


def _built(module: Module, seed: list[int]) -> Any:
    """A plugin that starts its arrays with np.random.randn follows the seed too."""
    callers_state = np.random.get_state()
    np.random.seed(seed)
    try:
        return module.build()
    finally:
        np.random.set_state(callers_state)


def _deviation(shape: Shape, settings: Settings) -> float:
    """Such that values keep their size from layer to layer. He's rule allows for ReLU's dropping half of them."""
    fan_in, fan_out = math.prod(shape[1:]), math.prod(shape[:1] + shape[2:])
    return float(np.sqrt(2 / fan_in if settings.init == "he" else 2 / (fan_in + fan_out)))
