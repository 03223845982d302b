"""Test accuracy against training time, for the networks in configs/compare.toml. Each runs alone, on every core."""

import math
import tempfile
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import click
import numpy as np

from experiments import CONFIGS, answers, course
from experiments.course import Finding, Options
from nn import limits
from nn.cli.sweep import conduct
from nn.cli.terminal import require, say
from nn.errors import Error
from nn.files.config import known, read_toml
from nn.files.guard import Guard
from nn.files.streams import naming
from nn.models import saved
from nn.models.history import Epoch
from nn.plots import style
from nn.sweep.running import Sweep
from nn.training.run import Run

ERROR_TICKS = [50, 20, 10, 5, 2, 1, 0.5, 0.3, 0.2, 0.1]


def run(options: Options) -> Finding:
    path, folder = options.config or CONFIGS / "compare.toml", options.results_dir / "compare"
    with naming(path):
        networks = known(read_toml(path), ["networks"], ["networks"])["networks"]
        if not (networks and isinstance(networks, dict) and all(isinstance(name, str) for name in networks.values())):
            raise Error("networks must be a table of names and config files")
    if options.pytorch:
        require("torch")
    sweeps, table, method = {}, [["Network", "Final test accuracy", "Training seconds"]], []
    for name, config in networks.items():
        plan, _ = course.plan_for(path.parent / config, replace(options, seeds=1), folder / Path(config).stem)
        plan = replace(plan, fixed=plan.fixed | {"threads": limits.cores()})
        sweep, frame, _ = conduct(plan, 1, options.fresh, None, force=options.force)
        answers.settings_of(sweep, frame)  # refuses a run without a test accuracy
        sweeps[name] = sweep
        table.append([name, answers.percent(frame.final_test_accuracy[0]), f"{frame.seconds[0]:.1f}"])
        method.append(f"{name}: {answers.settings_in_words(sweep.outcomes[0].settings)}.")
    ours = {name: each.outcomes[0].history for name, each in sweeps.items()}
    theirs = {name: on_pytorch(name, each) for name, each in sweeps.items() if options.pytorch}
    draw(ours, theirs, folder / "compare.png", sweep.guard)
    found = [f"{name}: {accuracy} after {seconds} s of training." for name, accuracy, seconds in table[1:]]
    finding = Finding(
        "Beyond the assignment: accuracy against time", found, [folder / "compare.png"], data_key=sweep.data.train.key
    )
    course.keep(replace(finding, answers=[], table=table, method=method + sweep.data.notes), folder, sweep.guard)
    return finding


def on_pytorch(name: str, sweep: Sweep) -> list[Epoch]:
    """The same recipe, from the same starting weights."""
    from experiments.bench.torch_peer import Peer

    train, test, settings, history = sweep.data.train, sweep.data.test, sweep.outcomes[0].settings, list[Epoch]()
    assert test and train.targets is not None and test.targets is not None
    x, test_x = (each.inputs.take(np.arange(len(each.inputs))) for each in (train, test))
    with tempfile.TemporaryDirectory() as folder:
        saved.save(Run(sweep.data, settings).model(), start := Path(folder, "start.safetensors"))
        peer = Peer(start, x, train.targets.astype(np.int64))
    for number, seconds in enumerate(peer.epochs(settings.epochs), 1):
        history.append(Epoch(number, math.nan, math.nan, peer.accuracy(test_x, test.targets), seconds))
    say(f"{name} on PyTorch: {history[-1].test_accuracy:.2%} after {sum(epoch.seconds for epoch in history):.1f} s")
    return history


def curve(history: list[Epoch]) -> tuple[list[float], list[float]]:
    """The seconds so far, and the error in percent."""
    errors = [max(0.05, 100 * (1 - (epoch.test_accuracy or 0))) for epoch in history]
    return list(accumulate(epoch.seconds for epoch in history)), errors


def draw(ours: dict[str, list[Epoch]], theirs: dict[str, list[Epoch]], path: Path, guard: Guard) -> None:
    figure, axes = style.new(10, 5.2)
    for index, (name, history) in enumerate(ours.items()):
        look = style.series(index) | {"markevery": [-1], "markersize": 7}
        axes.plot(*curve(history), label=f"{name}, {history[-1].test_accuracy:.2%}", **look)
        if name in theirs:
            axes.plot(*curve(theirs[name]), alpha=0.3, **look)
    if theirs:
        axes.plot([], [], "o-", color="black", alpha=0.3, label="pale: the same recipe on PyTorch")
    axes.set(
        xscale="log",
        yscale="log",
        title="Test accuracy against training time",
        xlabel="Seconds of training",
        ylabel="Accuracy (%), spaced by its error",
    )
    low, high = axes.get_ylim()
    ticks = [tick for tick in ERROR_TICKS if low <= tick <= high]
    axes.set_yticks(ticks, [f"{100 - tick:g}" for tick in ticks])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.invert_yaxis()
    figure.legend(loc="outside right upper", handlelength=3.5, fontsize=9)
    style.save(figure, path, guard)


if __name__ == "__main__":
    pytorch = click.option("--pytorch", is_flag=True, help="Also train each with PyTorch, which `make peers` installs.")
    course.run_script(run, __doc__, "compare.toml", sweeps=False, own_options=[pytorch])
