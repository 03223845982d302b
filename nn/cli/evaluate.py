"""`evaluate`."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options
from nn.cli.terminal import fail_for, load_meanwhile, say, table, warn
from nn.errors import Error, counted


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.argument("x", type=options.PATH)
@click.argument("y", type=options.PATH, required=False)
@click.option("--plots", type=options.PATH, help="Draw the confusion matrix, mistakes and weights in this folder.")
@click.option("--mistakes", type=options.PATH, help="List the mistakes in this CSV file, by row, id or file name.")
@options.reading
@options.force
def evaluate(
    model_file: Path,
    x: Path,
    y: Path | None,
    plots: Path | None,
    mistakes: Path | None,
    scale: float | None,
    cached: bool,
    force: bool,
    **flags: Any,
) -> None:
    """Measure a model on labelled samples.

    The labels are Y, or else those in X, or else those of X's sibling file.
    """
    from nn import limits
    from nn.data import label_files, reader
    from nn.evaluation.results import Evaluation, plot_paths
    from nn.files.guard import Guard, Kind
    from nn.files.streams import naming
    from nn.models import saved

    model, guard = saved.load(model_file), Guard([model_file, x, y, *label_files.siblings(x)], force)
    guard.claim(mistakes, Kind.MISTAKES)
    if plots:
        for path in plot_paths(model, plots):
            guard.claim(path, Kind.PLOT)
        load_meanwhile("nn.plots.pictures", "matplotlib")
    job, model = options.for_reading(flags, model)
    samples = reader.read_later(x, y, model.preparation, job, model.settings, cached)
    if samples.labels is None:
        raise Error(f"{x}: no labels were found for it; name their file after it")
    for fault in samples.faults:
        warn(fault)
    with naming(y or x):
        model.preparation.targets(samples.labels)
        limits.check(len(set(samples.labels.tolist())), limits.CLASSES, "classes")
    inputs = model.preparation.scale(samples, model.network.dtype, options.scale_advice(model), scale)
    result = Evaluation.of(model, inputs, samples.labels)
    say(samples.summary(), *result.summary(), "", *table(result.rows()))
    if mistakes:
        guard.write_text(mistakes, Kind.MISTAKES, result.list_of_mistakes(samples.names))
        say("", f"Wrote {counted(len(result.mistakes), 'mistake')} to {mistakes}")
    if plots:
        say("", f"Wrote {', '.join(path.name for path in result.draw(plots, guard).values())} to {plots}")
    fail_for(samples.faults)
