"""`score`."""

from pathlib import Path
from typing import Any

import click

from nn.cli import options
from nn.cli.terminal import say, table
from nn.errors import Error
from nn.settings import JOB, Job


@click.command()
@click.argument("labels", type=options.PATH)
@click.argument("predictions", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", type=options.PATH, help="Also write the marks to this CSV file.")
@options.flags(JOB[name] for name in ("label_column", "id_column", "header"))
@options.force
def score(labels: Path, predictions: tuple[Path, ...], output: Path | None, force: bool, **flags: Any) -> None:
    """Mark prediction files against the true labels.

    They may come from any program: a column, a row, one-hot or score rows, or Kaggle's layout. A folder or a zip
    may hold one student's hand-in, or a whole class's.
    """
    from nn.evaluation import hand_ins, marking
    from nn.files import outputs
    from nn.files.guard import Guard, Kind

    guard, job = Guard([labels, *predictions], force), Job(**options.given(flags))
    guard.claim(output, Kind.MARKS)
    key = marking.Key.read(labels, job)
    not_theirs = [labels, output] if output else [labels]
    found = [each for path in predictions for each in hand_ins.found_in(path, labels, not_theirs)]
    marks = [(str(mark.path.absolute()), mark.accuracy, "; ".join(mark.notes)) for mark in key.marks(found)]
    lines = table(
        [["file", "accuracy"], *([name, "none" if share is None else f"{share:.2%}"] for name, share, _ in marks)]
    )
    say(lines[0], *(f"{line}  {note}".rstrip() for line, (_, _, note) in zip(lines[1:], marks, strict=True)))
    if output:
        guard.write_text(output, Kind.MARKS, outputs.as_csv([("file", "accuracy", "note"), *marks]))
    if failed := sum(share is None for _, share, _ in marks):
        raise Error(f"{failed} of {len(marks)} files could not be scored; the table says why")
