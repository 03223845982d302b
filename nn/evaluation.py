"""A model's results on labelled samples, and the plots that show where it goes wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nn import metrics
from nn.model import Model
from nn.rows import Rows

MISTAKES_SHOWN, NEURONS_SHOWN = 24, 60


@dataclass(frozen=True)
class Evaluation:
    model: Model
    rows: Rows  # scaled
    truth: np.ndarray
    guesses: np.ndarray
    confidence: np.ndarray  # the winning output's activation

    @classmethod
    def of(cls, model: Model, rows: Rows, truth: np.ndarray) -> "Evaluation":
        z = model.net_inputs(rows)
        return cls(model, rows, truth, model.winners(z), model.activations(z).max(1))

    @property
    def confusion(self) -> metrics.Confusion:
        return metrics.Confusion.of(self.truth, self.guesses)

    def draw(self, folder: Path) -> dict[str, Path]:
        from nn.plots import pictures, style

        figures = {"confusion": pictures.confusion(self.confusion), "mistakes": self._mistakes(), **self._weights()}
        for name, figure in figures.items():
            style.save(figure, folder / f"{name}.png")
        return {name: folder / f"{name}.png" for name in figures}

    def _mistakes(self) -> Any:
        from nn.plots.pictures import short, tiles

        wrong = np.flatnonzero(np.not_equal(*metrics.comparable(self.truth, self.guesses)))
        worst = wrong[np.argsort(-self.confidence[wrong], kind="stable")[:MISTAKES_SHOWN]]
        captions = [f"true {short(self.truth[i], 9)}\nsaid {short(self.guesses[i], 9)}" for i in worst]
        images = self.model.preparation.as_images(self.rows.take(worst).dense())
        return tiles(images, "The most confident mistakes" if len(worst) else "No mistakes", captions)

    def _weights(self) -> dict[str, Any]:
        from nn.plots.pictures import tiles

        network = self.model.network
        weights = next(
            tensor for name, tensor in network.tensors.items() if name.endswith("weight") and tensor.ndim > 1
        )
        shown = weights[:NEURONS_SHOWN]
        title = f"First layer's weights, {len(shown)} of {len(weights)} neurons"
        return {"weights": tiles(self.model.preparation.as_images(shown), title, columns=10, signed=True)}
