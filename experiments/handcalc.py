"""Part (a): work one update by hand, then check that the engine gives the same weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import click
import numpy as np

from experiments import choices, longhand, sheet, worked_example
from experiments.course import Finding
from experiments.longhand import BIAS, Numbers
from experiments.worked_example import Example
from nn import cli, plugins
from nn.cli.options import force
from nn.cli.terminal import say, table
from nn.errors import Error, counted
from nn.files.guard import Guard, Kind
from nn.models.engines import engine_for
from nn.network.backpropagation import Chain, Dense, GradientDescent, Quadratic, train_on_batch
from nn.network.costs import CrossEntropy
from nn.network.registry import Array
from nn.settings import Settings

ENGINES = ("numpy", "compiled")
TOLERANCE = 1e-12  # of a weight's size, if that is above 1
FLOAT64 = np.dtype(np.float64)


@dataclass(frozen=True)
class Check:
    working: list[str]  # of the first update
    by_hand: list[Numbers]  # after each epoch
    by_numpy: list[Numbers]  # the network's code as it is written
    by_engine: list[Numbers]  # and compiled
    difference: float


class PlainQuadratic(Quadratic):
    """For outputs that are no sigmoids. Their activation is then the network's last layer."""

    def output(self, z: Array) -> Array:
        return z

    def backward(self) -> Array:
        return self.a - self.y


class Program:
    """The example's network, made of the layers that the program trains with."""

    def __init__(self, example: Example) -> None:
        network, self.rate = example.network, example.rate
        self.dense = [Dense((inputs,), neurons) for inputs, neurons in pairwise(network.sizes)]
        self.cost = {"sigmoid": Quadratic, "softmax": CrossEntropy}.get(network.output, PlainQuadratic)()
        last = network.output if isinstance(self.cost, PlainQuadratic) else "linear"  # else the cost applies it
        layers: list[Any] = []
        for dense, activation in zip(self.dense, [*[network.activation] * (len(self.dense) - 1), last], strict=True):
            layers += [dense] if activation == "linear" else [dense, plugins.named("activation", activation)()]
        self.chain = Chain(*layers)
        values = iter(example.weights.values())
        for array in self.arrays():
            array.flat[:] = [next(values) for _ in array.flat]

    def arrays(self) -> list[np.ndarray]:
        """In the order in which the weights are numbered."""
        return [getattr(layer, name) for name in ("w", "b") for layer in self.dense]

    def step(self, x: Array, y: Array) -> tuple[Array, Array]:
        learned = [(layer, name, GradientDescent()) for layer in self.dense for name in layer.learns]
        return train_on_batch(self.chain, self.cost, learned, x, y, self.rate)


def run_engine(example: Example, engine: str) -> list[Numbers]:
    program, tables, after = Program(example), [np.array(example.samples), np.array(example.targets)], []
    running = engine_for(program.step, FLOAT64, Settings(engine=engine), key=None)
    for _ in range(example.epochs):
        running.run(tables, np.arange(len(example.samples)), example.batch_size)
        values = np.concatenate([array.ravel() for array in program.arrays()])
        after.append(dict(zip(example.weights, values.tolist(), strict=True)))
    return after


def check(example: Example) -> Check:
    pairs, weights = list(zip(example.samples, example.targets, strict=True)), example.weights
    by_hand, first_working = [], list[str]()
    try:
        for _ in range(example.epochs):
            for first in range(0, len(pairs), example.batch_size):
                batch = pairs[first : first + example.batch_size]
                weights, working = longhand.update(example.network, weights, batch, example.rate)
                first_working = first_working or working
            by_hand.append(weights)
    except OverflowError:
        raise Error("the numbers grow beyond all bounds; try a lower learning_rate") from None
    by_numpy, by_engine = (run_engine(example, each) for each in ENGINES)
    hand, *others = ([list(each.values()) for each in way] for way in (by_hand, by_numpy, by_engine))
    with np.errstate(invalid="ignore"):
        difference = np.max(np.abs(np.subtract(others, hand)) / np.maximum(np.abs(hand), 1))
    return Check(first_working, by_hand, by_numpy, by_engine, float(difference))


def comparison(example: Example, result: Check) -> list[str]:
    lines = []
    header = ["weight", "connects", "by hand", "NumPy", "compiled"]
    for epoch, ways in enumerate(zip(result.by_hand, result.by_numpy, result.by_engine, strict=True), 1):
        rows = [
            [name, f"bias of {target}" if source == BIAS else f"{source} to {target}"]
            + [f"{weights[name]:.12f}" for weights in ways]
            for name, (source, target) in example.network.links.items()
        ]
        lines += ["", f"After epoch {epoch}", *table([header, *rows], left=2)]
    return lines


def run(config: Path, results_dir: Path, guard: Guard, show: Callable[..., None] = lambda *_: None) -> Finding:
    example, folder = worked_example.read(config), results_dir / "handcalc"
    result = check(example)
    lines = ["The first update, by hand", *result.working, *comparison(example, result), ""]
    show(*lines)
    guard.write_text(folder / "working.txt", Kind.RESULT, "\n".join(lines))
    worked_example.draw(example, folder / "network.png", guard)
    if not result.difference <= TOLERANCE:
        raise Error(f"the engine and the hand calculation differ by {result.difference:.1e}")
    digits = round(-math.log10(TOLERANCE))
    found = f"The program agrees with the hand calculation after each epoch, to {digits} digits in every weight."
    method = (
        f"{counted(len(example.samples), 'sample')} with batch size {example.batch_size}, "
        f"no shuffling and learning rate {example.rate:g}, in float64. "
        f"The largest difference, as a share of the weight if that is above 1, is {result.difference:.1e}."
    )
    return Finding("Part (a): one step by hand", [found], [folder / "network.png"], method=[method], working=lines)


@click.command(help=__doc__)
@sheet.config_option("handcalc.toml")
@sheet.results_option()
@force
def main(config: Path, results_dir: Path, force: bool) -> None:
    finding = run(config, results_dir, Guard([config], force), say)
    choices.keep(results_dir, handcalc={"config": config})
    say(
        *finding.answers,
        *finding.method,
        f"Check the weights in {finding.plots[0]} against the figure on your own sheet. If they differ, edit {config}.",
    )


if __name__ == "__main__":
    cli.run(lambda: main)
