"""`score`."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options
from nn.cli.terminal import say, table
from nn.errors import Error


@click.command()
@click.argument("labels", type=options.PATH)
@click.argument("predictions", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", type=options.PATH, help="Also write the marks to this CSV file.")
@options.force
def score(labels: Path, predictions: tuple[Path, ...], output: Path | None, force: bool) -> None:
    """Mark prediction files against the true labels.

    They may come from any program: a column, a row, one-hot or score rows, or Kaggle's layout.
    """
    from nn.files import outputs, reader

    outputs.check_outputs([output], [labels, *predictions])
    if output:
        outputs.check_replaceable(output, force)
    key = reader.read_labels(labels, cached=False)
    marks = [(str(path.absolute()), *_mark(key, path)) for path in predictions]
    lines = table(
        [["file", "accuracy"], *([name, "none" if share is None else f"{share:.2%}"] for name, share, _ in marks)]
    )
    say(lines[0], *(f"{line}  {note}".rstrip() for line, (_, _, note) in zip(lines[1:], marks, strict=True)))
    if output:
        outputs.write_text(output, outputs.as_csv([("file", "accuracy", "note"), *marks]))
    if failed := sum(share is None for _, share, _ in marks):
        raise Error(f"{failed} of {len(marks)} files could not be scored; the table says why")


def _mark(key: Any, path: Path) -> tuple[float | None, str]:
    import numpy as np

    from nn import metrics
    from nn.files import reader

    truth = key.values
    try:
        guesses = reader.read_labels(path, len(truth), cached=False, scores=True).in_order_of(key.keys)
    except Error as problem:
        return None, str(problem).removeprefix(f"{path}: ")
    notes = []
    if len(guesses) == len(truth) + 1 and reader.starts_with_header(guesses, True):
        guesses, notes = guesses[1:], ["its first line was taken as a header"]
    if len(guesses) != len(truth):
        return None, f"it has {len(guesses):,} predictions for {len(truth):,} labels"
    if strange := np.count_nonzero(~np.isin(*metrics.comparable(guesses, truth))):
        notes.append(f"{strange:,} predictions are not among the labels")
    return metrics.accuracy(truth, guesses), "; ".join(notes)
