"""Part (a): work one update by hand, then check that the engine gives the same weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np

from experiments import longhand, sheet
from experiments.course import Finding
from experiments.longhand import LINKS, Numbers
from nn import cli
from nn.cli.options import force
from nn.cli.terminal import say, table
from nn.data import problem, python
from nn.data.preparation import Preparation
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.guard import Guard, Kind
from nn.files.streams import naming
from nn.plots import style
from nn.settings import Settings
from nn.training.run import Run
from nn.training.start import new_network

ENGINES = ("numpy", "compiled")
TOLERANCE = 1e-12
KEYS = ("learning_rate", "epochs", "samples", "targets", "weights")
TENSORS: dict[str, list] = {  # a row for each neuron, a column for each of its inputs
    "0.weight": [["w1", "w3"], ["w2", "w4"]],
    "0.bias": ["w9", "w10"],
    "2.weight": [["w5", "w7"], ["w6", "w8"]],
    "2.bias": ["w11", "w12"],
}


@dataclass(frozen=True)
class Example:
    weights: Numbers
    samples: list[list[float]]
    targets: list[list[float]]
    rate: float
    epochs: int


@dataclass(frozen=True)
class Check:
    working: list[str]  # of the first update
    by_hand: list[Numbers]  # after each epoch
    by_numpy: list[Numbers]  # the network's code as it is written
    by_engine: list[Numbers]  # and compiled
    difference: float


def read(path: Path) -> Example:
    with naming(path):
        values = known(read_toml(path), KEYS, KEYS)
        weights = known(values["weights"], LINKS, LINKS)
        samples = sheet.numbers(values, "samples", None, 2).tolist()
        targets = sheet.numbers(values, "targets", len(samples), 2).tolist()
        if any(sorted(target) != [0, 1] for target in targets):
            raise Error("each of the targets must be [1, 0] or [0, 1]")
        rate = sheet.numbers(values, "learning_rate", least=1e-12)
        epochs = sheet.numbers(values, "epochs", least=1, most=1000, whole=True)
        return Example({name: float(sheet.numbers(weights, name)) for name in LINKS}, samples, targets, rate, epochs)


def run_engine(example: Example, engine: str) -> list[Numbers]:
    settings = Settings(
        hidden="2",
        epochs=example.epochs,
        batch_size=len(example.samples),
        learning_rate=example.rate,
        precision="float64",
        scale="none",
        engine=engine,
    )
    samples = python.training_samples(example.samples, np.argmax(example.targets, 1), settings)
    preparation = Preparation.fit(samples, settings, 2)
    tensors = {key: np.vectorize(example.weights.get)(names) for key, names in TENSORS.items()}
    training = Run(
        problem.assemble(samples, None, preparation, settings),
        settings,
        replace(new_network(settings, preparation.shape, 2), tensors=tensors),
    )
    after = [training.model().network.tensors for _ in training.epochs()]
    return [
        {
            str(name): float(value)
            for key in TENSORS
            for name, value in zip(np.ravel(TENSORS[key]), each[key].flat, strict=True)
        }
        for each in after
    ]


def check(example: Example) -> Check:
    steps, weights = [], example.weights
    for _ in range(example.epochs):
        weights, working = longhand.update(weights, example.samples, example.targets, example.rate)
        steps.append((weights, working))
    by_hand, by_numpy, by_engine = [weights for weights, _ in steps], *(run_engine(example, each) for each in ENGINES)
    pairs = [pair for others in (by_numpy, by_engine) for pair in zip(by_hand, others, strict=True)]
    difference = np.max([abs(hand[name] - other[name]) for hand, other in pairs for name in LINKS])
    return Check(steps[0][1], by_hand, by_numpy, by_engine, float(difference))


def draw(weights: Numbers, path: Path, guard: Guard) -> None:
    figure, axes = style.new(8, 4.6)
    places = {f"{kind}{n}": np.array([3.0 * column, 3.0 - 2 * n]) for column, kind in enumerate("xho") for n in (1, 2)}
    for name, (source, target) in LINKS.items():
        end = places[target]
        start = end * [1, 2.05] if source == "1" else places[source]
        arrow = {"arrowstyle": "-|>", "color": "#555555", "shrinkA": 8 if source == "1" else 21, "shrinkB": 21}
        axes.annotate("", end, start, arrowprops=arrow)
        spot, text = (
            (start, f"{name} = {weights[name]:g} (bias)")
            if source == "1"
            else (0.7 * start + 0.3 * end, f"{name} = {weights[name]:g}")
        )
        axes.text(*spot, text, ha="center", va="center", bbox={"facecolor": "white", "edgecolor": "none", "pad": 2})
    for name, place in places.items():
        circle = {"boxstyle": "circle,pad=0.7", "facecolor": "#E3F0F8", "edgecolor": style.COLOURS[0]}
        axes.text(*place, name, ha="center", va="center", fontsize=13, bbox=circle)
    axes.set(xlim=(-0.6, 6.9), ylim=(-2.3, 2.3), title="The 2-2-2 network and its starting weights")
    axes.axis("off")
    style.save(figure, path, guard)


def comparison(result: Check) -> list[str]:
    lines = []
    header = ["weight", "connects", "by hand", "NumPy", "compiled"]
    for epoch, ways in enumerate(zip(result.by_hand, result.by_numpy, result.by_engine, strict=True), 1):
        rows = [[name, connects(name), *(f"{weights[name]:.12f}" for weights in ways)] for name in LINKS]
        lines += ["", f"After epoch {epoch}", *table([header, *rows], left=2)]
    return lines


def connects(name: str) -> str:
    source, target = LINKS[name]
    return f"bias of {target}" if source == "1" else f"{source} to {target}"


def run(config: Path, results_dir: Path, guard: Guard, show: Callable[..., None] = lambda *_: None) -> Finding:
    example, folder = read(config), results_dir / "handcalc"
    result = check(example)
    lines = ["The first update, by hand", *result.working, *comparison(result), ""]
    show(*lines)
    guard.write_text(folder / "working.txt", Kind.RESULT, "\n".join(lines))
    draw(example.weights, folder / "network.png", guard)
    if not result.difference <= TOLERANCE:
        raise Error(f"the engine and the hand calculation differ by {result.difference:.1e}")
    found = f"The engine agrees with the hand calculation: the largest difference is {result.difference:.1e}."
    method = f"One batch of {len(example.samples)} samples, learning rate {example.rate:g}, in float64."
    return Finding("Part (a): one step by hand", [found], [folder / "network.png"], method=[method], working=lines)


@click.command(help=__doc__)
@sheet.config_option("handcalc.toml")
@sheet.results_option()
@force
def main(config: Path, results_dir: Path, force: bool) -> None:
    finding = run(config, results_dir, Guard([config], force), say)
    say(
        *finding.answers,
        f"Check w1 to w12 in {finding.plots[0]} against the figure on your own sheet. If they differ, edit {config}.",
    )


if __name__ == "__main__":
    cli.run(lambda: main)
