"""`predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nn.cli import options, terminal
from nn.cli.terminal import say

if TYPE_CHECKING:
    from nn.model import Model

SAMPLES_SHOWN = 48


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", type=options.PATH, help="Write here, not to standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["labels", "kaggle", "scores"]),
    default="labels",
    show_default=True,
    help="A label a line; ImageId,Label; or each class's activation.",
)
@click.option("--show", type=options.PATH, help="Draw the first samples, as the network saw them, in this file.")
@options.reading
@options.force
@options.quiet
def predict(
    model_file: Path,
    inputs: tuple[Path, ...],
    output: Path | None,
    form: str,
    show: Path | None,
    label_column: str | None,
    scale: float | None,
    cached: bool,
    force: bool,
    quiet: bool,
) -> None:
    """Predict labels for tables, images or folders of images."""
    from dataclasses import replace

    from nn import plots, problem, saved
    from nn.files import outputs, reader
    from nn.rows import Rows

    terminal.be_quiet(quiet)
    outputs.check_outputs(
        [output, show], [model_file, *inputs, *(path for each in inputs for path in reader.sibling_labels(each))]
    )
    if output:
        outputs.check_replaceable(output, force)
    if show:
        plots.check_target(show, force)
    model, parts, names = saved.load(model_file), [], []
    for path in inputs:
        samples = reader.read_samples(path, model.preparation.expectation(label_column), model.network.dtype, cached)
        parts.append(model.preparation.scale(samples, options.SCALE_ADVICE, scale))
        names += samples.files or [""] * len(samples.rows)
        say(problem.summary(replace(samples, labels=None)), aside=True)
    rows = Rows.join(parts)
    z = model.net_inputs(rows)
    text = _text(model, z, form, names if all(names) else [])
    if output:
        outputs.write_text(output, text)
        say(f"Wrote {len(z):,} predictions to {output}", aside=True)
    else:
        click.echo(text, nl=False)
    if show:
        _draw(model, rows, z, names, show)


def _text(model: "Model", z: Any, form: str, names: list[str]) -> str:
    """With the names of image files, each line starts with its file's."""
    from nn.files.outputs import as_csv, as_lines

    labels = model.winners(z)
    if form == "kaggle":
        return as_csv([("ImageId", "Label"), *enumerate(labels.tolist(), 1)])
    if form == "labels":
        return as_csv(zip(names, labels.tolist(), strict=True)) if names else as_lines(labels)
    table = [[f"score_{label}" for label in model.preparation.classes], *model.activations(z).tolist()]
    return as_csv([[name, *row] for name, row in zip(["file", *names], table, strict=True)] if names else table)


def _draw(model: "Model", rows: Any, z: Any, names: list[str], path: Path) -> None:
    import numpy as np

    from nn.plots import pictures, style

    first = np.arange(min(SAMPLES_SHOWN, len(rows)))
    captions = [
        f"{pictures.short(Path(names[i]).name or i + 1)}\nsaid {pictures.short(label, 9)}"
        for i, label in enumerate(model.winners(z[first]))
    ]
    style.save(
        pictures.tiles(model.preparation.as_images(rows.take(first).dense()), "What the network saw", captions), path
    )
