"""Accuracy against epoch."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nn.history import Epoch, peak
from nn.plots import style


def history(epochs: list[Epoch], title: str = "Accuracy against epoch") -> Figure:
    figure, axes = style.new()
    names = {"test_accuracy": "test", "train_accuracy": "training (running mean)"}
    for index, (column, name) in enumerate(names.items()):
        if epochs and getattr(epochs[0], column) is not None:
            _draw(axes, [[getattr(epoch, column) for epoch in epochs]], index, name)
    if best := peak(epochs):
        label = f"maximum on test: {best.test_accuracy:.2%} at epoch {best.epoch}"
        axes.plot(best.epoch, 100 * (best.test_accuracy or 0), "k*", markersize=12, label=label)
    axes.set(title=title, xlabel="Epoch", ylabel="Accuracy (%)")
    if epochs:
        axes.legend(loc="lower right")
    return figure


def _draw(axes: Any, runs: list[list[float]], index: int, label: str | None) -> None:
    """The median of some runs, in a band from the lowest to the highest."""
    percent = 100 * np.array(runs)
    epochs, look = np.arange(1, percent.shape[1] + 1), style.series(index, percent.shape[1])
    axes.plot(epochs, np.median(percent, 0), label=label, **look)
    if len(runs) > 1:
        axes.fill_between(epochs, percent.min(0), percent.max(0), color=look["color"], alpha=0.13, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
