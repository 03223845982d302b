"""A fully connected first layer for inputs that are mostly zero, such as the paper around a digit.

forward:   y = b + the sum of x[k] * w[k] over the inputs k that are not zero
backward:  dw[k] = x[k] * dy for the same k,  db = dy,  both summed over the batch

The neurons are taken a panel at a time, and one vector holds a panel's weights from one input.
"""

from nn.engine.batch import Batch, meet, share, share_samples
from nn.engine.layers.weighted import in_panels
from nn.engine.product import panel_lanes
from nn.engine.simd import Vectors, after, prefetch, splat
from nn.engine.sources import Inked, fetch_ahead
from nn.engine.storage import Site

CACHE_LINE = 64


class Sparse:
    def forward(self, batch: Batch) -> None:
        x, columns, lanes = self.x.values, self.x.columns, self.w.lanes
        samples, panels = share_samples(batch, self.panels)
        for panel in range(panels.start, panels.stop):
            w = after(self.w, panel * self.x.width * lanes)
            for i in range(samples.start, samples.stop):
                if panel == panels.start:
                    fetch_ahead(self.x, batch.position + i)
                start, stop = self.x.starts[batch.position + i], self.x.stops[batch.position + i]
                even, odd = self.b[panel * lanes], splat(w, 0)  # two sums, so that neither waits for the other
                for k in range(start, stop - 1, 2):
                    even += x[k] * w[columns[k] * lanes]
                    odd += x[k + 1] * w[columns[k + 1] * lanes]
                if (stop - start) % 2:
                    even += x[stop - 1] * w[columns[stop - 1] * lanes]
                self.y[(i * self.panels + panel) * lanes] = even + odd
        meet(batch)

    def backward(self, batch: Batch) -> None:
        x, columns, lanes = self.x.values, self.x.columns, self.w.lanes
        meet(batch)
        for panel in share(batch, self.panels):
            dw = after(self.dw, panel * self.x.width * lanes)
            for i in range(batch.count):  # another core may have written these
                prefetch(self.dy.scalars, (i * self.panels + panel) * lanes)
            for i in range(batch.count):
                dy = batch.scale * self.dy[(i * self.panels + panel) * lanes]
                if len(self.db):
                    self.db[panel * lanes] += dy
                for k in range(self.x.starts[batch.position + i], self.x.stops[batch.position + i]):
                    dw[columns[k] * lanes] += x[k] * dy

    def __init__(self, site: Site, x: Inked) -> None:
        self._output = y = site.output()
        outputs, lanes = site.shape[2], panel_lanes(y.pitch, site.store.dtype, sums=2)
        while y.pitch // lanes % site.store.threads and y.pitch < 8 * lanes and lanes * y.values.itemsize > CACHE_LINE:
            lanes //= 2  # narrower panels share out more evenly
        rows, columns = in_panels(x.width, y.pitch, lanes)
        w = site.parameter("weight", x.width * y.pitch, columns[:outputs, None] + rows)
        b = site.bias(y.pitch)
        self.x, self.panels = x, y.pitch // lanes
        self.w, self.b, self.y = Vectors(w.values, lanes), Vectors(b.values, lanes), Vectors(y.values, lanes)
        self.dw, self.db, self.dy = Vectors(w.target, lanes), Vectors(b.target, lanes), Vectors(y.errors, lanes)
