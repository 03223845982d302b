"""`evaluate`."""

from pathlib import Path

import click

from nn.cli import options
from nn.cli.terminal import load_meanwhile, say, table
from nn.errors import Error


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.argument("x", type=options.PATH)
@click.argument("y", type=options.PATH, required=False)
@click.option("--plots", type=options.PATH, help="Draw the confusion matrix, mistakes and weights in this folder.")
@options.reading
def evaluate(
    model_file: Path,
    x: Path,
    y: Path | None,
    plots: Path | None,
    label_column: str | None,
    scale: float | None,
    cached: bool,
) -> None:
    """Measure a model on labelled samples.

    The labels are Y, or else those in X, or else those of X's sibling file.
    """
    from nn import limits, metrics, problem, saved
    from nn.evaluation import Evaluation
    from nn.files.streams import naming

    model = saved.load(model_file)
    if plots:
        load_meanwhile("nn.plots.pictures", "matplotlib")
    samples = problem.read_test(x, y, model.preparation.expectation(label_column), model.network.dtype, cached)
    if samples.labels is None:
        raise Error(f"{x}: no labels were found for it; name their file after it")
    with naming(y or x):
        model.preparation.neurons(samples.labels)
        limits.check(len(set(samples.labels.tolist())), limits.CLASSES, "classes")
    result = Evaluation.of(model, model.preparation.scale(samples, options.SCALE_ADVICE, scale), samples.labels)
    matrix, accuracy = result.confusion, metrics.accuracy(result.truth, result.guesses)
    low, high = metrics.interval(accuracy, len(samples.labels))
    commonest = matrix.support.argmax()
    columns = [matrix.precision, matrix.recall, matrix.f1]
    rows = [
        [name, *(f"{column[i]:.4f}" for column in columns), matrix.support[i]] for i, name in enumerate(matrix.classes)
    ]
    rows.append(["mean", *(f"{column.mean():.4f}" for column in columns), ""])
    say(
        problem.summary(samples),
        f"Accuracy: {accuracy:.2%} (95% confidence interval {low:.2%} to {high:.2%})",
        f"Majority-class baseline: {matrix.support[commonest] / len(result.truth):.2%} "
        f"(always {matrix.classes[commonest]})",
        "",
        *table([["class", "precision", "recall", "F1", "samples"], *rows]),
    )
    if plots:
        say("", f"Wrote {', '.join(path.name for path in result.draw(plots).values())} to {plots}")
