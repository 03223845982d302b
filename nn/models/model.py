"""A trained network with all that using it needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nn import plugins
from nn.data import python
from nn.data.preparation import Preparation
from nn.data.scaling import Inputs
from nn.models.history import Epoch, is_over, kept
from nn.models.network import Network
from nn.settings import Settings


@dataclass(frozen=True)
class Model:
    network: Network
    preparation: Preparation
    settings: Settings
    history: list[Epoch]
    training_data: str  # a hash of it
    state: dict[str, np.ndarray]  # what only resuming needs

    @property
    def finished(self) -> bool:
        return is_over(len(self.history), self.kept_epoch.epoch if self.history else 0, self.settings)

    @property
    def kept_epoch(self) -> Epoch:
        return kept(self.history, self.settings)

    def predict(self, x: Any) -> np.ndarray:
        """The label of each sample in an array or a data frame."""
        return self.labels(self.scale(x))

    def scale(self, x: Any) -> Inputs:
        samples = python.later_samples(x, None, self.preparation, self.settings)
        return self.preparation.scale(samples, self.network.dtype, advice=None)

    def labels(self, inputs: Inputs) -> np.ndarray:
        return np.asarray(np.array(self.preparation.classes)[self.winners(inputs)])

    def winners(self, inputs: Inputs) -> np.ndarray:
        """The output neuron with the highest activation, for each sample."""
        return np.concatenate([z.argmax(1) for z in self.network.net_inputs(inputs, self.settings)])

    def scores(self, inputs: Inputs) -> Iterator[np.ndarray]:
        """The output activations, some samples at a time."""
        return map(self.activations, self.network.net_inputs(inputs, self.settings))

    def activations(self, z: np.ndarray) -> np.ndarray:
        """The outputs, in float64: there, fewer of them round to 1."""
        with np.errstate(over="ignore"):  # on the way to a sigmoid of 0
            return np.asarray(plugins.named("cost", self.settings.cost)().output(z.astype(np.float64)))
