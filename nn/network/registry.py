"""The names by which settings ask for activations, layers, costs and optimizers. A plugin adds its own here."""

from collections.abc import Callable
from typing import Any, TypeVar

Array = Any  # a NumPy array, or the compiler's stand-in for one
Shape = tuple[int, ...]  # of one sample: (features,), or (height, width, channels) for an image
Class = TypeVar("Class", bound=type)

CLASSES: dict[str, dict[str, type]] = {"activation": {}, "layer": {}, "cost": {}, "optimizer": {}}
NAMES: dict[type, tuple[str, str]] = {}  # a class keeps its role and name, even when a newer one takes its place


def activation(name: str) -> Callable[[Class], Class]:
    """Marks a class with `forward(z)` and `backward(delta)`, for `--activation name`."""
    return _registering("activation", name)


def layer(word: str) -> Callable[[Class], Class]:
    """Marks a class with `__init__(shape, ...)`, `forward(x)` and `backward(delta)`, for a word of NHidden.

    In a word such as "conv{channels}x{size}[s{stride}]", each name in braces stands for a whole number that
    `__init__` receives. A part in square brackets may be left out.
    """
    return _registering("layer", word)


def cost(name: str) -> Callable[[Class], Class]:
    """Marks a class with `output(z)`, `forward(z, y)` and `backward()`, for `--cost name`."""
    return _registering("cost", name)


def optimizer(name: str) -> Callable[[Class], Class]:
    """Marks a class with `update(w, gradient, rate)`, for `--optimizer name`. Each array gets an instance."""
    return _registering("optimizer", name)


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("nn.")


def _registering(role: str, name: str) -> Callable[[Class], Class]:
    if not isinstance(name, str):
        raise TypeError(f'give the {role} a name, as in @nn.{role}("mine")')

    def register(cls: Class) -> Class:
        if is_built_in(CLASSES[role].get(name.lower(), cls)) and not is_built_in(cls):
            raise ValueError(f"there is a built-in {role} called {name!r}; give {cls.__name__} another name")
        CLASSES[role][name.lower()] = cls
        NAMES[cls] = role, name.lower()
        return cls

    return register
