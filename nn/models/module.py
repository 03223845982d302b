"""What a layer is, without its values: its class, its arguments, its shapes, and the layers inside it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nn import limits, plugins
from nn.errors import Error
from nn.network import containers, registry
from nn.network.attention import Attention
from nn.network.backpropagation import Chain
from nn.network.normalisation import without_bias
from nn.network.recurrent import Recurrent
from nn.network.registry import Array, Shape, instance, parameters_of

CONTAINERS = (Chain, containers.Residual, containers.Branches)


@dataclass(frozen=True)
class Module:
    cls: type
    takes: Shape  # the shape of one sample
    arguments: dict[str, Any]
    has_bias: bool = True
    shape: Shape = ()  # of its output
    name: str = ""  # if it is inside another, and keeps arrays: how their names start, such as "conv1."
    children: tuple["Module", ...] = ()
    # These count the layers inside it too.
    arrays: dict[str, Shape] = field(default_factory=dict)  # that it keeps, such as "w" or "conv1.w"
    parameters: int = 0  # how many of their numbers are learned
    multiply_adds: int = 0  # in one sample's forward pass
    values: int = 0  # about how many numbers that pass makes

    @classmethod
    def of(cls, layer_class: type, takes: Shape, has_bias: bool = True, **arguments: Any) -> "Module":
        """The shapes are found by running the layer. A built-in one can run on no samples at all."""
        module = cls(layer_class, takes, arguments, has_bias)
        with plugins.blamed(layer_class):
            try:
                layer = module.build()
            except (MemoryError, OverflowError):
                raise Error(f"it has more weights than the limit of {limits.PARAMETERS:,}") from None
            limits.check(_parameters(layer), limits.PARAMETERS, "weights and biases")
            found = _Survey(layer, takes, samples=0 if registry.is_built_in(layer_class) else 2).module(layer)
            return replace(found, arguments=arguments | found.arguments, has_bias=has_bias)

    def build(self) -> Any:
        layer = instance(self.cls, self.takes, **self.arguments)
        return layer if self.has_bias else without_bias(layer)

    @property
    def key(self) -> tuple:
        return self.cls, self.takes, tuple(self.arguments.items()), self.has_bias

    def tree(self, depth: int = 0) -> Iterator[tuple[int, "Module"]]:
        """It and all that are inside it, each with how deep it lies."""
        yield depth, self
        for child in self.children:
            yield from child.tree(depth + 1)


def every_module(modules: list[Module]) -> list[Module]:
    return [each for module in modules for _, each in module.tree()]


def _arrays(layer: Any) -> dict[str, np.ndarray]:
    held = ((path + name, x) for path, part in containers.parts(layer).items() for name, x in vars(part).items())
    return {name: x for name, x in held if isinstance(x, np.ndarray)}


def _parameters(layer: Any) -> int:
    arrays, learned = _arrays(layer), containers.learned(layer)
    if isinstance(getattr(layer, "learns", ()), str) or not learned.keys() <= arrays.keys():
        raise Error('learns must name arrays that __init__ makes, as in learns = ("w", "b") or ("alpha",)')
    return sum(arrays[name].size for name in learned)


class _Survey:
    """Runs a twin of a layer once, and notes what goes into each part and what comes out."""

    def __init__(self, layer: Any, takes: Shape, samples: int) -> None:
        self.names = {id(part): name for name, part in containers.parts(layer).items()}
        self.shapes: dict[str, tuple[Shape, Shape]] = {}
        twin = containers.for_prediction(layer)
        for name, part in containers.parts(twin).items():
            part.forward = self._watched(name, part.forward)
        with np.errstate(all="ignore"):
            twin.forward(np.zeros((samples, *takes)))

    def _watched(self, name: str, forward: Any) -> Any:
        def watched(x: Array) -> Array:
            output = forward(x)
            if not isinstance(output, np.ndarray) or not output.ndim:
                raise Error("forward must return an array, with a row for each sample")
            self.shapes[name] = x.shape[1:], output.shape[1:]
            return output

        return watched

    def module(self, layer: Any) -> Module:
        name = self.names[id(layer)]
        takes, shape = self.shapes.get(name, ((), ()))
        inside = layer.layers if isinstance(layer, CONTAINERS) else dict(containers.children(layer)).values()
        children = tuple(map(self.module, inside))
        own = [x for x in vars(layer).values() if isinstance(x, np.ndarray)]
        work, values = _own_work(layer, takes, shape)
        cls: Any = type(layer)
        is_built_in, numbers = registry.is_built_in(cls), [key for key, x in vars(layer).items() if np.isscalar(x)]
        return Module(
            cls=cls,
            takes=takes,
            arguments={key: vars(layer)[key] for key in parameters_of(cls) if is_built_in and key in numbers},
            has_bias=not isinstance(getattr(layer, "b", None), int),
            shape=shape,
            name=name if own else "",
            children=children,
            arrays={key: x.shape for key, x in _arrays(layer).items()},
            parameters=_parameters(layer),
            multiply_adds=work + sum(child.multiply_adds for child in children),
            values=values + sum(child.values for child in children),
        )


def _own_work(layer: Any, takes: Shape, shape: Shape) -> tuple[int, int]:
    """The multiply-adds and the values, without those of the layers inside it."""
    weights = sum(x.size for name, x in vars(layer).items() if name[0] == "w" and getattr(x, "ndim", 0) > 1)
    if isinstance(layer, Recurrent):
        return takes[0] * weights, takes[0] * 2 * len(layer.bx)
    if isinstance(layer, Attention):
        return 2 * takes[0] * math.prod(takes), layer.heads * takes[0] ** 2
    return weights * math.prod(shape[:-1]), math.prod(shape)  # each weight is used once for each pixel or token
