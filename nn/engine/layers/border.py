"""The padding of a convolution or a pooling, as a layer of its own just before it.

forward:   y = x inside a border that never changes
backward:  dx = the inside of dy
"""

from nn.engine.batch import Batch
from nn.engine.simd import after
from nn.engine.storage import Signal


class Border:
    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            for row in range(self.height):
                x, y = (
                    after(self.x, i * self.x_size + row * self.x_line),
                    after(self.y, i * self.y_size + row * self.y_line),
                )
                for k in range(self.x_line):
                    y[k] = x[k]

    def backward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop if len(self.dx) else 0):
            for row in range(self.height):
                dx, dy = (
                    after(self.dx, i * self.x_size + row * self.x_line),
                    after(self.dy, i * self.y_size + row * self.y_line),
                )
                for k in range(self.x_line):
                    dx[k] = dy[k]

    def __init__(self, x: Signal, thickness: int, fill: float) -> None:
        self.height, width, channels = x.shape
        shape = self.height + 2 * thickness, width + 2 * thickness, channels
        self._output = y = Signal.make(x.samples, shape, x.values.dtype, len(x.errors) > 0, x.pitch)
        y.values[:] = fill
        self.x_size, self.x_line, self.y_size, self.y_line = x.size, width * x.pitch, y.size, shape[1] * x.pitch
        inside = thickness * (self.y_line + x.pitch)
        self.x, self.dx, self.y, self.dy = x.values, x.errors, y.values[inside:], y.errors[inside:]
