"""A trained network with all that using it needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nn.history import Epoch, is_over, kept
from nn.network import Network
from nn.preparation import Preparation
from nn.problem import from_arrays
from nn.rows import Rows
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
        return is_over(self.history, self.settings)

    @property
    def kept_epoch(self) -> Epoch:
        return kept(self.history, self.settings)

    def predict(self, x: Any) -> np.ndarray:
        """The label of each sample in an array or a data frame."""
        return self.labels(self.scale(x))

    def scale(self, x: Any) -> Rows:
        return self.preparation.scale(from_arrays(x, None, self.network.dtype))

    def labels(self, rows: Rows) -> np.ndarray:
        """The label of each sample that is already scaled."""
        return self.winners(self.net_inputs(rows))

    def net_inputs(self, rows: Rows) -> np.ndarray:
        return self.network.net_inputs(rows, self.settings.threads)

    def winners(self, z: np.ndarray) -> np.ndarray:
        return np.asarray(np.array(self.preparation.classes)[z.argmax(1)])

    def activations(self, z: np.ndarray) -> np.ndarray:
        """The outputs, in float64: there, fewer of them round to 1."""
        z = z.astype(np.float64)
        if self.settings.cost == "cross-entropy":
            return np.asarray(np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True)))
        return np.asarray(np.exp(-np.logaddexp(0, -z)))
