"""Augmentation: each image is shifted, rotated, scaled and bent anew whenever it is trained on.

Each pixel of the result is read from somewhere else in the original, between four pixels. The bending is a
smooth random field, as in Simard, Steinkraus and Platt (2003): Gaussian bumps on a grid, with random heights.
"""

import math

import numpy as np

from nn.engine.batch import Batch
from nn.engine.dice import bits, uniform
from nn.engine.simd import Vector, after, kernel, padded, splat, vectors, where, zeros
from nn.engine.storage import Signal
from nn.settings import Settings

BUMPS = 8  # along each side; each is a seventh of the side wide, which is Simard's 4 pixels on MNIST


class Distort:
    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            choose_sources(self, batch.thread, bits(self.key[0], ~(batch.position + i)))
            for channel in range(self.channels):
                resample(self, batch.thread, i * self.size + channel)

    def __init__(self, x: Signal, settings: Settings, key: np.ndarray, threads: int) -> None:
        self._output, dtype = x, x.values.dtype
        self.height, self.width, self.channels = height, width, _ = x.shape
        self.x, self.size, self.pitch, self.key = x.values, x.size, x.pitch, key
        self.shift, self.zoom, self.elastic = settings.shift, settings.zoom, settings.elastic
        self.half_turn = math.tan(math.radians(settings.rotation) / 2)
        self.line = line = padded(width, dtype)
        self.across = vectors((np.arange(line) - (width - 1) / 2).astype(dtype))
        self.bumps_across, self.bumps_down = vectors(_bumps(width, line, dtype)), _bumps(height, height, dtype)
        self.room = padded((height + 2 * BUMPS + 3) * (line + 3), dtype)  # for each thread, in each of these
        self.ridges, self.from_x, self.from_y = (vectors(zeros(threads * self.room, dtype)) for _ in range(3))
        self.framed = zeros(threads * self.room, dtype)


def _bumps(count: int, room: int, dtype: np.dtype) -> np.ndarray:
    """Each bump's height at each pixel, such that the squares sum to 1."""
    heights = np.exp(-0.5 * (np.linspace(0, BUMPS - 1, count) - np.arange(BUMPS)[:, None]) ** 2)
    return np.pad(heights / np.linalg.norm(heights, axis=0), ((0, 0), (0, room - count))).astype(dtype).ravel()


@kernel
def choose_sources(d: Distort, thread: int, key: int) -> None:
    """Fill from_x and from_y with the place that each pixel is read from."""
    ridges, from_x, from_y = (
        after(d.ridges, thread * d.room),
        after(d.from_x, thread * d.room),
        after(d.from_y, thread * d.room),
    )
    t = d.half_turn * uniform(key, 0)  # the tangent of half the angle
    cos, sin = (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)
    wide, tall = 1 + d.zoom * uniform(key, 1), 1 + d.zoom * uniform(key, 2)
    centre_x = (d.width - 1) / 2 + d.shift * uniform(key, 3)
    centre_y = (d.height - 1) / 2 + d.shift * uniform(key, 4)
    for j in range(0, d.line, ridges.lanes):
        for ridge in range(2 * BUMPS):  # a row of bumps, summed: first those that bend x, then those that bend y
            summed = splat(ridges, 0)
            for bump in range(BUMPS):
                summed += uniform(key, 5 + ridge * BUMPS + bump) * d.bumps_across[bump * d.line + j]
            ridges[ridge * ridges.lanes] = summed * (d.elastic * 3**0.5)  # a uniform draw's variance is a third
        for row in range(d.height):
            down = row - (d.height - 1) / 2
            x = d.across[j] * (cos / wide) + (centre_x - down * (sin / tall))
            y = d.across[j] * (sin / wide) + (centre_y + down * (cos / tall))
            for bump in range(BUMPS):
                x += d.bumps_down[bump * d.height + row] * ridges[bump * ridges.lanes]
                y += d.bumps_down[bump * d.height + row] * ridges[(BUMPS + bump) * ridges.lanes]
            from_x[row * d.line + j], from_y[row * d.line + j] = into_frame(x, d.width), into_frame(y, d.height)


@kernel
def into_frame(place: Vector, side: int) -> Vector:
    """The image is read inside a blank frame, on which everything outside it lands."""
    return where(place > -1, where(place < side, place + 1, side + 1), 0)


@kernel
def resample(d: Distort, thread: int, first: int) -> None:
    image, framed = after(d.x, first), after(d.framed, thread * d.room)
    from_x, from_y = after(d.from_x.scalars, thread * d.room), after(d.from_y.scalars, thread * d.room)
    width, pitch, line = d.width, d.pitch, d.line
    for row in range(d.height):
        for j in range(width):
            framed[(row + 1) * (width + 3) + j + 1] = image[(row * width + j) * pitch]
    for row in range(d.height):
        for j in range(width):
            x, y = from_x[row * line + j], from_y[row * line + j]
            right, down = x - np.float32(int(x)), y - np.float32(int(y))
            above = after(framed, int(y) * (width + 3) + int(x))
            top = above[0] + right * (above[1] - above[0])
            bottom = above[width + 3] + right * (above[width + 4] - above[width + 3])
            image[(row * width + j) * pitch] = top + down * (bottom - top)
