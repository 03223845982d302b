"""A network's layers with their optimizers, and one epoch of training them.

`Step.train` is the code that is compiled. It prepares a batch and hands it to nn/network/backpropagation.py.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nn import limits, plugins
from nn.data.augmentation import Distortion
from nn.data.problem import Problem
from nn.models.engines import Scale, engine_for, table_of
from nn.models.network import Network, in_running_order, key_of, multiply_adds
from nn.models.pytorch import Slot, holders
from nn.network import containers
from nn.network.backpropagation import Chain, train_on_batch
from nn.network.costs import Weighted
from nn.network.optimizers import AdamW, Clipped, Muon, WeightDecay
from nn.network.primitives import RANDOM_BITS, mostly_zeros, scramble
from nn.network.registry import Array, Shape, instance
from nn.settings import Settings
from nn.training import class_weights, schedules
from nn.training.seeds import Purpose, generator

Arrays = dict[str, np.ndarray]


def targets_for(labels: Array, classes: int, smoothing: float, dtype: np.dtype) -> Array:
    """One-hot rows, from labels of the shape (m, 1). Smoothing spreads a share of each 1 over its whole row."""
    y = (labels == np.arange(classes)).astype(dtype)
    return y * (1 - smoothing) + smoothing / classes if smoothing else y


@dataclass
class Step:
    scale: Scale
    distortion: Distortion | None
    is_sparse: bool  # whether the samples are mostly zeros, even when distorted
    shape: Shape  # in which the first layer takes a sample
    classes: int
    smoothing: float
    network: Any
    cost: Any
    learned: list[tuple[Any, str, Any]]

    def train(self, x: Array, labels: Array, rate: Array, key: Array, strength: Array) -> tuple[Array, Array]:
        """Learn from one batch. Returns each sample's cost, and the output neuron that won."""
        parts: list[Any] = [self.distortion, *containers.parts(self.network).values()]
        for number, part in enumerate(parts):
            if hasattr(part, "key"):
                part.key = scramble(key, number)
        x = self.scale.forward(x)
        if self.distortion:
            x = self.distortion.forward(x, strength)
            x = mostly_zeros(x) if self.is_sparse else x
        y = targets_for(labels, self.classes, self.smoothing, x.dtype)
        z, costs = train_on_batch(self.network, self.cost, self.learned, x.reshape(len(x), *self.shape), y, rate)
        return costs, z.argmax(1)


class Trainer:
    def __init__(self, network: Network, problem: Problem, rows: np.ndarray, settings: Settings) -> None:
        """`rows` are those of the training set that an epoch trains on."""
        inputs, targets, classes, samples = (
            problem.train.inputs,
            problem.train.targets,
            problem.preparation.classes,
            len(rows),
        )
        assert targets is not None
        self.settings, self.dtype, self.batch_size = settings, network.dtype, min(settings.batch_size, samples)
        self.steps = math.ceil(samples / self.batch_size)
        values = inputs.width + sum(module.values for module in network.body)
        limits.check(self.batch_size * values, limits.BATCH_VALUES, "activations in a batch")
        self.layers, self._targets = network.layers(), targets
        self._tables = [table_of(inputs), targets.astype(np.int32)[:, None]]
        held = zip(holders(network.slots, self.layers), network.slots, strict=True)
        self._holders = {slot.name: (holder, slot) for holder, slot in held}
        cost, optimizer = plugins.named("cost", settings.cost), plugins.named("optimizer", settings.optimizer)
        chain, weights = (
            Chain(*in_running_order(self.layers)),
            class_weights.of(settings.class_weight, targets[rows], classes),
        )
        step = Step(
            scale=Scale(inputs),
            distortion=Distortion(network.shape, settings) if settings.augments else None,
            is_sparse=inputs.sparse is not None and len(network.modules[0].takes) == 1,
            shape=network.modules[0].takes,
            classes=len(classes),
            smoothing=settings.smoothing,
            network=Clipped(chain, settings.clip) if settings.clip else chain,
            cost=cost() if weights is None else Weighted(cost(), weights.astype(self.dtype)),
            learned=list(self._with_optimizers(network.slots, optimizer)),
        )
        distortion = step.distortion and tuple(vars(step.distortion).values())
        numbers = settings.weight_decay, settings.clip, step.smoothing, weights is None
        key = key_of(network.body, cost, optimizer, numbers, step.scale.key, distortion, step.is_sparse)
        work = 3 * samples * multiply_adds(network.body)  # forward, and two gradients
        self._engine = engine_for(step.train, self.dtype, settings, key, work)

    def _with_optimizers(self, slots: list[Slot], optimizer_class: type) -> Iterator[tuple[Any, str, Any]]:
        """An optimizer's arrays are state too. Adam's v for "0.weight" is called "v.0.weight"."""
        for slot in slots:
            layer, decay = self._holders[slot.name][0], self.settings.weight_decay
            if slot.attribute not in getattr(layer, "learns", ()):
                continue
            w = getattr(layer, slot.attribute)
            optimizer = instance(AdamW if optimizer_class is Muon and w.ndim < 2 else optimizer_class, w)
            for name, array in vars(optimizer).items():
                if isinstance(array, np.ndarray):
                    self._holders[f"{name}.{slot.name}"] = optimizer, slot.for_other_array(name, array.shape)
            yield layer, slot.attribute, WeightDecay(optimizer, decay) if decay else optimizer

    def epoch(self, number: int, order: np.ndarray, tick: Callable[[float], None] | None) -> tuple[float, float]:
        """Returns the mean cost and the accuracy, each sample counted as it was trained on."""
        rates = np.broadcast_to(schedules.rates(self.settings, number, self.steps), self.steps)
        keys = generator(self.settings.seed, Purpose.BATCHES, number).integers(2**RANDOM_BITS, size=self.steps)
        numbers = [rates, keys, schedules.strengths(self.settings, number, self.steps)]
        heard = (lambda done: tick(done / len(order))) if tick else None
        costs, winners = self._engine.run(self._tables, order, self.batch_size, numbers, heard)
        return float(costs.mean(dtype=np.float64)), float((winners == self._targets[order]).mean())

    def snapshot(self) -> Arrays:
        """A copy of all that training changes, as the layers hold it."""
        return {
            name: np.array(getattr(holder, slot.attribute), self.dtype)
            for name, (holder, slot) in self._holders.items()
        }

    def as_tensors(self, snapshot: Arrays) -> Arrays:
        return {name: self._holders[name][1].for_file(array) for name, array in snapshot.items()}

    def restore(self, tensors: Arrays) -> None:
        for name, tensor in tensors.items():
            holder, slot = self._holders[name]
            getattr(holder, slot.attribute)[...] = slot.for_layer(tensor)  # in place, as predictions share the arrays
