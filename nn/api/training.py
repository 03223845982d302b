"""`nn.train`, and training that goes on from an earlier model."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from nn.api.model import Model
from nn.data import python
from nn.data.preparation import Preparation
from nn.data.problem import assemble
from nn.errors import Error
from nn.models.history import Epoch, figures_of
from nn.settings import Settings
from nn.training.run import Run

OnEpoch = Callable[[Epoch], object]


def train(
    x: Any,
    y: Any,
    settings: Settings | None = None,
    *,
    test: tuple[Any, Any] | None = None,
    outputs: int | None = None,
    verbose: bool = False,
    on_epoch: OnEpoch | None = None,
) -> Model:
    """Train a new network on arrays. With `test=(x, y)`, the history has the test accuracy of each epoch.

    `verbose` shows a progress bar, and `on_epoch` is called with each epoch's figures. An interrupt ends the training
    with a warning, and gives the model as it was after the last whole epoch.
    """
    if not isinstance(settings := settings or Settings(), Settings):
        raise Error(f"the settings must be an nn.Settings, such as nn.Settings(epochs=10), not {settings!r}")
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise Error("test must be the samples and their labels, as in test=(x, y)")
    samples = python.training_samples(x, y, settings)
    if isinstance(y, python.Verbatim):
        numbered = replace(samples, labels=np.arange(len(y.classes)))
        preparation = replace(Preparation.fit(numbered, settings, None), classes=y.classes)
    else:
        preparation = Preparation.fit(samples, settings, outputs)
    test_samples = python.later_samples(*test, preparation, settings, "test") if test else None
    return _finished(Run(assemble(samples, test_samples, preparation, settings), settings), verbose, on_epoch)


def train_further(model: Model, x: Any, y: Any, settings: Settings, verbose: bool = False) -> Model:
    """For `settings.epochs` more, on samples that need not be those it was trained on."""
    samples = python.later_samples(x, y, model.preparation, settings, to_train=True)
    return _finished(Run.after(assemble(samples, None, model.preparation, settings), settings, model), verbose, None)


def _finished(run: Run, verbose: bool, on_epoch: OnEpoch | None) -> Model:
    before = run.progress.epochs
    try:
        with _progress_bar(run, verbose) as move:
            for epoch in run.epochs(move):
                move(0)
                if on_epoch:
                    on_epoch(epoch)
    except KeyboardInterrupt:
        if run.progress.epochs == before:
            raise
        warnings.warn(f"interrupted; the model has {run.progress.epochs} of {run.settings.epochs} epochs", stacklevel=3)
    return Model.of(run.model())


@contextmanager
def _progress_bar(run: Run, verbose: bool) -> Iterator[Callable[[float], None]]:
    """Yields what hears how much of the current epoch is done. A line of text suits terminals and notebooks alike."""
    if not verbose:
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{bar:12} {n:.1f}/{total} epochs, {remaining} left{postfix}"
    with tqdm(total=run.settings.epochs, initial=len(run.history), bar_format=layout, file=sys.stdout) as bar:

        def move(share: float) -> None:
            bar.set_postfix_str(figures_of(run.history[-1], run.settings.metric) if run.history else "", refresh=False)
            bar.update(len(run.history) + share - bar.n)

        yield move
