"""A trained network with all that using it needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nn.history import Epoch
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

    def predict(self, x: Any) -> np.ndarray:
        """The label of each sample in an array or a data frame."""
        return self.labels(self.scale(x))

    def scale(self, x: Any) -> Rows:
        return self.preparation.scale(from_arrays(x, None, self.network.dtype))

    def labels(self, rows: Rows) -> np.ndarray:
        """The label of each sample that is already scaled."""
        labels: np.ndarray = np.array(self.preparation.classes)[
            self.network.net_inputs(rows, self.settings.threads).argmax(1)
        ]
        return labels
