"""What `train` does: check, read, train, write."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nn import plots
from nn.cli.terminal import fail_for, load_meanwhile, progress, say, warn
from nn.data import label_files, problem
from nn.data.augmentation import Distortion
from nn.errors import Error
from nn.files import outputs
from nn.files.guard import Guard, Kind, same_file
from nn.files.streams import naming
from nn.models import history, saved
from nn.models.model import Model
from nn.models.network import Network
from nn.settings import Job, Settings
from nn.training import advice, given_start, gradients
from nn.training.checkpoints import Checkpoints
from nn.training.run import Run
from nn.training.start import new_network


@dataclass(frozen=True)
class Files:
    """The files that options name."""

    config: Path | None
    history: Path | None
    plot: Path | None
    gradients: Path | None
    save_model: Path | None
    resume: Path | None
    start_from: Path | None
    preview: Path | None


def train(job: Job, chosen: dict[str, Any], files: Files, cached: bool, force: bool) -> None:
    resumed = saved.load_to_resume(files.resume) if files.resume else None
    pretrained = given_start.model_in(files.start_from) if files.start_from else None
    inherited = vars(resumed.settings) if resumed else given_start.settings_of(pretrained) if pretrained else {}
    settings, earlier = Settings(**inherited | chosen), resumed or pretrained
    guard = _guard(job, files, force)
    if idle := settings.idle():
        warn(f"{' and '.join(idle)} can have no effect with the other settings")
    checkpoints = Checkpoints(files.save_model, guard, files.resume) if files.save_model else None
    data = problem.load(job, settings, cached, earlier.preparation if earlier else None, fine_tunes=bool(pretrained))
    say(*data.notes)
    for fault in data.faults:
        warn(fault)
    if resumed:
        with naming(files.resume):
            run = Run.resume(data, settings, resumed, with_costs=bool(files.history))
        say(f"Resuming {files.resume} after epoch {len(resumed.history)}")
    else:
        start = _start_from(files.start_from, pretrained, data, settings) if files.start_from else None
        run = Run(data, settings, start, with_costs=bool(files.history))
    if (run.settings.learning_rate, run.settings.init) != (settings.learning_rate or 3, settings.init or "normal"):
        init = "" if files.start_from else f" and init {run.settings.init}"
        say(f"Training with learning rate {run.settings.learning_rate:g}{init}")
    if run.settings.clip != settings.clip:
        say(f"Clipping the gradient at {run.settings.clip:g}, as these layers need")
    if files.preview:
        _preview(run, files.preview, guard)
    if files.plot or files.gradients:
        load_meanwhile("nn.plots.curves", "matplotlib")
    gradient_sizes = {}

    def measure_gradients() -> None:
        if files.gradients:
            gradient_sizes[len(run.history)] = gradients.sizes(run)

    measure_gradients()
    try:
        show_epochs(run, checkpoints, measure_gradients)
    except KeyboardInterrupt:
        if checkpoints and run.progress.epochs:
            checkpoints.save_draft(run.model())
            warn(f"kept epoch {run.progress.epochs} in {checkpoints.draft}; to go on, add --resume {checkpoints.draft}")
        raise
    model, winners = run.model(), None

    writes = [partial(_save, checkpoints, model)] if checkpoints else []
    if data.test and job.predictions:
        winners = model.winners(data.test.inputs)
        writes.append(partial(write_predictions, model, data.test, winners, job.predictions, guard))
    if files.history:
        writes.append(partial(guard.write_text, files.history, Kind.HISTORY, history.as_table(model.history, settings)))
    if files.plot:
        writes.append(partial(plot, model, files.plot, guard))
    if files.gradients:
        writes.append(partial(_plot_gradients, gradient_sizes, files.gradients, guard))
    failures = []
    for write in writes:  # one locked file must not cost the others
        try:
            write()
        except Error as failure:
            failures.append(str(failure))
    if remark := advice.about(model, data, winners):
        warn(remark)
    if failures:
        raise Error("; ".join(failures))
    fail_for(data.faults)


def _start_from(path: Path, model: Model | None, data: problem.Problem, settings: Settings) -> Network:
    classes = data.preparation.classes
    gentle = replace(settings, init=settings.init or "xavier")  # for a new output layer, which N(0, 1) may saturate
    network = new_network(gentle, data.preparation.shape, len(classes))
    with naming(path):
        network = given_start.from_model(network, model, classes) if model else given_start.from_arrays(network, path)
    has_other_classes = model and model.preparation.classes != classes
    say(f"Starting from {path}" + (", with a new output layer, as the classes differ" if has_other_classes else ""))
    return network


def _guard(job: Job, files: Files, force: bool) -> Guard:
    siblings = label_files.siblings(job.test_x) if job.test_x else []
    test_labels = [path for path in (job.test_labels, *siblings) if path]
    if job.predictions and any(same_file(job.predictions, path) for path in test_labels):
        raise Error(
            f"{job.predictions}: this is the name of the test labels, but the last argument receives the predictions; "
            "try PredictDigitY.csv.gz"
        )
    resumed = [files.resume, saved.companion(files.resume)] if files.resume else []
    goes_on_in_place = (
        files.resume
        and files.save_model
        and any(same_file(files.resume, each) for each in saved.names(files.save_model))
    )
    guard = Guard(
        [*job.files, *siblings, files.config, files.start_from, *([] if goes_on_in_place else resumed)], force
    )
    guard.claim(job.predictions, Kind.PREDICTIONS)
    guard.claim(files.history, Kind.HISTORY)
    for path in files.plot, files.gradients, files.preview:
        plots.claim(guard, path)
    return guard


def _save(checkpoints: Checkpoints, model: Model) -> None:
    checkpoints.finish(model)
    say(f"Saved the model to {checkpoints.path}")


def show_epochs(
    run: Run, checkpoints: Checkpoints | None = None, after_each: Callable[[], None] = lambda: None
) -> None:
    total = run.settings.epochs
    with progress(total, "epochs", len(run.history)) as move:
        for epoch in run.epochs(lambda part: move(len(run.history) + part)):
            figures = history.figures_of(epoch, run.settings.metric)
            say(f"Epoch {epoch.epoch:{len(str(total))}}/{total}  {figures}  {epoch.seconds:.3f} s")
            after_each()
            if checkpoints and time.monotonic() > checkpoints.due:
                try:
                    checkpoints.save_draft(run.model(), rescue=False)
                except Error as failure:  # the run is worth more than a checkpoint, and the next may succeed
                    warn(str(failure))
    if run.settings.patience and run.history:
        say(f"Early stopping keeps the weights of epoch {history.kept(run.history, run.settings).epoch}")
    if best := history.peak(run.history):
        say(f"Maximum test accuracy: {best.test_accuracy:.2%} at epoch {best.epoch}")


def write_predictions(model: Model, test: problem.Dataset, winners: np.ndarray, path: Path, guard: Guard) -> None:
    labels = np.array(model.preparation.classes)[winners]
    guard.write_text(path, Kind.PREDICTIONS, outputs.as_predictions(labels, test.names))
    accuracy = "" if test.targets is None else f", accuracy {(winners == test.targets).mean():.2%}"
    say(f"Wrote {len(winners):,} predictions to {path}{accuracy}")


def _preview(run: Run, path: Path, guard: Guard) -> None:
    from nn.plots import pictures, style

    rows, columns = run.problem.train.inputs, 10
    order = np.repeat(np.linspace(0, len(rows) - 1, min(6, len(rows)), dtype=int), columns)
    images = Distortion(run.network.shape, run.settings).forward(rows.take(order))
    images[::columns] = rows.take(order[::columns])
    title = "Each row: a sample, then as augmentation changes it"
    style.save(pictures.tiles(run.problem.preparation.as_images(images), title, columns=columns), path, guard)


def _plot_gradients(sizes: dict[int, dict[str, float]], path: Path, guard: Guard) -> None:
    from nn.plots import curves, style

    style.save(curves.gradients(sizes), path, guard)


def plot(model: Model, path: Path, guard: Guard) -> None:
    from nn.plots import curves, style

    style.save(curves.history(model.history), path, guard)
