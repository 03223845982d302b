"""Batch normalisation, of each channel over the n pixels of the batch.

forward:   y = w * u + b,  where u = (x - mean) / sqrt(variance + 1e-5)
backward:  dx = w * (dy - (db + u * dw) / n) / sqrt(variance + 1e-5),  dw = the sum of dy * u,  db = the sum of dy

Predicting uses running averages of the mean and variance. Each sample sums its own pixels, and every thread then
adds up those sums in the same order.
"""

import numpy as np

from nn.engine.batch import Batch, meet
from nn.engine.product import panel_lanes
from nn.engine.simd import Vector, Vectors, after, kernel, splat, sqrt, zeros
from nn.engine.storage import Signal, Site

EPSILON, MOMENTUM = 1e-5, 0.1


class BatchNorm:
    def forward(self, batch: Batch) -> None:
        mine, lanes = batch.thread * self.room, self.x.lanes
        if self.training:
            measure_samples(self, batch)
        for c in range(0, self.pitch, lanes):
            if self.training:
                mean, variance = measure_batch(self, batch, c)
            else:
                mean, variance = self.running_mean[c], self.running_var[c]
            self.mean[mine + c], self.inverse[mine + c] = mean, 1 / sqrt(variance + EPSILON)
            self.gain[mine + c] = self.w[c] * self.inverse[mine + c]
        for pixel in range(batch.start * self.pixels, batch.stop * self.pixels):
            x, y = after(self.x, pixel * self.pitch), after(self.y, pixel * self.pitch)
            for c in range(0, self.pitch, lanes):
                y[c] = self.gain[mine + c] * (x[c] - self.mean[mine + c]) + self.b[c]

    def backward(self, batch: Batch) -> None:
        mine, lanes, n = batch.thread * self.room, self.x.lanes, batch.count * self.pixels
        for i in range(batch.start, batch.stop):
            for c in range(0, self.pitch, lanes):
                dw = db = splat(self.x, 0)
                for pixel in range(i * self.pixels, (i + 1) * self.pixels):
                    dy = self.delta[pixel * self.pitch + c]
                    dw += dy * (self.x[pixel * self.pitch + c] - self.mean[mine + c])
                    db += dy
                self.sample_dw[i * self.pitch + c], self.sample_db[i * self.pitch + c] = dw * self.inverse[mine + c], db
        meet(batch)
        for c in range(0, self.pitch, lanes):
            dw, db = (
                over_samples(self.sample_dw, self.pitch, batch, c),
                over_samples(self.sample_db, self.pitch, batch, c),
            )
            self.slope[mine + c], self.level[mine + c] = self.inverse[mine + c] * dw / n, db / n
            if batch.thread == 0:
                self.dw[c] += batch.scale * dw
                self.db[c] += batch.scale * db
        for pixel in range(batch.start * self.pixels, batch.stop * self.pixels):
            x, delta = after(self.x, pixel * self.pitch), after(self.delta, pixel * self.pitch)
            for c in range(0, self.pitch, lanes):
                explained = self.level[mine + c] + (x[c] - self.mean[mine + c]) * self.slope[mine + c]
                delta[c] = self.gain[mine + c] * (delta[c] - explained)

    def __init__(self, site: Site, x: Signal) -> None:
        self._output = y = x.with_new_values()
        dtype, channels = x.values.dtype, np.arange(x.shape[2])
        self.training, self.pixels, self.pitch, self.room = site.training, x.size // x.pitch, x.pitch, x.pitch + 32

        def view(array: np.ndarray) -> Vectors:
            return Vectors(array, panel_lanes(x.pitch, dtype))

        w, b = (site.parameter(role, x.pitch, channels) for role in ("weight", "bias"))
        self.x, self.y, self.delta = view(x.values), view(y.values), view(x.errors)
        self.w, self.dw, self.b, self.db = view(w.values), view(w.target), view(b.values), view(b.target)
        self.running_mean, self.running_var = (
            view(site.statistic(f"running_{role}", x.pitch, channels)) for role in ("mean", "var")
        )
        self.batches_seen = site.statistic("num_batches_tracked", 1, np.array(0))
        self.sample_mean, self.sample_squares, self.sample_dw, self.sample_db = (
            view(zeros(site.samples * x.pitch, dtype)) for _ in range(4)
        )
        # Each thread has its own copy of these.
        self.mean, self.inverse, self.gain, self.slope, self.level = (
            view(zeros(site.threads * self.room, dtype)) for _ in range(5)
        )


@kernel
def over_samples(sums: Vectors, pitch: int, batch: Batch, c: int) -> Vector:
    summed = splat(sums, 0)
    for i in range(batch.count):
        summed += sums[i * pitch + c]
    return summed


@kernel
def measure_samples(layer: BatchNorm, batch: Batch) -> None:
    """Each sample's mean, and its squared distances from that."""
    for i in range(batch.start, batch.stop):
        for c in range(0, layer.pitch, layer.x.lanes):
            x = after(layer.x, i * layer.pixels * layer.pitch + c)
            summed = squares = splat(x, 0)
            for pixel in range(layer.pixels):
                distance = x[pixel * layer.pitch] - x[0]  # from a value that is near the mean, so that little cancels
                summed += distance
                squares += distance * distance
            layer.sample_mean[i * layer.pitch + c] = x[0] + summed / layer.pixels
            layer.sample_squares[i * layer.pitch + c] = squares - summed * summed / layer.pixels
    meet(batch)
    if batch.thread == 0:
        layer.batches_seen[0] += 1


@kernel
def measure_batch(layer: BatchNorm, batch: Batch, c: int) -> tuple[Vector, Vector]:
    """The batch's mean and variance, which also go into the running averages."""
    n, mean = batch.count * layer.pixels, over_samples(layer.sample_mean, layer.pitch, batch, c) / batch.count
    squares = over_samples(layer.sample_squares, layer.pitch, batch, c)
    for i in range(batch.count):
        distance = layer.sample_mean[i * layer.pitch + c] - mean
        squares += layer.pixels * distance * distance
    if batch.thread == 0 and n > 1:
        layer.running_mean[c] += MOMENTUM * (mean - layer.running_mean[c])
        layer.running_var[c] += MOMENTUM * (squares / (n - 1) - layer.running_var[c])
    return mean, squares / n
