"""The few operations that NumPy has no fast spelling for.

Each definition here is the operation's meaning, and is what `--engine numpy` runs. The compiler may get the same
numbers in a quicker way.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from nn.network.registry import Array, Shape

WINDOW = (3, 4)  # the axes of `patches` that run over one window
RANDOM_BITS = 24  # as many as a float32 holds exactly


def primitive(definition: Callable[..., Array]) -> Callable[..., Array]:
    """Let an array that is not NumPy's take over the call, as NumPy's own functions do."""

    @wraps(definition)
    def call(*arguments: Any) -> Array:
        for x in arguments:
            if hasattr(x, "__array_function__") and not isinstance(x, np.ndarray):
                return x.__array_function__(call, (), arguments, {})
        return definition(*arguments)

    return call


def padded(images: Array, border: int, fill: float = 0) -> Array:
    borders = [(0, 0), (border, border), (border, border), (0, 0)]
    return np.pad(images, borders, constant_values=fill) if border else images


def patches(images: Array, size: int, stride: int) -> Array:
    """Every window of some images, without a copy: [m, h, w, i, j, c] is pixel (i, j) of the window at (h, w)."""
    windows = np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(1, 2))
    return np.moveaxis(windows[:, ::stride, ::stride], 3, 5)


@primitive
def add_patches(windows: Array, shape: Shape, stride: int, border: int) -> Array:
    """The way back from `patches(padded(...))`: images of this shape, in which each pixel sums what lies on it."""
    m, down, across, size, _, channels = windows.shape
    height, width = shape[1:3]
    images = np.zeros((m, height + 2 * border, width + 2 * border, channels), windows.dtype)
    for i, j in np.ndindex(size, size):
        images[:, i : i + down * stride : stride, j : j + across * stride : stride] += windows[:, :, :, i, j]
    return images[:, border : border + height, border : border + width]


def places(size: int) -> Array:
    """A number for each pixel of a window, in reading order."""
    return np.arange(size**2).reshape(size, size, 1)


@primitive
def unpool(delta: Array, winner: Array, shape: Shape, size: int, stride: int, border: int) -> Array:
    """Images of this shape, in which the pixel at each window's winning place gets that window's delta."""
    delta, winner = np.expand_dims(delta, WINDOW), np.expand_dims(winner, WINDOW)
    return add_patches(delta * (places(size) == winner), shape, stride, border)


@primitive
def convolve(x: Array, w: Array, stride: int, border: int) -> Array:
    """Each window of x, times each filter w[:, :, :, o], summed."""
    return np.einsum("mhwijc,ijco->mhwo", patches(padded(x, border), len(w), stride), w, optimize=True)


@primitive
def filter_gradient(x: Array, delta: Array, size: int, stride: int, border: int) -> Array:
    """dC/dw of a convolution: BP4, summed over every window."""
    return np.einsum("mhwijc,mhwo->ijco", patches(padded(x, border), size, stride), delta, optimize=True)


@primitive
def image_gradient(delta: Array, w: Array, shape: Shape, stride: int, border: int) -> Array:
    """dC/dx of a convolution: BP2 for each window, added up where the windows overlap."""
    return add_patches(np.einsum("mhwo,ijco->mhwijc", delta, w, optimize=True), shape, stride, border)


@primitive
def mostly_zeros(x: Array) -> Array:
    """x itself. It tells the compiler that products with x should skip its zeros."""
    return x


@primitive
def scramble(key: Array, number: Array) -> Array:
    """A whole number below 2^24 that looks random, from two others. The constants are Wellons's lowbias32."""
    with np.errstate(over="ignore"):  # the products are meant to wrap around
        z = np.asarray(key).astype(np.uint32) * np.uint32(0x9E3779B1) + np.asarray(number).astype(np.uint32)
        z = (z ^ (z >> 16)) * np.uint32(0x7FEB352D)
        z = (z ^ (z >> 15)) * np.uint32(0x846CA68B)
    return ((z ^ (z >> 16)) >> (32 - RANDOM_BITS)).astype(np.asarray(key).dtype)


def uniform(key: Array, shape: Shape) -> Array:
    """Random numbers from 0 to 1. They depend only on the key and their place, so any thread draws the same ones."""
    for axis, size in enumerate(shape):
        key = scramble(key, np.arange(size).reshape(size, *[1] * (len(shape) - 1 - axis)))
    return key / 2**RANDOM_BITS
