"""Pictures of a network's insides: its first weights, its feature maps, and where it attends."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nn.data.scaling import Inputs
from nn.models import architecture, pytorch
from nn.models.model import Model
from nn.models.module import Module, every_module
from nn.network import containers
from nn.network.attention import Attention, Patches
from nn.network.backpropagation import Dense
from nn.network.convolution import Convolution

NEURONS_SHOWN, CHANNELS_SHOWN = 60, 16
SAMPLES_SHOWN, HEADS_SHOWN = 6, 8


def views_of(model: Model) -> dict[str, Callable[[Model, Inputs], Any]]:
    """The name of each picture that suits the model, and what draws it."""
    classes = {module.cls for module in every_module(model.network.modules)}
    views = {"filters" if len(_first_weights(model).shape) == 4 else "weights": _weights}
    if any(map(_makes_maps, model.network.modules)):
        views["feature-maps"] = _feature_maps
    return views | ({"attention": _attention} if Attention in classes else {})


def _first_weights(model: Model) -> pytorch.Slot:
    return next(slot for slot in model.network.slots if slot.attribute in pytorch.WEIGHTS and len(slot.shape) in (2, 4))


def _weights(model: Model, inputs: Inputs) -> Any:
    from nn.plots.pictures import tiles

    slot = _first_weights(model)
    weights = np.moveaxis(slot.for_layer(model.network.tensors[slot.name]).reshape(slot.unfolded), -1, 0)
    count, weights = f"{min(NEURONS_SHOWN, len(weights))} of {len(weights)}", weights[:NEURONS_SHOWN]
    if len(slot.shape) == 4:
        return tiles(weights, f"First layer's filters, {count}", signed=True)
    if weights.ndim == 2 and weights.shape[1] == model.preparation.inputs:
        weights = model.preparation.as_images(weights)
    elif weights.ndim == 2:  # they are for one row of an image, or for features that a plugin has made
        return tiles(
            weights[None, :, :, None], f"First layer's weights: a row for each of {count} neurons", signed=True
        )
    return tiles(weights, f"First layer's weights, {count} neurons", columns=10, signed=True)


def run(model: Model, samples: np.ndarray) -> Iterator[tuple[Module, Any, np.ndarray]]:
    """Each module, with its layer as it is after these samples, and its output."""
    x = samples.reshape(len(samples), *model.network.modules[0].takes)
    for module, layer in zip(model.network.body, map(containers.for_prediction, model.network.layers()), strict=True):
        with np.errstate(all="ignore"):
            x = layer.forward(x)
        yield module, layer, x


def _makes_maps(module: Module) -> bool:
    return len(module.shape) == 3 and any(each.cls is Convolution for _, each in module.tree())


def _feature_maps(model: Model, inputs: Inputs) -> Any:
    """The first sample, then its channels after each convolution with its normalisation, activation and pooling."""
    from nn.plots.pictures import strips

    sample = inputs.take(np.arange(1))
    maps, title = {"input": model.preparation.as_images(sample)[0]}, ""
    for module, _, output in run(model, sample):
        if _makes_maps(module):
            title = f"{len(maps)}: {architecture.word_for(module)}"
        if module.cls is Dense or len(module.shape) != 3 or module.shape[:2] == (1, 1) != module.takes[:2]:
            title = ""
        if title:
            maps[title] = output[0, :, :, :CHANNELS_SHOWN]
    return strips(maps, f"Feature maps of the first sample, up to {CHANNELS_SHOWN} channels of each convolution")


def _attention(model: Model, inputs: Inputs) -> Any:
    """For each head, the attention that each token gets, on average from all the tokens."""
    from nn.plots.pictures import overlays

    samples, heads = inputs.take(np.arange(min(SAMPLES_SHOWN, len(inputs)))), {}
    grid: tuple[int, ...] = (-1, 1)  # unless they are patches, the tokens are an image's rows
    images = model.preparation.as_images(samples)
    covers, block = images.shape[1:3], 0
    for module, layer, _ in run(model, samples):
        if isinstance(layer, Patches):
            grid = layer.grid[:2]
            shares = np.array(grid) * layer.proj.size / module.takes[:2]  # pixels beyond the last patch are left out
            covers = tuple(shares * images.shape[1:3])
        for attention in (part for part in containers.parts(layer).values() if isinstance(part, Attention)):
            block += 1
            for head, received in enumerate(attention.p.mean(2).swapaxes(0, 1)[:HEADS_SHOWN], 1):
                heads[f"block {block}\nhead {head}"] = received.reshape(len(samples), *grid)
    shown = dict(list(heads.items())[-2 * HEADS_SHOWN :])
    return overlays(images, shown, covers, "The attention that each token gets; brighter is more")
