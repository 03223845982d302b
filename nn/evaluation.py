"""A model's results on labelled samples, and the plots that show where it goes wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nn import metrics
from nn.architecture import ACTIVATIONS
from nn.model import Model
from nn.rows import Rows

MISTAKES_SHOWN, NEURONS_SHOWN, CHANNELS_SHOWN = 24, 60, 16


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
        index, first = next((index, module) for index, module in enumerate(network.modules) if module.tensors)
        weights = network.tensors[f"{index}.weight"][:NEURONS_SHOWN]
        count = f"{len(weights)} of {first.shape[2]}"
        if first.kind == "Conv2d":
            filters = tiles(weights.transpose(0, 2, 3, 1), f"First layer's filters, {count}", signed=True)
            return {"filters": filters, "feature-maps": self._feature_maps()}
        if index:  # after pooling and flattening
            height, width, channels = network.modules[index - 2].shape
            images = weights.reshape(-1, channels, height, width).transpose(0, 2, 3, 1)
        else:
            images = self.model.preparation.as_images(weights)
        return {"weights": tiles(images, f"First layer's weights, {count} neurons", columns=10, signed=True)}

    def _feature_maps(self) -> Any:
        """The first sample, then its channels after each convolution with its normalisation and activation."""
        from nn.plots.pictures import strips

        network, sample = self.model.network, self.rows.take(np.arange(1))
        maps = {"input": self.model.preparation.as_images(sample.dense())[0]}
        for index, module in enumerate(network.modules):
            if module.kind == "Conv2d":
                end = index + 1
                while network.modules[end].kind in ("BatchNorm2d", *ACTIVATIONS.values()):
                    end += 1
                maps[f"{len(maps)}: {module.word}"] = network.outputs_after(end, sample)[0, ..., :CHANNELS_SHOWN]
        return strips(maps, f"Feature maps of the first sample, up to {CHANNELS_SHOWN} channels of each convolution")
