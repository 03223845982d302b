"""Layers that are made of other layers. `Chain`, in backpropagation.py, is the third.

Residual:   y = main(x) + shortcut(x)           both get the whole error, and what they pass back is added
Branches:   y = each branch(x), side by side    each gets its own channels' error, and what they pass back is added
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from nn.network.backpropagation import Chain
from nn.network.registry import Array, Shape


class Residual:
    """The layers have only to learn a change to x, and the error always has a short way back (He and others, 2016)."""

    def __init__(self, main: Any, shortcut: Any = None) -> None:
        self.layers = main, shortcut or Chain()  # a chain of no layers changes nothing

    def forward(self, x: Array) -> Array:
        main, shortcut = self.layers
        return main.forward(x) + shortcut.forward(x)

    def backward(self, delta: Array) -> Array:
        main, shortcut = self.layers
        return main.backward(delta) + shortcut.backward(delta)


class Branches:
    def __init__(self, *layers: Any) -> None:
        self.layers = layers

    def forward(self, x: Array) -> Array:
        outputs = [layer.forward(x) for layer in self.layers]
        self.ends = np.cumsum([output.shape[-1] for output in outputs]).tolist()  # of each one's channels
        return np.concatenate(outputs, axis=-1)

    def backward(self, delta: Array) -> Array:
        shares = np.split(delta, self.ends[:-1], axis=-1)
        return sum(layer.backward(share) for layer, share in zip(self.layers, shares, strict=True))


def shape_after(layer: Any, shape: Shape) -> Shape:
    """Of what a layer makes of one sample of this shape."""
    with np.errstate(all="ignore"):
        return tuple(for_prediction(layer).forward(np.zeros((0, *shape))).shape[1:])


def children(layer: Any) -> Iterator[tuple[str, Any]]:
    """The layers that it holds, each with its name, as PyTorch has it. Those in `layers` have only numbers."""
    for name, held in vars(layer).items():
        for path, child in _layers_in(held, name):
            yield path.removeprefix("layers."), child


def _layers_in(thing: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(thing, list | tuple | dict):
        for key, each in thing.items() if isinstance(thing, dict) else enumerate(thing):
            yield from _layers_in(each, f"{name}.{key}")
    elif _is_a_layer(thing):
        yield name, thing


def _is_a_layer(thing: Any) -> bool:
    return hasattr(type(thing), "forward") and hasattr(type(thing), "backward")


def parts(layer: Any) -> dict[str, Any]:
    """The layer, as "", and all that are inside it, as "conv1." and so on. Each has the first name that leads to it."""
    found = {id(layer): ("", layer)}
    for name, child in children(layer):
        for rest, part in parts(child).items():
            found.setdefault(id(part), (f"{name}.{rest}", part))
    return dict(found.values())


def learned(layer: Any) -> dict[str, tuple[Any, str]]:
    """Each array that is trained, such as "conv1.w", with its own layer and its name there."""
    return {path + name: (part, name) for path, part in parts(layer).items() for name in getattr(part, "learns", ())}


def for_prediction(layer: Any) -> Any:
    """A twin, with the same arrays. In it each part that has a `predict` uses that in the place of `forward`."""
    arrays = [x for part in parts(layer).values() for x in vars(part).values() if hasattr(x, "shape")]
    twin = copy.deepcopy(layer, {id(x): x for x in arrays})
    for part in parts(twin).values():
        if hasattr(part, "predict"):
            part.forward = copy.copy(part).predict  # of a copy, as predict may call the real forward
    return twin
