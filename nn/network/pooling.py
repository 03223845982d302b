"""Pooling, which shrinks an image: each window of each channel becomes one number.

max:       y = the greatest x in the window      the first x that was the greatest gets the whole error
average:   y = the mean of the window's n x's    each x gets 1 / n of the error
gap:       the same, with the whole image as its window
"""

import numpy as np

from nn.network import registry
from nn.network.convolution import checked_stride
from nn.network.primitives import WINDOW, add_patches, padded, patches, places, unpool
from nn.network.registry import Array, Shape

WIDE_PADDING = 8  # up to this is allowed even around a tiny image


class Pooling:
    def __init__(self, shape: Shape, size: int, stride: int = 0, padding: int = 0) -> None:
        self.size, self.stride, self.padding = size, checked_stride(shape, size, stride or size, padding), padding
        if 2 * padding > size:
            raise ValueError("its padding can be at most half its window")
        if padding > max(*shape[:2], WIDE_PADDING):
            raise ValueError("its padding is wider than the image itself")


@registry.layer("pool{size}[s{stride}][p{padding}]")
@registry.layer("maxpool{size}[s{stride}][p{padding}]")
class MaxPooling(Pooling):
    def forward(self, x: Array) -> Array:
        self.shape = x.shape
        windows = patches(padded(x, self.padding, fill=-np.inf), self.size, self.stride)
        greatest = windows.max(WINDOW, keepdims=True)
        self.winner = np.where(windows == greatest, places(self.size), self.size**2 - 1).min(WINDOW)
        return greatest.squeeze(WINDOW)

    def backward(self, delta: Array) -> Array:
        return unpool(delta, self.winner, self.shape, self.size, self.stride, self.padding)


@registry.layer("avgpool{size}[s{stride}][p{padding}]")
class AveragePooling(Pooling):
    def forward(self, x: Array) -> Array:
        self.shape = x.shape
        return patches(padded(x, self.padding), self.size, self.stride).mean(WINDOW)

    def backward(self, delta: Array) -> Array:
        shares = np.expand_dims(delta, WINDOW) * np.full_like(places(self.size), 1 / self.size**2, delta.dtype)
        return add_patches(shares, self.shape, self.stride, self.padding)


@registry.layer("gap")
class GlobalAveragePooling:
    """An image becomes one pixel, and tokens become one row."""

    def __init__(self, shape: Shape) -> None:
        if len(shape) == 1:
            raise ValueError("it needs an image or tokens, but comes after a layer that gives only one row")
        self.places, self.axes = shape[:-1], tuple(range(1, len(shape)))

    def forward(self, x: Array) -> Array:
        return x.mean(self.axes, keepdims=len(self.axes) == 2)

    def backward(self, delta: Array) -> Array:
        share = np.full((*self.places, 1), 1 / np.prod(self.places), delta.dtype)
        return delta.reshape(len(delta), *[1] * len(self.axes), -1) * share
