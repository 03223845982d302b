"""The names by which settings ask for activations, layers, costs and optimizers. A plugin adds its own here."""

import inspect
from collections.abc import Callable
from functools import cache as remember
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


@remember
def parameters_of(cls: Any) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(cls).parameters)


def instance(cls: Any, first: Any, **arguments: Any) -> Any:
    """A class that has no use for its first argument, such as the shape, need not take it.

    One with a default, as in ELU's `alpha=1.0`, is the class's own business.
    """
    asks_for_it = any(each.default is each.empty for each in parameters_of(cls).values())
    return cls(first, **arguments) if asks_for_it else cls(**arguments)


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
