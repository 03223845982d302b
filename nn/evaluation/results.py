"""A model's results on labelled samples, and the plots that show where it goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import labels
from nn.data.scaling import Inputs
from nn.evaluation import insides, metrics
from nn.files import outputs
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

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def mistakes(self) -> np.ndarray:
        """The places of the samples that it gets wrong, counted from 0."""
        return np.flatnonzero(self.confusion.truth != self.confusion.guesses)

    def summary(self) -> list[str]:
        matrix, samples = self.confusion, len(self.inputs)
        (low, high), commonest = metrics.interval(self.accuracy, samples), matrix.support.argmax()
        return [
            f"Accuracy: {self.accuracy:.2%} (95% confidence interval {low:.2%} to {high:.2%})",
            f"Majority-class baseline: {matrix.support[commonest] / samples:.2%} (always {matrix.classes[commonest]})",
            f"Balanced accuracy: {matrix.score('balanced-accuracy'):.2%}; mean F1: {matrix.score('f1'):.2%}",
        ]

    def rows(self) -> list[list[Any]]:
        """A header, a row for each class, and their means."""
        matrix = self.confusion
        columns, support = [matrix.precision, matrix.recall, matrix.f1], matrix.support
        rows = [
            [name, *(f"{column[i]:.4f}" for column in columns), support[i]] for i, name in enumerate(matrix.classes)
        ]
        means = ["mean", *(f"{column.mean():.4f}" for column in columns), ""]
        return [["class", "precision", "recall", "F1", "samples"], *rows, means]

    def list_of_mistakes(self, names: list[str] | None) -> str:
        """As CSV. A sample that has no id or file name goes by its row, counted from 1 and without any header."""
        matrix, wrong = self.confusion, self.mistakes
        which = [names[i] for i in wrong] if names else (wrong + 1).tolist()
        truth, guesses = (matrix.classes[each[wrong]].tolist() for each in (matrix.truth, matrix.guesses))
        rows = zip(which, truth, guesses, self.confidence[wrong].tolist(), strict=True)
        return outputs.as_csv([("id" if names else "row", "label", "predicted", "score"), *rows])

    def views(self) -> dict[str, Callable[[], Any]]:
        """What draws each plot, by its name."""
        from nn.plots import pictures

        inside = {name: partial(draw, self.model, self.inputs) for name, draw in insides.views_of(self.model).items()}
        return {"confusion": partial(pictures.confusion, self.confusion), "mistakes": self._worst_mistakes, **inside}

    def draw(self, folder: Path, guard: Guard) -> dict[str, Path]:
        from nn.plots import style

        for name, view in self.views().items():
            style.save(view(), folder / f"{name}.png", guard)
        return {name: folder / f"{name}.png" for name in self.views()}

    def _worst_mistakes(self) -> Any:
        from nn.plots.pictures import short, tiles

        classes, truth, guesses = self.confusion.classes, self.confusion.truth, self.confusion.guesses
        wrong = np.flatnonzero(truth != guesses)
        worst = wrong[np.argsort(-self.confidence[wrong], kind="stable")[:MISTAKES_SHOWN]]
        captions = [f"true {short(classes[truth[i]], 9)}\nsaid {short(classes[guesses[i]], 9)}" for i in worst]
        images = self.model.preparation.as_images(self.inputs.take(worst))
        return tiles(images, "The most confident mistakes" if len(worst) else "No mistakes", captions)
