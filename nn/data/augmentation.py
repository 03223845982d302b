"""Augmentation: each image is shifted, rotated, scaled, bent and mirrored anew whenever it is trained on.

Each pixel of the result is read from somewhere else in the original, between four pixels. The bending is a smooth
random field, as in Simard, Steinkraus and Platt (2003): Gaussian bumps on a grid, with random heights.

This is compiled with the training step. An image has the shape (height, width x channels), so that its rows are long.
"""

import math
from collections.abc import Iterator

import numpy as np

from nn.network.primitives import scramble, uniform
from nn.network.registry import Array, Shape
from nn.settings import Settings

BUMPS = 8  # along each side; each is a seventh of the side wide, which is Simard's 4 pixels on MNIST


class Distortion:
    key: Array = 0.0  # a new one for each batch, to draw random numbers with

    def __init__(self, shape: Shape, settings: Settings) -> None:
        self.height, self.width, self.channels = shape
        self.shift, self.zoom, self.elastic, self.flip = settings.shift, settings.zoom, settings.elastic, settings.flip
        self.half_turn = math.tan(math.radians(settings.rotation) / 2)
        self.dtype = np.dtype(settings.precision)

    def forward(self, x: Array, strength: Array = 1) -> Array:
        """x has a row for each image, and so has the result."""
        from_y, from_x = self._sources(len(x), strength)
        channel, result = np.tile(np.arange(self.channels, dtype=self.dtype), self.width), 0
        for row, row_weight in _neighbours(from_y, self.height):
            for column, column_weight in _neighbours(from_x, self.width):
                places = (row * self.width + column) * self.channels + channel
                result = result + row_weight * column_weight * np.take_along_axis(x[:, None], places.astype(int), 2)
        return np.reshape(result, x.shape)

    def _sources(self, images: int, strength: Array) -> tuple[Array, Array]:
        """Where each pixel is read from: down and across."""

        def draw(number: int, *shape: int) -> Array:
            return strength * (2 * uniform(scramble(self.key, number), (images, *(shape or (1, 1)))) - 1)

        t = self.half_turn * draw(0)  # the tangent of half the angle
        cos, sin = (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)
        tall, wide = 1 + self.zoom * draw(1), 1 + self.zoom * draw(2)
        middle_y, middle_x = (self.height - 1) / 2, (self.width - 1) / 2
        down = np.arange(self.height, dtype=self.dtype)[:, None] - middle_y
        across = np.arange(self.width, dtype=self.dtype).repeat(self.channels) - middle_x
        if self.flip:
            across = np.where(draw(7) < 0, -across, across)
        y = across * (sin / wide) + (down * (cos / tall) + (middle_y + self.shift * draw(3)))
        x = across * (cos / wide) - (down * (sin / tall) - (middle_x + self.shift * draw(4)))
        if not self.elastic:
            return y, x
        size = self.elastic * math.sqrt(3)  # a uniform draw from -1 to 1 has a variance of a third
        bumps_down = (size * _bumps(self.height).T).astype(self.dtype)
        bumps_across = _bumps(self.width).repeat(self.channels, axis=1).astype(self.dtype)
        bend_y, bend_x = (bumps_down @ (draw(number, BUMPS, BUMPS) @ bumps_across) for number in (5, 6))
        return y + bend_y, x + bend_x


def _bumps(pixels: int) -> np.ndarray:
    """Each bump's height at each pixel, such that the squares sum to 1."""
    heights = np.exp(-0.5 * (np.linspace(0, BUMPS - 1, pixels) - np.arange(BUMPS)[:, None]) ** 2)
    return np.asarray(heights / np.linalg.norm(heights, axis=0))


def _neighbours(place: Array, side: int) -> Iterator[tuple[Array, Array]]:
    """The pixels on either side of a place, and the weight of each. One outside the image is blank."""
    before = np.floor(place)
    for pixel, weight in (before, before + 1 - place), (before + 1, place - before):
        inside = np.clip(pixel, 0, side - 1)
        yield inside, np.where(inside == pixel, weight, 0)
