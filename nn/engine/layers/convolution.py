"""A convolution: a dense layer that is applied to every patch of an image. Each row of x below is one patch.

forward:   y = x w + b
backward:  dx = dy w^T, added up where patches overlap,  dw = x^T dy,  db = the sum of dy

The few weights are hard to share out between threads. So the batch is cut into a fixed number of shards, each
shard sums its own gradient, and those are added in order.
"""

import numpy as np

from nn.engine.batch import Batch, meet, share
from nn.engine.layers.weighted import Weighted
from nn.engine.product import Matrix, add_rows, count_panels, left_factor, multiply, transpose
from nn.engine.simd import Vectors, after, kernel, splat, zeros
from nn.engine.storage import Signal, Site, offsets

SHARDS = 8


class Convolution(Weighted):
    def forward(self, batch: Batch) -> None:
        patches = range(batch.start * self.patches, batch.stop * self.patches)
        multiply(self.y, self.x, self.w, self.b, 1.0, patches, range(count_panels(self.y)), range(len(self.x.columns)))

    def backward(self, batch: Batch) -> None:
        if len(self.dx.data):
            transpose(self.transposed, self.untransposed, batch)
        meet(batch)
        taps, panels = len(self.dw.rows), range(count_panels(self.dy))
        for shard in share(batch, SHARDS):
            first, last = batch.count * shard // SHARDS, batch.count * (shard + 1) // SHARDS
            for i in range(first, last):  # a sample at a time, while it is in the cache
                patches = range(i * self.patches, (i + 1) * self.patches)
                multiply(
                    self.shard_dw,
                    self.x_t,
                    self.dy,
                    self.shard_dw,
                    1.0,
                    range(shard * taps, (shard + 1) * taps),
                    panels,
                    patches,
                )
                if len(self.db):
                    add_rows(after(self.shard_db, shard * len(self.db)), self.dy, 1.0, patches, panels)
                if len(self.dx.data):
                    for k in range(i * self.size, (i + 1) * self.size, self.dx.data.lanes):
                        self.dx.data[k] = 0
                    outputs = range(len(self.dy_left.columns))
                    multiply(
                        self.dx, self.dy_left, self.w_t, self.dx, 1.0, patches, range(count_panels(self.dx)), outputs
                    )
        meet(batch)
        collect(self.dw.data, self.shard_dw.data, batch)
        collect(self.db, self.shard_db, batch)

    def __init__(self, site: Site, x: Signal) -> None:
        corners, window = x.windows(site.options["kernel_size"], site.options["stride"], site.shape)
        super().__init__(site, x, (offsets((site.samples, x.size))[:, None] + corners).ravel(), window)
        self.patches, self.size = len(corners), x.size
        lanes, size, dtype = self.db.lanes, len(self.dw.data.scalars), x.values.dtype
        rows = (offsets((SHARDS, size))[:, None] + self.dw.rows).ravel()
        self.shard_dw = Matrix(Vectors(zeros(SHARDS * size, dtype), lanes), rows, self.dw.columns)
        self.shard_db = Vectors(zeros(SHARDS * len(self.db.scalars), dtype), lanes)
        self.x_t = left_factor(x.values, np.tile(self.x_t.rows, SHARDS), self.x_t.columns)


@kernel
def collect(target: Vectors, shards: Vectors, batch: Batch) -> None:
    """Add the shards' gradients to the target, and clear them."""
    for part in share(batch, len(target) // target.lanes):
        i, summed = part * target.lanes, splat(target, 0)
        for shard in range(SHARDS):
            summed += shards[shard * len(target) + i]
            shards[shard * len(target) + i] = 0
        target[i] += batch.scale * summed
