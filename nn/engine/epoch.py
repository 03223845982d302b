"""Backpropagation.

For each mini-batch, the layers run forward, the cost turns the output into an error, and the layers pass
that error backward, each adding its share of the gradient. The equations are in layers/ and costs.py.
"""

from dataclasses import dataclass

import numpy as np

from nn.engine.batch import Batch, meet, share
from nn.engine.simd import call, flush_subnormals, kernel, restore_mode


@dataclass
class Epoch:
    """Each list of methods holds triples: the compiled code's address, its layer's, and whether threads share it."""

    forward: np.ndarray  # first layer to last
    backward: np.ndarray  # the cost, then last layer to first; empty when predicting
    update: np.ndarray  # the optimizer; empty for plain SGD, where `backward` moves the weights itself
    samples: int
    batch_size: int
    rates: np.ndarray  # the learning rate of each batch

    def run(self, batch: Batch, alone: Batch) -> None:
        mode = flush_subnormals()
        while batch.step < batch.last_step:
            select(self, batch, batch.step)
            select(self, alone, batch.step)
            call_each(self.forward, batch, alone)
            call_each(self.backward, batch, alone)
            if len(self.update):
                meet(batch)
                call_each(self.update, batch, alone)
            meet(batch)
            batch.step += 1
        restore_mode(mode)


@kernel
def select(epoch: Epoch, batch: Batch, step: int) -> None:
    batch.step, batch.position = step, step * epoch.batch_size
    batch.count = min(epoch.batch_size, epoch.samples - batch.position)  # the last batch may be short
    mine = share(batch, batch.count)
    batch.start, batch.stop = mine.start, mine.stop
    batch.rate = epoch.rates[step]
    # Plain SGD adds straight into the weights: w <- w - (rate / m) * (sum of the gradients).
    batch.scale = (1.0 if len(epoch.update) else -batch.rate) / batch.count


@kernel
def call_each(methods: np.ndarray, batch: Batch, alone: Batch) -> None:
    """Layers too small to share run on the first thread, which sees the batch as `alone`."""
    for i in range(0, len(methods), 3):
        code, layer, shared = methods[i], methods[i + 1], methods[i + 2]
        if shared or batch.thread == 0:
            call(code, layer, batch if shared else alone)
