"""Pooling, over each window of each channel.

max:      y = the greatest x in the window      dx = dy for the first x that was the greatest
average:  y = the mean of the window's n x's    dx = dy / n for each of them
"""

from nn.engine.batch import Batch
from nn.engine.product import panel_lanes
from nn.engine.simd import Vectors, after, maximum, splat, where, zeros
from nn.engine.storage import Signal, Site, offsets


class Pool:
    def __init__(self, site: Site, x: Signal) -> None:
        self._output = y = site.output(needs_errors=len(x.errors) > 0)
        lanes = panel_lanes(y.pitch, y.values.dtype)
        corners, self.window = x.windows(site.options["kernel_size"], site.options["stride"], site.shape)
        self.corners = (corners[:, None] + offsets((y.pitch // lanes, lanes))).ravel()  # one for each vector of y
        self.x, self.dx, self.x_size = Vectors(x.values, lanes), Vectors(x.errors, lanes), x.size
        self.y, self.dy = Vectors(y.values, lanes), Vectors(y.errors, lanes)
        self.winners = Vectors(zeros(len(y.values), y.values.dtype), lanes)


class MaxPool(Pool):
    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            for p in range(len(self.corners)):
                x, at = after(self.x, i * self.x_size + self.corners[p]), (i * len(self.corners) + p) * self.y.lanes
                greatest, winner, place = x[0], splat(x, 0), splat(x, 0)
                for k in range(1, len(self.window)):
                    place += 1
                    winner = where(x[self.window[k]] > greatest, place, winner)
                    greatest = maximum(x[self.window[k]], greatest)
                self.y[at], self.winners[at] = greatest, winner

    def backward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop if len(self.dx) else 0):
            for k in range(i * self.x_size, (i + 1) * self.x_size, self.dx.lanes):
                self.dx[k] = 0
            for p in range(len(self.corners)):
                dx, at = after(self.dx, i * self.x_size + self.corners[p]), (i * len(self.corners) + p) * self.y.lanes
                dy, winner = self.dy[at], self.winners[at]
                for k in range(len(self.window)):
                    dx[self.window[k]] += where(winner == 0, dy, 0)
                    winner -= 1


class AveragePool(Pool):
    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            for p in range(len(self.corners)):
                x, summed = after(self.x, i * self.x_size + self.corners[p]), splat(self.x, 0)
                for k in range(len(self.window)):
                    summed += x[self.window[k]]
                self.y[(i * len(self.corners) + p) * self.y.lanes] = summed / len(self.window)

    def backward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop if len(self.dx) else 0):
            for k in range(i * self.x_size, (i + 1) * self.x_size, self.dx.lanes):
                self.dx[k] = 0
            for p in range(len(self.corners)):
                dx = after(self.dx, i * self.x_size + self.corners[p])
                dy = self.dy[(i * len(self.corners) + p) * self.y.lanes] / len(self.window)
                for k in range(len(self.window)):
                    dx[self.window[k]] += dy
