"""Figures against epoch."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from nn.models.history import Epoch, peak
from nn.plots import style

MOST_NAMED_LAYERS = 14  # what a legend has room for


def history(epochs: list[Epoch], title: str = "Accuracy against epoch") -> Figure:
    figure, axes = style.new()
    names = {"test_accuracy": "test", "train_accuracy": "training (running mean)", "validation_accuracy": "validation"}
    for index, (column, name) in enumerate(names.items()):
        if any(getattr(epoch, column) is not None for epoch in epochs):
            _draw(axes, [[getattr(epoch, column) for epoch in epochs]], index, name)
    if best := peak(epochs):
        label = f"maximum on test: {best.test_accuracy:.2%} at epoch {best.epoch}"
        axes.plot(best.epoch, 100 * (best.test_accuracy or 0), "k*", markersize=12, label=label)
    axes.set(title=title, xlabel="Epoch", ylabel="Accuracy (%)")
    if epochs:
        axes.legend(loc="lower right")
    return figure


def gradients(sizes: dict[int, dict[str, float]]) -> Figure:
    """`sizes` has each layer's, for each epoch. Colours run from the first layer to the last."""
    figure, axes = style.new(8.5, 4.4)
    names = list(next(iter(sizes.values())))
    named = np.linspace(0, len(names) - 1, min(len(names), MOST_NAMED_LAYERS)).round()
    for index, name in enumerate(names):
        look = style.series(index, len(sizes)) | {"color": colormaps["viridis"](0.85 * index / max(1, len(names) - 1))}
        axes.plot(
            list(sizes),
            [each[name] or np.nan for each in sizes.values()],
            label=name if index in named else None,
            **look,
        )
    axes.set(title="The size of each layer's gradient", xlabel="Epoch", ylabel="Root mean square of dC/dw")
    if any(any(each.values()) for each in sizes.values()):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        low, high = np.log10(axes.get_ylim())
        axes.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))  # so that at least two marks have numbers
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside right upper", title="Weights, first to last", handlelength=3.5, fontsize=9)
    return figure


def several(series: dict[str, list[list[float]]], title: str, metric: str) -> Figure:
    """A curve for each setting, from its runs. If the best lie close together, a second panel enlarges them."""
    longest = {name: max(map(len, runs)) for name, runs in series.items()}
    whole = {name: [run for run in runs if len(run) == longest[name]] for name, runs in series.items() if longest[name]}
    medians = [100 * np.median(runs, 0) for runs in whole.values()]
    top = max((median.max() for median in medians), default=100)
    leaders = [median for median in medians if median.max() > top - 3]
    floor = min((np.median(median) for median in leaders), default=0) - 1
    enlarge = len(leaders) > 1 and top - min(median.min() for median in medians) > 3 * (top - floor)
    long_names = max(map(len, series)) > 28
    figure, panels = style.new(9 if enlarge else 7.5, 5.2 if long_names else 4.6, columns=1 + enlarge, squeeze=False)
    for axes in panels.flat:
        for index, (name, runs) in enumerate(whole.items()):
            _draw(axes, runs, index, name if axes is panels[0, 0] else None)
        axes.set(xlabel="Epoch", ylabel=f"{style.capitalised(metric)} (%)")
    if enlarge:
        panels[0, 0].set_title("All of it")
        panels[0, 1].set(title="The top, enlarged", ylim=(floor, top + 0.4))
    figure.suptitle(title)
    if whole:
        figure.legend(
            loc="outside lower center", ncols=2 if long_names else 3, handlelength=3.5, fontsize=8 if long_names else 10
        )
    return figure


def _draw(axes: Any, runs: list[list[float]], index: int, label: str | None) -> None:
    """The median of some runs, in a band from the lowest to the highest."""
    percent = 100 * np.array(runs, float)
    epochs, look = np.arange(1, percent.shape[1] + 1), style.series(index, percent.shape[1])
    axes.plot(epochs, np.median(percent, 0), label=label, **look)
    if len(runs) > 1:
        axes.fill_between(epochs, percent.min(0), percent.max(0), color=look["color"], alpha=0.13, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
