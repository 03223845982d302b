"""A model's results on labelled samples, and the plots that show where it goes wrong."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import labels
from nn.data.scaling import Inputs
from nn.evaluation import metrics
from nn.files.guard import Guard
from nn.models.model import Model
from nn.network.backpropagation import Dense
from nn.network.convolution import Convolution

MISTAKES_SHOWN, NEURONS_SHOWN, CHANNELS_SHOWN = 24, 60, 16


def plot_paths(model: Model, folder: Path) -> list[Path]:
    """What `Evaluation.draw` will write."""
    is_cnn = any(module.cls is Convolution for module in model.network.modules)
    names = ["confusion", "mistakes", *(["filters", "feature-maps"] if is_cnn else ["weights"])]
    return [folder / f"{name}.png" for name in names]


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

        figures = {"confusion": pictures.confusion(self.confusion), "mistakes": self._mistakes(), **self._weights()}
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

    def _weights(self) -> dict[str, Any]:
        from nn.plots.pictures import tiles

        network = self.model.network
        index, first = next(
            (index, module) for index, module in enumerate(network.modules) if module.cls in (Dense, Convolution)
        )
        weights = network.tensors[f"{index}.weight"][:NEURONS_SHOWN]
        count = f"{len(weights)} of {first.shape[-1]}"
        if first.cls is Convolution:
            filters = tiles(weights.transpose(0, 2, 3, 1), f"First layer's filters, {count}", signed=True)
            return {"filters": filters, "feature-maps": self._feature_maps()}
        if index and len(network.modules[index - 1].takes) == 3:  # after pooling and flattening
            height, width, channels = network.modules[index - 1].takes
            images = weights.reshape(-1, channels, height, width).transpose(0, 2, 3, 1)
        elif weights.shape[1] == self.model.preparation.inputs:
            images = self.model.preparation.as_images(weights)
        else:  # a plugin has made other features of the samples
            images = weights[:, None, :, None]
        return {"weights": tiles(images, f"First layer's weights, {count} neurons", columns=10, signed=True)}

    def _feature_maps(self) -> Any:
        """The first sample, then its channels after each convolution with its normalisation and activation."""
        from nn.plots.pictures import strips

        network, sample = self.model.network, self.inputs.between(0, 1)
        maps = {"input": self.model.preparation.as_images(sample.take(np.arange(1)))[0]}
        for index, module in enumerate(network.modules):
            if module.cls is Convolution:
                end = index + 1
                while network.modules[end].word in ("bn", "") and network.modules[end].shape == module.shape:
                    end += 1
                channels = network.outputs_after(end, sample, replace(self.model.settings, engine="numpy"))[0]
                maps[f"{len(maps)}: {module.word}"] = channels[..., :CHANNELS_SHOWN]
        return strips(maps, f"Feature maps of the first sample, up to {CHANNELS_SHOWN} channels of each convolution")
