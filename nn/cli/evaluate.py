"""`evaluate`."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options
from nn.cli.terminal import fail_for, load_meanwhile, say, table, warn
from nn.errors import Error


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.argument("x", type=options.PATH)
@click.argument("y", type=options.PATH, required=False)
@click.option("--plots", type=options.PATH, help="Draw the confusion matrix, mistakes and weights in this folder.")
@options.reading
@options.force
def evaluate(
    model_file: Path,
    x: Path,
    y: Path | None,
    plots: Path | None,
    scale: float | None,
    cached: bool,
    force: bool,
    **flags: Any,
) -> None:
    """Measure a model on labelled samples.

    The labels are Y, or else those in X, or else those of X's sibling file.
    """
    from nn import limits
    from nn.data import reader
    from nn.evaluation import metrics
    from nn.evaluation.results import Evaluation, plot_paths
    from nn.files.guard import Guard, Kind
    from nn.files.streams import naming
    from nn.models import saved

    model, guard = saved.load(model_file), Guard([model_file, x, y], force)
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
    matrix, accuracy, support = result.confusion, result.confusion.accuracy, result.confusion.support
    low, high = metrics.interval(accuracy, len(samples.labels))
    commonest = support.argmax()
    columns = [matrix.precision, matrix.recall, matrix.f1]
    rows = [[name, *(f"{column[i]:.4f}" for column in columns), support[i]] for i, name in enumerate(matrix.classes)]
    rows.append(["mean", *(f"{column.mean():.4f}" for column in columns), ""])
    say(
        samples.summary(),
        f"Accuracy: {accuracy:.2%} (95% confidence interval {low:.2%} to {high:.2%})",
        f"Majority-class baseline: {support[commonest] / len(inputs):.2%} (always {matrix.classes[commonest]})",
        "",
        *table([["class", "precision", "recall", "F1", "samples"], *rows]),
    )
    if plots:
        say("", f"Wrote {', '.join(path.name for path in result.draw(plots, guard).values())} to {plots}")
    fail_for(samples.faults)
