"""A fully connected layer.

forward:   y = x w + b
backward:  dx = dy w^T,  dw = x^T dy,  db = the sum of dy over the batch
"""

import numpy as np

from nn.engine.batch import Batch, meet, share, share_grid, share_samples
from nn.engine.layers.weighted import Weighted
from nn.engine.product import add_rows, count_panels, multiply, transpose
from nn.engine.storage import Signal, Site, offsets


class Dense(Weighted):
    def forward(self, batch: Batch) -> None:
        meet(batch)
        samples, panels = share_samples(batch, count_panels(self.y))
        multiply(self.y, self.x, self.w, self.b, 1.0, samples, panels, range(len(self.x.columns)))
        meet(batch)

    def backward(self, batch: Batch) -> None:
        if len(self.dx.data):
            transpose(self.transposed, self.untransposed, batch)
        meet(batch)
        if len(self.dx.data):
            samples, panels = share_samples(batch, count_panels(self.dx))
            outputs = range(len(self.dy_left.columns))
            multiply(self.dx, self.dy_left, self.w_t, self.zero, 1.0, samples, panels, outputs)
        inputs, panels = share_grid(batch, len(self.dw.rows), count_panels(self.dw))
        multiply(self.dw, self.x_t, self.dy, self.dw, batch.scale, inputs, panels, range(batch.count))
        if len(self.db):
            add_rows(self.db, self.dy, batch.scale, range(batch.count), share(batch, count_panels(self.dy)))
        meet(batch)

    def __init__(self, site: Site, x: Signal) -> None:
        height, width, _ = x.shape
        super().__init__(site, x, rows=offsets((site.samples, x.size)), window=np.arange(height * width) * x.pitch)
