"""A convolution: one small dense layer, applied to every window of an image.

forward:    z[h, w] = (the window at h, w) . filter + b
backward:   BP2 to BP4 as for a dense layer, summed over the windows

Images have the shape (m, height, width, channels). primitives.py spells out the three sums.
"""

import numpy as np

from nn.network import registry
from nn.network.primitives import convolve, filter_gradient, image_gradient
from nn.network.registry import Array, Shape


@registry.layer("conv{channels}x{size}[s{stride}][p{padding}]")
class Convolution:
    learns = ("w", "b")

    def __init__(self, shape: Shape, channels: int, size: int, stride: int = 1, padding: int = 0) -> None:
        self.size, self.stride, self.padding = size, checked_stride(shape, size, stride, padding), padding
        self.w = np.zeros((size, size, shape[-1], channels))
        self.b = np.zeros(channels)

    def forward(self, x: Array) -> Array:
        self.x = x
        return convolve(x, self.w, self.stride, self.padding) + self.b

    def backward(self, delta: Array) -> Array:
        self.db = delta.sum((0, 1, 2))
        self.dw = filter_gradient(self.x, delta, self.size, self.stride, self.padding)
        return image_gradient(delta, self.w, self.x.shape, self.stride, self.padding)


class Flatten:
    """Lays an image out as one row, for a dense layer."""

    def forward(self, x: Array) -> Array:
        self.shape = x.shape
        return x.reshape(len(x), np.prod(x.shape[1:], dtype=int))

    def backward(self, delta: Array) -> Array:
        return delta.reshape(self.shape)


def checked_stride(shape: Shape, size: int, stride: int, padding: int) -> int:
    """Refuse a window that does not fit. Any stride beyond the image gives the same one window."""
    if len(shape) != 3:
        raise ValueError("it needs an image, but comes after a layer that gives none")
    if size > min(shape[:2]) + 2 * padding:
        advice = "give --image-shape" if shape[:2] == (1, 1) else "use a smaller window, or pad, as in conv16x5p2"
        raise ValueError(f"its {size}x{size} window does not fit its {shape[0]}x{shape[1]} input; {advice}")
    if padding >= size:
        raise ValueError("its padding must be smaller than its window")
    return min(stride, max(shape[:2]) + 2 * padding)
