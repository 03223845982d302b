"""A model's results on labelled samples, and the plots that show where it goes wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import labels
from nn.data.scaling import Inputs
from nn.evaluation import insides, metrics
from nn.files.guard import Guard
from nn.models.model import Model

MISTAKES_SHOWN = 24


def plot_paths(model: Model, folder: Path) -> list[Path]:
    """What `Evaluation.draw` will write."""
    return [folder / f"{name}.png" for name in ("confusion", "mistakes", *insides.views_of(model))]


@dataclass(frozen=True)
class Evaluation:
    model: Model
    inputs: Inputs
    confusion: metrics.Confusion
    confidence: np.ndarray  # the winning output's activation

    @classmethod
    def of(cls, model: Model, inputs: Inputs, truth: np.ndarray) -> "Evaluation":
        classes, winners, confidence = np.array(model.preparation.classes), [], []
        for z in model.network.net_inputs(inputs, model.settings):
            winners.append(z.argmax(1))
            confidence.append(model.activations(z).max(1))
        known = labels.class_numbers(truth, model.preparation.classes)
        if truth.dtype.kind != classes.dtype.kind and (known < 0).any():
            truth, classes = truth.astype(str), classes.astype(str)
        as_spelt_in_training = np.where(known < 0, truth, classes[known]) if (known < 0).any() else classes[known]
        confusion = metrics.Confusion.of(as_spelt_in_training, classes[np.concatenate(winners)])
        return cls(model, inputs, confusion, np.concatenate(confidence))

    def draw(self, folder: Path, guard: Guard) -> dict[str, Path]:
        from nn.plots import pictures, style

        inside = {name: draw(self.model, self.inputs) for name, draw in insides.views_of(self.model).items()}
        figures = {"confusion": pictures.confusion(self.confusion), "mistakes": self._mistakes(), **inside}
        for name, figure in figures.items():
            style.save(figure, folder / f"{name}.png", guard)
        return {name: folder / f"{name}.png" for name in figures}

    def _mistakes(self) -> Any:
        from nn.plots.pictures import short, tiles

        classes, truth, guesses = self.confusion.classes, self.confusion.truth, self.confusion.guesses
        wrong = np.flatnonzero(truth != guesses)
        worst = wrong[np.argsort(-self.confidence[wrong], kind="stable")[:MISTAKES_SHOWN]]
        captions = [f"true {short(classes[truth[i]], 9)}\nsaid {short(classes[guesses[i]], 9)}" for i in worst]
        images = self.model.preparation.as_images(self.inputs.take(worst))
        return tiles(images, "The most confident mistakes" if len(worst) else "No mistakes", captions)
