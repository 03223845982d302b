"""How a network that is being trained does on samples that it is not trained on."""

from dataclasses import dataclass

import numpy as np

from nn import plugins
from nn.evaluation.metrics import Confusion
from nn.models.network import Prediction
from nn.settings import Settings
from nn.training.trainer import targets_for


@dataclass(frozen=True)
class Measure:
    prediction: Prediction
    order: np.ndarray  # which of its rows
    targets: np.ndarray  # for each of those, the output neuron that should win, or -1 if its label has none
    settings: Settings
    with_cost: bool

    def take(self) -> dict[str, float]:
        """The accuracy, and perhaps more. A sample whose label has no neuron counts as wrong, and has no cost."""
        winners, total_cost, done = np.empty_like(self.targets), 0.0, 0
        for z in self.prediction.outputs(self.order):
            part, done = slice(done, done + len(z)), done + len(z)
            winners[part] = z.argmax(1)
            if self.with_cost:
                total_cost += float(self._costs(z, self.targets[part])[self.targets[part] >= 0].sum(dtype=float))
        figures = {"accuracy": float((winners == self.targets).mean())}
        if self.with_cost:
            figures["cost"] = total_cost / int(np.count_nonzero(self.targets >= 0))
        if self.settings.metric != "accuracy":
            figures["metric"] = Confusion.of(self.targets, winners).score(self.settings.metric)
        return figures

    def _costs(self, z: np.ndarray, targets: np.ndarray) -> np.ndarray:
        y = targets_for(targets[:, None], z.shape[1], self.settings.smoothing, z.dtype)
        with np.errstate(all="ignore"):  # e^z may overflow on the way to a sigmoid of 0
            return np.asarray(plugins.named("cost", self.settings.cost)().forward(z, y))
