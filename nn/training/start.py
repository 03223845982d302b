"""A new network's starting weights."""

import math

import numpy as np

from nn.models import pytorch
from nn.models.architecture import design
from nn.models.network import Network
from nn.network.registry import Shape
from nn.settings import Settings
from nn.training.seeds import Purpose, generator


def new_network(settings: Settings, shape: Shape, outputs: int) -> Network:
    """Weights `w` and biases `b` are drawn as `init` says. Any other array starts as its layer made it."""
    modules, random, tensors = design(settings, shape, outputs), generator(settings.seed, Purpose.START), {}
    for slot in pytorch.slots(modules):
        if slot.attribute in ("w", "b") and settings.init in (None, "normal"):
            tensor = random.standard_normal(slot.shape_in_file)  # the assignment's N(0, 1)
        elif slot.attribute == "w":
            tensor = random.normal(0, _deviation(slot.shape_in_file, settings), slot.shape_in_file)
        else:
            tensor = slot.for_file(getattr(modules[slot.module].build(), slot.attribute))
        tensors[slot.name] = tensor if slot.is_a_count else tensor.astype(settings.precision)
    return Network(shape, modules, tensors)


def _deviation(shape: Shape, settings: Settings) -> float:
    """Such that values keep their size from layer to layer. He's rule allows for ReLU's dropping half of them."""
    fan_in, fan_out = math.prod(shape[1:]), math.prod(shape[:1] + shape[2:])
    return float(np.sqrt(2 / fan_in if settings.init == "he" else 2 / (fan_in + fan_out)))
