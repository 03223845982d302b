"""The filters' gradient in a convolution that is pooled. Only the pixel that won each window has an error."""

from typing import Any, NamedTuple

import numpy as np

from nn.compiler import products, target
from nn.compiler.layout import Layout
from nn.compiler.traced import Traced

OVERHEAD = 2  # instructions to find a winner and fetch its error, or to give a loser its 0


class Unpooled(NamedTuple):
    """An error, as the arguments of the primitive `unpool` that made it."""

    delta: Traced
    winner: Traced
    size: int
    stride: int

    def is_less_work(self, size: int, inputs: int) -> bool:
        """Than going through every pixel, for filters of this size on this many channels."""
        outputs, lanes = self.delta.shape[3], target.lanes(self.delta.graph.dtype)
        by_winners = outputs * (size + OVERHEAD) * target.pieces_of(size * inputs, lanes)
        by_pixels = self.stride**2 * (size**2 * inputs + OVERHEAD) * target.pieces_of(outputs, lanes)
        return by_winners < by_pixels

    def filter_gradient(self, x: Traced, size: int, border: int) -> Any:
        """The batch is summed in shards, as a long product is."""
        graph, inputs, (samples, down, across, outputs) = x.graph, x.shape[3], self.delta.shape
        sides = [(0, 0), (border, border), (border * inputs, border * inputs)]
        rows: Any = np.pad(x.reshape(samples, x.shape[1], -1), sides)
        images = graph.in_memory(graph.with_adjacent_columns(rows.node))
        between_samples, pitch, _ = images.place.strides
        # How far in memory each window's winner lies from its corner. The half keeps rounding from losing a row.
        row = np.floor((self.winner + 0.5) / self.size)
        distance = row * (pitch - self.size * inputs) + self.winner * inputs

        shards = products.largest_divisor(samples, samples * down * across // products.FEWEST_TERMS_IN_A_SHARD)
        shape, terms = (shards, outputs, size, size * inputs), (samples // shards, down, across)
        # Along the shard, the filter, its row and the numbers in that row; then the sample and the window.
        strides = between_samples * terms[0], 0, pitch, 1, between_samples, self.stride * pitch, self.stride * inputs
        factors = [graph.view(images, lambda place: Layout(place.buffer, place.offset, shape + terms, strides))]
        for each in self.delta, distance:
            by_shard = each.reshape(shards, *terms, outputs).node
            factors.append(
                graph.view(by_shard, lambda place: place.arranged((0, 4, None, None, 1, 2, 3), shape + terms))
            )
        sums = Traced(graph, graph.add("winners", tuple(factors), shape)).sum(0)
        return sums.transpose(1, 2, 0).reshape(size, size, inputs, outputs)
