"""The numbers of Part (a), read from a config, and its network drawn so that they can be checked against the sheet."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from experiments import sheet
from experiments.longhand import ACTIVATIONS, BIAS, Network, Numbers
from nn import limits
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming
from nn.plots import style

REQUIRED = ("learning_rate", "epochs", "samples", "targets", "weights")
OPTIONAL = ("sizes", "biases", "activation", "output", "cost", "batch_size")
MOST_LAYERS, MOST_NEURONS, MOST_SAMPLES = 8, 16, 1000  # far more than anyone works on paper
MOST_WORK = 2_000_000  # weights times samples times epochs: some seconds of longhand
MOST_NAMED_LINKS = 16  # between two layers: more names would cover one another


@dataclass(frozen=True)
class Example:
    network: Network
    weights: Numbers
    samples: list[list[float]]
    targets: list[list[float]]
    rate: float
    epochs: int
    batch_size: int


def read(path: Path) -> Example:
    with naming(path):
        values = known(read_toml(path), REQUIRED + OPTIONAL, REQUIRED)
        network = Network(_sizes(values), *_activations(values))
        samples = sheet.numbers(values, "samples", None, network.sizes[0])
        targets = sheet.numbers(values, "targets", len(samples), network.sizes[-1])
        if network.output == "softmax" and not (network.sizes[-1] > 1 and sheet.are_distributions(targets, 1e-13)):
            raise Error("cross-entropy needs two or more outputs, and each of the targets must sum to 1")
        epochs = sheet.numbers(values, "epochs", least=1, most=1000, whole=True)
        limits.check(len(samples), MOST_SAMPLES, "samples")
        limits.check(len(network.links) * len(samples) * epochs, MOST_WORK, "gradients to work by hand")
        batch_size = sheet.numbers({"batch_size": len(samples)} | values, "batch_size", least=1, whole=True)
        return Example(
            network=network,
            weights=_weights(values, network),
            samples=samples.tolist(),
            targets=targets.tolist(),
            rate=sheet.numbers(values, "learning_rate", least=1e-12),
            epochs=epochs,
            batch_size=min(batch_size, len(samples)),
        )


def _sizes(values: dict[str, Any]) -> list[int]:
    if isinstance(values["weights"], list) and "sizes" not in values:
        raise Error("sizes is missing; list the neurons of each layer, such as [3, 4, 2]")
    sizes = sheet.numbers({"sizes": [2, 2, 2]} | values, "sizes", None, least=1, most=MOST_NEURONS, whole=True)
    if not 2 <= len(sizes) <= MOST_LAYERS:
        raise Error(f"sizes must list from 2 to {MOST_LAYERS} layers, the inputs included")
    return list(sizes.tolist())


def _activations(values: dict[str, Any]) -> tuple[str, str]:
    """Those of the hidden layers and of the outputs."""
    is_quadratic = sheet.choice(values, "cost", "quadratic", "cross-entropy") == "quadratic"
    output = sheet.choice(values, "output", *ACTIVATIONS if is_quadratic else ["softmax"])
    return sheet.choice(values, "activation", *ACTIVATIONS), output


def _weights(values: dict[str, Any], network: Network) -> Numbers:
    """They are given by name, w1 and so on, or as a matrix and a list of biases for each layer."""
    if not isinstance(values["weights"], list):
        if "biases" in values:
            raise Error("among weights that have names, the biases are the last ones; remove the key biases")
        named = known(values["weights"], network.links, network.links)
        return {name: float(sheet.numbers(named, name)) for name in network.links}
    shapes, numbers = list(pairwise(network.sizes)), []
    for key, wanted in ("weights", shapes), ("biases", [shape[1:] for shape in shapes]):
        if not isinstance(values.get(key), list) or len(values[key]) != len(shapes):
            raise Error(f"{key} must be a list with an entry for each layer after the inputs, {len(shapes)} in all")
        for layer, (given, shape) in enumerate(zip(values[key], wanted, strict=True), 1):
            name = f"layer {layer} of the {key}" + (", with a row for each of its inputs," if key == "weights" else "")
            numbers += sheet.numbers({name: given}, name, *shape).ravel().tolist()
    return dict(zip(network.links, numbers, strict=True))


def draw(example: Example, path: Path, guard: Guard) -> None:
    """Each neuron has its bias above it. Each weight is named on its arrow, where there is room."""
    layers, links, weights = example.network.layers, example.network.links, example.weights
    tallest = max(map(len, layers))
    figure, axes = style.new(1 + 3.5 * (len(layers) - 1), 1.3 + 1.45 * tallest)
    places = {
        neuron: np.array([column, (len(layer) - 1) / 2 - row])
        for column, layer in enumerate(layers)
        for row, neuron in enumerate(layer)
    }
    label = {
        "ha": "center",
        "va": "center",
        "fontsize": 9,
        "bbox": {"facecolor": "white", "edgecolor": "none", "pad": 1},
    }
    for name, (source, target) in links.items():
        end, text = places[target], f"{name} = {weights[name]:g}"
        if source == BIAS:
            axes.annotate(f"bias\n{text}", end, (0, 38), textcoords="offset points", **label)
            continue
        start, arrow = places[source], {"arrowstyle": "-|>", "color": "#777777", "shrinkA": 19, "shrinkB": 19}
        axes.annotate("", end, start, arrowprops=arrow, zorder=1)
        if len(layers[int(start[0])]) * len(layers[int(end[0])]) <= MOST_NAMED_LINKS:
            axes.text(*(start + 0.2 * (end - start)), text, **label)
    for name, place in places.items():
        circle = {"boxstyle": "circle,pad=0.6", "facecolor": "#E3F0F8", "edgecolor": style.COLOURS[0]}
        axes.text(*place, name, ha="center", va="center", fontsize=13, bbox=circle)
    title = f"The {'-'.join(map(str, example.network.sizes))} network and its starting weights"
    axes.set(xlim=(-0.15, len(layers) - 0.8), ylim=(-tallest / 2, tallest / 2), title=title)
    axes.axis("off")
    style.save(figure, path, guard)
