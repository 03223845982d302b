"""Recurrent layers, with PyTorch's equations. They read an image a row at a time, and remember in a state h.

At each step, a = x wx + bx comes from the new row, and b = h wh + bh from the state. Then, with s for the sigmoid:

RNN     h = tanh(a + b)
GRU     r, z = s(a + b)      n = tanh(a + r * b)      h = (1 - z) * n + z * h
LSTM    i, f, o = s(a + b)   g = tanh(a + b)          c = f * c + i * g      h = o * tanh(c)

Each gate has its own columns of a and b. Going backward through the steps is called backpropagation through time.
"""

import math

import numpy as np

from nn.network import registry
from nn.network.backpropagation import sigmoid
from nn.network.registry import Array, Shape

MOST_STEPS = 4096  # compiling takes some milliseconds for each


class Recurrent:
    """What the three share. `step` makes the next state, and `step_back` takes the error back through one step."""

    learns = ("wx", "wh", "bx", "bh")
    gates = 1

    def __init__(self, shape: Shape, size: int, every_state: bool = False) -> None:
        if len(shape) < 2:
            raise ValueError("it needs rows to read, but comes after a layer that gives only one")
        if shape[0] > MOST_STEPS:
            raise ValueError(f"its {shape[0]:,} rows are more than the limit of {MOST_STEPS:,}")
        self.size, self.every_state, inputs = size, every_state, math.prod(shape[1:])
        self.wx, self.wh = np.zeros((inputs, self.gates * size)), np.zeros((size, self.gates * size))
        self.bx, self.bh = np.zeros(self.gates * size), np.zeros(self.gates * size)
        self.deviations = {"wx": inputs**-0.5, "wh": (3 * size) ** -0.5}  # to start with: a state at first fades

    def forward(self, x: Array) -> Array:
        self.shape, self.x = x.shape, x.reshape(len(x), x.shape[1], len(self.wx))  # (m, steps, inputs)
        h = np.zeros((len(x), self.size), x.dtype)
        self.states, self.kept = [h], list[tuple]()
        for t in range(x.shape[1]):
            h = self.step(self.x[:, t] @ self.wx + self.bx, h @ self.wh + self.bh, h)
            self.states.append(h)
        return np.stack(self.states[1:], axis=1) if self.every_state else h

    def backward(self, delta: Array) -> Array:
        dh = 0 if self.every_state else delta  # the error of the state, as it comes back from later steps
        errors = []
        for t in reversed(range(len(self.kept))):
            da, db, dh = self.step_back(dh + delta[:, t] if self.every_state else dh, *self.kept[t])
            dh = dh + db @ self.wh.T  # BP2, to the step before
            errors.append((da, db))
        da, db = (np.stack(each, axis=1) for each in zip(*reversed(errors), strict=True))  # (m, steps, columns)
        self.dbx, self.dbh = da.sum((0, 1)), db.sum((0, 1))  # BP3 and BP4: every step used the same weights
        self.dwx = np.einsum("mti,mto->io", self.x, da, optimize=True)
        self.dwh = np.einsum("mti,mto->io", np.stack(self.states[:-1], axis=1), db, optimize=True)
        return (da @ self.wx.T).reshape(self.shape)

    def step(self, a: Array, b: Array, h: Array) -> Array:
        """Returns the new h, and adds to `kept` what `step_back` will need."""
        raise NotImplementedError

    def step_back(self, dh: Array, *kept: Array) -> tuple[Array, Array, Array]:
        """Returns the errors of a, of b, and of the old h where that was used directly."""
        raise NotImplementedError


@registry.layer("rnn{size}")
class RNN(Recurrent):
    def step(self, a: Array, b: Array, h: Array) -> Array:
        h = np.tanh(a + b)
        self.kept.append((h,))
        return h

    def step_back(self, dh: Array, *kept: Array) -> tuple[Array, Array, Array]:
        (h,) = kept
        dz = dh * (1 - h * h)
        return dz, dz, 0


@registry.layer("gru{size}")
class GRU(Recurrent):
    """The reset gate r says how much of the state goes into the new one n, and z how much is simply kept."""

    gates = 3

    def step(self, a: Array, b: Array, h: Array) -> Array:
        (a_r, a_z, a_n), (b_r, b_z, b_n) = np.split(a, 3, axis=1), np.split(b, 3, axis=1)
        r, z = sigmoid(a_r + b_r), sigmoid(a_z + b_z)
        n = np.tanh(a_n + r * b_n)
        self.kept.append((r, z, n, b_n, h))
        return (1 - z) * n + z * h

    def step_back(self, dh: Array, *kept: Array) -> tuple[Array, Array, Array]:
        r, z, n, b_n, old_h = kept
        dn = dh * (1 - z) * (1 - n * n)  # each of these is the error of a gate's net input
        dr = dn * b_n * r * (1 - r)
        dz = dh * (old_h - n) * z * (1 - z)
        return np.concatenate([dr, dz, dn], axis=1), np.concatenate([dr, dz, dn * r], axis=1), dh * z


@registry.layer("lstm{size}")
class LSTM(Recurrent):
    """The cell c is a longer memory. The gates say what goes in (i), what stays (f), and what comes out (o)."""

    gates = 4

    def forward(self, x: Array) -> Array:
        self.c, self.dc = np.zeros((len(x), self.size), x.dtype), 0  # the cell, and its error
        return super().forward(x)

    def step(self, a: Array, b: Array, h: Array) -> Array:
        i, f, g, o = np.split(a + b, 4, axis=1)
        i, f, g, o = sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
        old_c, self.c = self.c, f * self.c + i * g
        squashed = np.tanh(self.c)
        self.kept.append((i, f, g, o, old_c, squashed))
        return o * squashed

    def step_back(self, dh: Array, *kept: Array) -> tuple[Array, Array, Array]:
        i, f, g, o, old_c, squashed = kept
        dc = self.dc + dh * o * (1 - squashed * squashed)
        di, df = dc * g * i * (1 - i), dc * old_c * f * (1 - f)  # each of these is the error of a gate's net input
        dg, do = dc * i * (1 - g * g), dh * squashed * o * (1 - o)
        self.dc = dc * f  # only multiplied by f, so it can travel far back without vanishing
        dz = np.concatenate([di, df, dg, do], axis=1)
        return dz, dz, 0
