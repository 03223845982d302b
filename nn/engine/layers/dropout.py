"""Dropout. It exists only in training.

forward:   y = x * mask,  where each entry of the mask is 0 with probability p, and otherwise 1 / (1 - p)
backward:  dx = dy * mask
"""

from nn.engine.batch import Batch, own
from nn.engine.dice import bits
from nn.engine.simd import splat, vectors, where, zeros
from nn.engine.storage import Signal, Site

SIDES = 1 << 16  # of a die; one hash rolls four


class Dropout:
    def forward(self, batch: Batch) -> None:
        for i in range(batch.start, batch.stop):
            key = bits(bits(self.key[0], self.layer), batch.position + i)
            for j in range(0, self.size, 4):
                rolls = bits(key, j)
                for k in range(min(4, self.size - j)):
                    self.mask.scalars[i * self.size + j + k] = (rolls >> 16 * k) & (SIDES - 1)
        for i in own(batch, self.size, self.x.lanes):
            self.mask[i] = where(self.mask[i] < self.p * SIDES, splat(self.x, 0), 1 / (1 - self.p))
            self.y[i] = self.x[i] * self.mask[i]

    def backward(self, batch: Batch) -> None:
        for i in own(batch, self.size, self.x.lanes):
            self.delta[i] *= self.mask[i]

    def __init__(self, site: Site, x: Signal) -> None:
        self._output = y = x.with_new_values()  # the activation below still needs its own output
        self.x, self.y, self.delta, self.size = vectors(x.values), vectors(y.values), vectors(x.errors), x.size
        self.mask = vectors(zeros(len(x.values), x.values.dtype))
        self.p, self.key, self.layer = site.options["p"], site.key, int(site.name)
