"""The two ends of a pass: the samples that feed the first layer, and the outputs that a prediction keeps."""

from dataclasses import dataclass

import numpy as np

from nn.engine.batch import Batch, meet, own
from nn.engine.simd import after, kernel, prefetch, vectors, zeros
from nn.engine.storage import Signal


@dataclass(frozen=True)
class Inked:
    """Samples as their non-zero inputs: the p-th of the epoch is values[starts[p] : stops[p]], at those columns."""

    starts: np.ndarray
    stops: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int


@kernel
def fetch_ahead(x: Inked, position: int) -> None:
    """Shuffled samples lie all over memory, so ask early for one that comes soon."""
    soon = min(position + 2, len(x.starts) - 1)
    for k in range(x.starts[soon], x.stops[soon] + 16, 16):
        prefetch(x.values, k)
        prefetch(x.columns, k)


class Expand:
    """Write a batch's samples out in full, zeros included, for a first layer that reads them all."""

    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            fetch_ahead(self.x, batch.position + i)
            start, stop = self.x.starts[batch.position + i], self.x.stops[batch.position + i]
            y = after(self.y, i * self.size)
            if stop - start == self.unbroken:
                for k in range(stop - start):
                    y.scalars[k] = self.x.values[start + k]
            else:
                for k in range(0, self.size, y.lanes):
                    y[k] = 0
                for k in range(start, stop):
                    column = k - start if stop - start == self.x.width else self.x.columns[k]
                    y.scalars[self.places[column]] = self.x.values[k]

    def __init__(self, x: Inked, y: Signal) -> None:
        self._output = y
        self.x, self.y, self.size, self.places = x, vectors(y.values), y.size, y.places
        self.unbroken = x.width if y.pitch == y.shape[2] else -1  # a sample of this length is a plain copy


class Scale:
    """(x - offset) / divisor, for samples that are stored in their own units."""

    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            x = after(self.x, i * self.size)
            for k in range(0, self.size, x.lanes):
                x[k] = (x[k] - self.offset[k]) / self.divisor[k]

    def __init__(self, x: Signal, offset: np.ndarray, divisor: np.ndarray) -> None:
        self._output, self.x, self.size = x, vectors(x.values), x.size
        self.offset, self.divisor = vectors(zeros(x.size, x.values.dtype)), vectors(np.ones(x.size, x.values.dtype))
        self.offset.scalars[x.places], self.divisor.scalars[x.places] = offset, divisor


class Compress:
    """Find the non-zero inputs of a batch that was written out in full."""

    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            image, k = after(self.x, i * self.size), self.y.starts[batch.position + i]
            for column in range(self.y.width):
                self.y.columns[k], self.y.values[k] = column, image[column]
                k += image[column] != 0  # a zero is overwritten by the next input
            self.y.stops[batch.position + i] = k
        meet(batch)

    def __init__(self, x: Signal, samples: int) -> None:
        starts, room = np.arange(samples) % x.samples * x.size, len(x.values)
        self._output = Inked(starts, starts.copy(), zeros(room, np.uint16), zeros(room, x.values.dtype), len(x.places))
        self.x, self.size, self.y = x.values, x.size, self._output


class Collect:
    """Keep every batch's output."""

    def forward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.x.lanes):
            self.kept[batch.position * self.size + i] = self.x[i]

    def __init__(self, x: Signal, samples: int) -> None:
        self.x, self.size, self.kept = vectors(x.values), x.size, vectors(zeros(samples * x.size, x.values.dtype))
