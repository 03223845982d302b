"""How large each layer's gradient is. It is measured on a copy of the network, so it changes no training."""

import math

import numpy as np

from nn import plugins
from nn.models import architecture, pytorch
from nn.network.backpropagation import Chain
from nn.training.run import Run
from nn.training.trainer import targets_for

SAMPLES = 200  # enough for a steady figure, and few enough for plain NumPy


def sizes(run: Run) -> dict[str, float]:
    """For each matrix of weights: the root mean square of a batch's dC/dw, over the same few batches each time."""
    network, settings, train = run.network_now(), run.settings, run.problem.train
    assert train.targets is not None
    layers, cost = network.layers(), plugins.named("cost", settings.cost)()
    slots = [slot for slot in network.slots if slot.attribute in pytorch.WEIGHTS]
    samples = np.random.default_rng(0).permutation(run.samples)[:SAMPLES]
    batches = np.array_split(samples, math.ceil(len(samples) / settings.batch_size))
    holders = pytorch.holders(slots, layers)
    squares = np.zeros(len(slots))
    for batch in batches:
        x = train.inputs.take(batch).reshape(len(batch), *network.modules[0].takes)
        with np.errstate(all="ignore"):  # e^z may overflow on the way to a sigmoid of 0
            z = Chain(*layers).forward(x)
            cost.forward(z, targets_for(train.targets[batch, None], z.shape[1], settings.smoothing, z.dtype))
            Chain(*layers).backward(cost.backward())
        gradients = (getattr(holder, "d" + slot.attribute, 0) for slot, holder in zip(slots, holders, strict=True))
        squares += [np.mean(np.square(gradient / len(batch), dtype=float)) for gradient in gradients]
    names = (f"{slot.name} ({architecture.word_for(network.modules[slot.module])})" for slot in slots)
    return dict(zip(names, np.sqrt(squares / len(batches)).tolist(), strict=True))
