"""What `train` does: check, read, train, write."""

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nn import history, plots, problem, saved
from nn.cli.terminal import load_meanwhile, progress, say, warn
from nn.errors import Error
from nn.files import outputs, reader
from nn.files.streams import naming
from nn.model import Model
from nn.settings import Job, Settings
from nn.training import Run

SATURATION_ADVICE = "An output neuron may be saturated; try another --seed, --init xavier, or another --learning-rate."


@dataclass(frozen=True)
class Files:
    """The files that options name."""

    config: Path | None
    history: Path | None
    plot: Path | None
    model: Path | None
    resume: Path | None
    preview: Path | None


def train(job: Job, chosen: dict[str, Any], files: Files, cached: bool, force: bool) -> None:
    start = saved.load_to_resume(files.resume) if files.resume else None
    settings = replace(start.settings if start else Settings(), **chosen)
    _check(job, files, force)
    if idle := settings.idle():
        warn(f"{' and '.join(idle)} can have no effect with this cost and schedule")
    keeper = saved.Keeper(files.model, force, files.resume) if files.model else None
    data = problem.load(job, settings, cached, start.preparation if start else None)
    say(*data.notes)
    if start:
        with naming(files.resume):
            run = Run.resume(data, settings, start)
        say(f"Resuming {files.resume} after epoch {len(start.history)}")
    else:
        run = Run(data, settings)
    if (run.settings.learning_rate, run.settings.init) != (settings.learning_rate or 3, settings.init or "normal"):
        say(f"Training with learning rate {run.settings.learning_rate:g} and init {run.settings.init}")
    if files.preview:
        _preview(run, files.preview)
    if files.plot:
        load_meanwhile("nn.plots.curves", "matplotlib")
    try:
        show_epochs(run, keeper)
    except KeyboardInterrupt:
        if keeper and run.progress.epochs:
            keeper.checkpoint(run.model())
            warn(f"kept epoch {run.progress.epochs} in {keeper.draft}; to go on, add --resume {keeper.draft}")
        raise
    model = run.model()

    writes = [partial(_save, keeper, model)] if keeper else []
    if data.test and job.predictions:
        writes.append(partial(write_predictions, model, data.test, job.predictions))
    if files.history:
        writes.append(partial(outputs.write_text, files.history, history.as_table(model.history)))
    if files.plot:
        writes.append(partial(plot, model, files.plot))
    failures = []
    for write in writes:  # one locked file must not cost the others
        try:
            write()
        except Error as failure:
            failures.append(str(failure))
    if failures:
        raise Error("; ".join(failures))


def _check(job: Job, files: Files, force: bool) -> None:
    siblings = reader.sibling_labels(job.test_x) if job.test_x else []
    if job.predictions and any(
        outputs.same_file(job.predictions, path) for path in filter(None, [job.test_labels, *siblings])
    ):
        raise Error(
            f"{job.predictions}: this is the name of the test labels, but the last argument receives the predictions; "
            "try PredictDigitY.csv.gz"
        )
    inputs = [job.train_x, job.train_y, job.test_x, job.test_labels, files.config, *siblings]
    outputs.check_outputs([job.predictions, files.history, files.plot, files.model, files.preview], inputs)
    outputs.check_outputs([job.predictions, files.history, files.plot], [files.resume])
    if job.predictions:
        outputs.check_replaceable(job.predictions, force)
    for path in filter(None, [files.plot, files.preview]):
        plots.check_target(path, force)
    if files.history:
        outputs.check_replaceable(files.history, force, b"epoch,train_cost")


def _save(keeper: saved.Keeper, model: Model) -> None:
    keeper.finish(model)
    say(f"Saved the model to {keeper.path}")


def show_epochs(run: Run, keeper: saved.Keeper | None = None) -> None:
    total = run.settings.epochs
    with progress(total, "epochs", len(run.history)) as move:
        for epoch in run.epochs(lambda part: move(len(run.history) + part)):
            figures = [f"cost {epoch.train_cost:.4f}", f"train {epoch.train_accuracy:6.2%}"]
            if epoch.validation_accuracy is not None:
                figures.append(f"validation {epoch.validation_accuracy:6.2%}")
            if epoch.test_accuracy is not None:
                figures.append(f"test {epoch.test_accuracy:6.2%}")
            say(f"Epoch {epoch.epoch:{len(str(total))}}/{total}  {'  '.join(figures)}  {epoch.seconds:.3f} s")
            if keeper and time.monotonic() > keeper.due:
                try:
                    keeper.checkpoint(run.model())
                except Error as failure:  # the run is worth more than its checkpoints
                    warn(str(failure))
                    keeper = None
    if run.settings.patience and run.history:
        say(f"Early stopping keeps the weights of epoch {history.kept(run.history, run.settings).epoch}")
    if best := history.peak(run.history):
        say(f"Maximum test accuracy: {best.test_accuracy:.2%} at epoch {best.epoch}")


def write_predictions(model: Model, test: problem.Dataset, path: Path) -> None:
    z, classes = model.net_inputs(test.rows), model.preparation.classes
    outputs.write_text(path, outputs.as_lines(model.winners(z)))
    guesses, line = z.argmax(1), f"Wrote {len(z):,} predictions to {path}"
    if test.neurons is None:
        say(line)
        expected = set(range(len(classes))) if len(z) >= 20 * len(classes) else set()  # a small set may lack a class
    else:
        say(f"{line}, accuracy {(guesses == test.neurons).mean():.2%}")
        expected = set(test.neurons.tolist()) - {-1}
    if model.history and (missed := sorted(expected - set(guesses.tolist()))):
        names = ", ".join(str(classes[neuron]) for neuron in missed[:10]) + ", ..." * (len(missed) > 10)
        warn(f"never predicted: class {names}. {SATURATION_ADVICE}")


def _preview(run: Run, path: Path) -> None:
    from nn.plots import pictures, style

    rows, columns = run.problem.train.rows, 10
    order = np.repeat(np.linspace(0, len(rows) - 1, min(6, len(rows)), dtype=int), columns)
    images = run.network.distorted(rows, order, run.settings)
    images[::columns] = rows.take(order[::columns]).dense()
    title = "Each row: a sample, then as augmentation changes it"
    style.save(pictures.tiles(run.problem.preparation.as_images(images), title, columns=columns), path)


def plot(model: Model, path: Path) -> None:
    from nn.plots import curves, style

    style.save(curves.history(model.history), path)
