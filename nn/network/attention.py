"""The transformer (Vaswani and others, 2017), as it is used for images (Dosovitskiy and others, 2021).

A sample is some tokens, each a row of numbers. Each token makes a query q, a key k and a value v. Then

forward:    p = softmax(q k^T / sqrt(width))    how much each token attends to each of the others
            y = p v
backward:   dv = p^T delta      dp = delta v^T      ds = p * (dp - the sum of p * dp) / sqrt(width)
            dq = ds k           dk = ds^T q

Several heads do this side by side, each with its own share of the numbers.
"""

import numpy as np

from nn.network import registry
from nn.network.activations import ReLU
from nn.network.backpropagation import Chain, Dense
from nn.network.containers import Residual, shape_after
from nn.network.convolution import Convolution
from nn.network.costs import softmax
from nn.network.normalisation import LayerNormalisation
from nn.network.registry import Array, Shape, instance

MOST_TOKENS = 4096  # p has the square of this for each head of each sample


@registry.layer("patches{size}x{width}")
class Patches:
    """Each square of an image becomes a token. Attention knows no order, so each place adds numbers of its own."""

    learns = ("positions",)

    def __init__(self, shape: Shape, size: int, width: int) -> None:
        if len(shape) == 3 and size > min(shape[:2]):
            raise ValueError(f"its {size}x{size} patches do not fit its {shape[0]}x{shape[1]} input")
        self.proj = Convolution(shape, width, size, stride=size)  # one dense layer, applied to each square
        self.grid = shape_after(self.proj, shape)  # (down, across, width)
        self.positions = np.zeros((self.grid[0] * self.grid[1], width))
        self.deviations = {"positions": 0.5}  # to start with: about the size of a token's own numbers

    def forward(self, x: Array) -> Array:
        return self.proj.forward(x).reshape(len(x), *self.positions.shape) + self.positions

    def backward(self, delta: Array) -> Array:
        self.dpositions = delta.sum(0)
        return self.proj.backward(delta.reshape(len(delta), *self.grid))


class TokenDense(Dense):
    """A dense layer, applied to each token. Its gradients are summed over the tokens too."""

    def backward(self, delta: Array) -> Array:
        self.db = delta.sum((0, 1))
        self.dw = np.einsum("mti,mto->io", self.x, delta, optimize=True)
        return delta @ self.w.T


class Attention:
    def __init__(self, shape: Shape, heads: int) -> None:
        self.heads, self.width = heads, shape[-1] // heads
        self.in_proj = TokenDense(shape, 3 * shape[-1])  # makes the queries, the keys and the values
        self.out_proj = TokenDense(shape, shape[-1])  # mixes what the heads found

    def forward(self, x: Array) -> Array:
        self.q, self.k, self.v = map(self.split, np.split(self.in_proj.forward(x), 3, axis=2))
        self.p = softmax(self.q @ self.k.swapaxes(2, 3) / self.width**0.5)  # (m, heads, tokens, tokens)
        return self.out_proj.forward(self.join(self.p @ self.v))

    def backward(self, delta: Array) -> Array:
        delta = self.split(self.out_proj.backward(delta))
        dv, dp = self.p.swapaxes(2, 3) @ delta, delta @ self.v.swapaxes(2, 3)
        ds = self.p * (dp - (self.p * dp).sum(3, keepdims=True)) / self.width**0.5
        dq, dk = ds @ self.k, ds.swapaxes(2, 3) @ self.q
        return self.in_proj.backward(self.join(dq, dk, dv))

    def split(self, x: Array) -> Array:
        """From (m, tokens, all the heads' numbers) to (m, heads, tokens, width)."""
        return x.reshape(*x.shape[:2], self.heads, self.width).swapaxes(1, 2)

    def join(self, *arrays: Array) -> Array:
        """The way back, for one array or several side by side."""
        heads = np.concatenate(arrays, axis=1).swapaxes(1, 2)
        return heads.reshape(*heads.shape[:2], heads.shape[2] * self.width)


@registry.layer("transformer{heads}")
class Transformer(Chain):
    """An encoder block. Its parts have the names of PyTorch's TransformerEncoderLayer, with norm_first."""

    def __init__(self, shape: Shape, heads: int, activation: type = ReLU) -> None:
        if len(shape) != 2:
            raise ValueError("it needs tokens; put a layer such as patches7x64 before it")
        tokens, width = shape
        if width % heads:
            raise ValueError(f"its {heads} heads cannot share a token's {width} numbers evenly")
        if tokens > MOST_TOKENS:
            raise ValueError(f"its {tokens:,} tokens are more than the limit of {MOST_TOKENS:,}; use larger patches")
        self.self_attn = Attention(shape, heads)
        self.linear1, self.linear2 = TokenDense(shape, 2 * width), TokenDense((tokens, 2 * width), width)
        self.norm1, self.norm2 = LayerNormalisation(shape), LayerNormalisation(shape)
        between = instance(activation, (tokens, 2 * width))
        super().__init__(
            Residual(Chain(self.norm1, self.self_attn)),  # the tokens look at one another
            Residual(Chain(self.norm2, self.linear1, between, self.linear2)),  # then each is worked on alone
        )
