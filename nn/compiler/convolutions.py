"""The three sums of a convolution, in the way that is least work for their shapes.

Each returns NotImplemented if that is just as its definition has it.
"""

from typing import Any

from nn.compiler import target, winograd
from nn.compiler.functions import compiles
from nn.compiler.layout import Shape
from nn.compiler.traced import AFTERWARDS, FUNCTIONS, Traced
from nn.compiler.winners import Unpooled

_plain_sum = FUNCTIONS["sum"]


def _tiling(any_: Traced, images: Shape, size: int, outputs: int, stride: int, border: int) -> winograd.Tiling | None:
    return winograd.best_tiling(images, size, outputs, border, target.lanes(any_.graph.dtype)) if stride == 1 else None


@compiles("convolve")
def convolve(any_: Traced, x: Any, w: Any, stride: int, border: int) -> Any:
    tiling = _tiling(any_, x.shape, len(w), w.shape[3], stride, border)
    return tiling.convolve(any_.like(x), any_.like(w)) if tiling else NotImplemented


@compiles("filter_gradient")
def filter_gradient(any_: Traced, x: Any, delta: Any, size: int, stride: int, border: int) -> Any:
    tiling = _tiling(any_, x.shape, size, delta.shape[3], stride, border)
    x, delta = any_.like(x), any_.like(delta)
    if tiling:
        return tiling.filter_gradient(x, delta)
    unpooled = any_.graph.unpooled.get(delta.node)
    if unpooled and stride == 1 and unpooled.is_less_work(size, x.shape[3]):
        return unpooled.filter_gradient(x, size, border)
    return NotImplemented


@compiles("image_gradient")
def image_gradient(any_: Traced, delta: Any, w: Any, shape: Shape, stride: int, border: int) -> Any:
    tiling = _tiling(any_, shape, len(w), w.shape[3], stride, border)
    return tiling.image_gradient(any_.like(delta), any_.like(w)) if tiling else NotImplemented


def remember_unpooling(result: Traced, delta: Any, winner: Any, _: Shape, size: int, stride: int, border: int) -> None:
    """If only sums need the result, it then never has to be worked out."""
    if not border:
        delta, winner = result.like(delta).copy(), result.like(winner).copy()
        result.graph.unpooled[result.node] = Unpooled(delta, winner, size, stride)


AFTERWARDS["unpool"] = remember_unpooling


@compiles("sum")
def sum_(any_: Traced, x: Traced, axis: Any = None, **options: Any) -> Any:
    """A convolution's biases need only the sum of each channel, which unpooling does not change."""
    unpooled = x.graph.unpooled.get(x.node)
    return _plain_sum(any_, unpooled.delta if unpooled and axis == (0, 1, 2) else x, axis, **options)
