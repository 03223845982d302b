"""The matrices of a layer that multiplies by weights: the set-up that dense layers and convolutions share."""

import numpy as np

from nn.engine.product import Matrix, left_factor, panel_lanes
from nn.engine.simd import Vectors, vectors, zeros
from nn.engine.storage import Signal, Site, offsets


def in_panels(rows: int, columns: int, lanes: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and column tables of a matrix that is stored one panel after another."""
    return offsets((rows, lanes)), offsets((columns // lanes, rows * lanes), (lanes, 1))


class Weighted:
    def __init__(self, site: Site, x: Signal, rows: np.ndarray, window: np.ndarray) -> None:
        """Each row of y is made from the pixels of x at `rows[i] + window`."""
        self._output = y = site.output()
        dtype, channels, outputs = y.values.dtype, x.shape[2], y.shape[2]
        lanes = panel_lanes(y.pitch, dtype)
        taps = (window[:, None] + np.arange(x.pitch)).ravel().astype(np.uint32)
        real = offsets((len(window), x.pitch), (channels, 1))  # the taps that are not padding
        y_rows, y_columns = offsets((len(rows), y.pitch)), offsets((y.pitch, 1))

        w_rows, w_columns = in_panels(len(taps), y.pitch, lanes)
        places = w_columns[:outputs, None, None] + w_rows[real].reshape(-1, channels).T  # output, channel, pixel
        w = site.parameter("weight", len(taps) * y.pitch, places)
        b = site.bias(y.pitch)

        self.x = left_factor(x.values, rows, taps[real])
        self.w = Matrix(Vectors(w.values, lanes), w_rows[real], w_columns)
        self.b = Matrix(Vectors(b.values, lanes), np.zeros_like(rows), y_columns)
        self.y = Matrix(Vectors(y.values, lanes), y_rows, y_columns)

        self.x_t = left_factor(x.values, taps[real], rows)
        self.dy = Matrix(Vectors(y.errors, lanes), y_rows, y_columns)
        self.dw = Matrix(Vectors(w.target, lanes), w_rows[real], w_columns)
        self.db = Vectors(b.target, lanes)

        back_lanes = panel_lanes(x.pitch, dtype) if len(x.errors) else lanes
        w_t = zeros(len(w.values) if len(x.errors) else 0, dtype)
        t_rows, t_columns = in_panels(y.pitch, len(taps), back_lanes)
        self.untransposed = Matrix(vectors(w.values), w_rows, w_columns)
        self.transposed = Matrix(vectors(w_t), t_rows, t_columns)
        self.dy_left = left_factor(y.errors, y_rows, y_columns[:outputs])
        self.w_t = Matrix(Vectors(w_t, back_lanes), t_rows, t_columns)
        self.zero = Matrix(Vectors(zeros(back_lanes, dtype), back_lanes), np.zeros_like(rows), np.zeros_like(taps))
        self.dx = Matrix(Vectors(x.errors, back_lanes), rows, taps)
