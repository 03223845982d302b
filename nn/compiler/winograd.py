"""Convolution with fewer multiplications (Winograd, 1980; Lavin and Gray, 2016).

Convolving is multiplying polynomials, and that is quickest done by evaluating both at some points, multiplying the
values, and interpolating. So the result is cut into tiles of m x m pixels, each of which depends on n x n pixels of
x, where n = m + size - 1. With three small matrices, a tile is

    y = A^T [(B^T x B) * (G w G^T)] A

which takes n^2 multiplications for each pair of channels, in place of (m size)^2: 36 for 144, if m is 4 and size is 3.
The gradients are the same formula run backward. The batch is taken in shards, whose transforms stay in the cache.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from nn.compiler import operations, products, target
from nn.compiler.graph import Node
from nn.compiler.layout import Layout, Shape
from nn.compiler.traced import Traced

Factors = tuple[tuple[tuple[float, ...], ...], ...]  # matrices, whose product is the one that is meant
POINTS = (1, 2, 1 / 2)  # each is used with both signs. More of them would cost float32 too many digits.
SIZES = (3, 4, 5)  # of filters: a smaller one gains little, and a larger one rounds too much
LARGEST_SIDE = 2 * len(POINTS) + 2  # with 0 and infinity

FEWEST_TILES_IN_A_SHARD = 32  # each shard reads all the filters, and writes a gradient for them
TRANSFORM_WORK = 8  # multiply-adds that take as long as transforming one number, with its trip to memory


@cache
def matrices(tile: int, size: int) -> tuple[Factors, Factors, Factors]:
    """A, G and B^T. A and G evaluate a polynomial at each point, and B holds Lagrange's polynomials."""
    n = tile + size - 1
    points = [sign * point for point in POINTS[: (n - 1) // 2] for sign in (1, -1)] + [0] * (1 - n % 2)
    others = [[other for other in points if other != point] for point in points]
    lagrange = [np.r_[np.poly(roots)[::-1], 0] for roots in others] + [np.poly(points)[::-1]]
    at_its_point = [math.prod(point - root for root in roots) for point, roots in zip(points, others, strict=True)]

    def powers(count: int) -> np.ndarray:
        """At infinity only the highest counts."""
        return np.r_[np.vander(points, count, increasing=True), np.eye(count)[-1:]]

    # Where p gives even + odd, -p gives even - odd. Working those out first halves the additions.
    mirror = np.eye(n)
    for first in range(0, n - 2, 2):
        mirror[first : first + 2, first : first + 2] = [[1, 1], [1, -1]]
    halves = mirror / np.abs(mirror).sum(1)  # its inverse
    a, g, b = (
        tuple(tuple(map(tuple, factor.tolist())) for factor in (mirror, halves @ matrix))
        for matrix in (powers(tile), powers(size) / np.c_[[*at_its_point, 1]], np.array(lagrange))
    )
    return a, g, b


def transposed(factors: Factors) -> Factors:
    return tuple(tuple(zip(*matrix, strict=True)) for matrix in reversed(factors))


@dataclass(frozen=True)
class Tiling:
    """A convolution with a stride of 1, cut into tiles.

    Its arrays' axes are the shard s, its sample m, the tile (h, w), the place (i, j) in it, and the channels c and o.
    """

    images: Shape
    size: int
    outputs: int
    border: int
    tile: int

    @property
    def side(self) -> int:
        return self.tile + self.size - 1

    @property
    def result(self) -> Shape:
        """Its height and its width."""
        return tuple(side + 2 * self.border - self.size + 1 for side in self.images[1:3])

    @property
    def grid(self) -> Shape:
        """The shards, the samples in each, and the tiles down and across each."""
        samples, tiles = self.images[0], [target.pieces_of(side, self.tile) for side in self.result]
        fewest = target.pieces_of(max(FEWEST_TILES_IN_A_SHARD, self.images[3] // 2), math.prod(tiles))
        shards = products.largest_divisor(samples, max(2, samples // fewest))  # two, at least, for two threads
        return shards, samples // shards, *tiles

    def work(self, lanes: int) -> int:
        """Of the forward pass, in multiply-adds. The gradients take about as much each."""
        inputs, outputs = self.images[3], target.round_up(self.outputs, lanes)
        for_a_tile = inputs * outputs + TRANSFORM_WORK * (target.round_up(inputs, lanes) + outputs)
        return self.side**2 * (math.prod(self.grid) * for_a_tile + self.grid[0] * TRANSFORM_WORK * inputs * outputs)

    def convolve(self, x: Traced, w: Traced) -> Any:
        a, _, _ = matrices(self.tile, self.size)
        each = self._in_planes(np.einsum("smhwijc,cijo->smhwijo", self._spread_x(x), self._spread_filters(w)))
        return self._joined(_transformed(transposed(a), each), self.result, border=0)

    def filter_gradient(self, x: Traced, delta: Traced) -> Any:
        _, g, _ = matrices(self.tile, self.size)
        sums = np.einsum("smhwijc,smhwijo->sijco", self._spread_x(x), self._spread_delta(delta))
        sums = _placed(sums, _planes(x, sums.shape[:3], sums.shape[3:]))
        shards = _transformed(transposed(g), sums.transpose(0, 3, 1, 2, 4))
        whole = x.graph.room((len(sums), self.size, self.size, *sums.shape[3:]))
        return _placed(shards, whole.transposed((0, 3, 1, 2, 4))).transpose(0, 2, 3, 1, 4).sum(0)

    def image_gradient(self, delta: Traced, w: Traced) -> Any:
        _, _, b = matrices(self.tile, self.size)
        filters = self._spread_filters(w.swapaxes(2, 3))
        each = self._in_planes(np.einsum("smhwijo,oijc->smhwijc", self._spread_delta(delta), filters))
        return self._joined(_transformed(transposed(b), each), self.images[1:3], self.border)

    def _spread_x(self, x: Traced) -> Traced:
        """Made anew for the gradient, which is quicker than fetching it from memory."""
        return self._in_planes(_transformed(matrices(self.tile, self.size)[2], self._cut(x, self.side, self.border)))

    def _spread_delta(self, delta: Traced) -> Traced:
        def make() -> Traced:
            return self._in_planes(_transformed(matrices(self.tile, self.size)[0], self._cut(delta, self.tile, 0)))

        spread: Traced = delta.graph.once((self, delta.node), make)
        return spread

    def _spread_filters(self, w: Traced) -> Traced:
        filters = _transformed(matrices(self.tile, self.size)[1], w.transpose(2, 0, 1, 3))
        return _placed(filters, _planes(w, (self.side, self.side), w.shape[2:]).transposed((2, 0, 1, 3)))

    def _borders(self, sides: Shape, side: int, border: int) -> list[tuple[int, int]]:
        """Around images, so that squares of this side, a tile apart, fill them."""
        needed = [(tiles - 1) * self.tile + side for tiles in self.grid[2:]]
        return [(0, 0), *((border, whole - border - has) for whole, has in zip(needed, sides, strict=True)), (0, 0)]

    def _cut(self, images: Traced, side: int, border: int) -> Traced:
        whole: Any = np.pad(images, self._borders(images.shape[1:3], side, border))
        squares: Traced = whole.view(lambda place: operations.patches_of(place, side, self.tile))
        return squares.reshape(*self.grid, *squares.shape[3:])

    def _joined(self, squares: Traced, sides: Shape, border: int) -> Traced:
        borders = self._borders(sides, squares.shape[-2], border)
        shape = (self.images[0], *sides, squares.shape[-1])
        return Traced(squares.graph, operations.added_patches(squares.graph, squares.node, shape, self.tile, borders))

    def _in_planes(self, squares: Traced) -> Traced:
        """Lay it out as a matrix for each shard and each place in the square, with a row for each tile."""
        shards, *tiles = self.grid
        planes = _planes(squares, (shards, self.side, self.side), (math.prod(tiles), squares.shape[-1]))
        place = planes.transposed((0, 3, 1, 2, 4)).reshaped(squares.shape)
        assert place is not None
        return _placed(squares, place)


def best_tiling(images: Shape, size: int, outputs: int, border: int, lanes: int) -> Tiling | None:
    """None if the plain convolution is less work."""
    if size not in SIZES:
        return None
    tilings = [Tiling(images, size, outputs, border, tile) for tile in range(2, LARGEST_SIDE - size + 2)]
    best = min(tilings, key=lambda tiling: tiling.work(lanes))
    plain = images[0] * math.prod(best.result) * size**2 * images[3] * target.round_up(outputs, lanes)
    return best if best.work(lanes) < plain else None


def _transformed(factors: Factors, squares: Traced) -> Traced:
    """M t M^T, where the two axes before the last run over each square t."""
    graph, (*outer, taken, _, channels), side = squares.graph, squares.shape, len(factors[0])
    shape, rank = (*outer, side, side, channels), squares.ndim
    axes = [*range(rank - 3), None, None, rank - 1, rank - 3, rank - 2]
    source = graph.with_adjacent_columns(squares.node)
    source = graph.view(source, lambda place: place.arranged(axes, (*shape, taken, taken)))
    graph.nodes.append(Node("transform", (source,), shape, factors))
    return Traced(graph, graph.nodes[-1])


def _planes(any_: Traced, outer: Shape, matrix: Shape) -> Layout:
    """Room for matrices. Each gets an odd number of rows, or their first rows would clash in the cache."""
    return any_.graph.room((*outer, matrix[0] | 1, matrix[1])).indexed((..., slice(matrix[0]), slice(None)))


def _placed(x: Any, place: Layout) -> Traced:
    return Traced(x.graph, x.graph.placed(x.node, place))
