"""`predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nn.cli import options, terminal
from nn.cli.terminal import say, warn
from nn.errors import Error

if TYPE_CHECKING:
    from nn.data.samples import Samples
    from nn.data.scaling import Inputs
    from nn.files.guard import Guard
    from nn.models.model import Model

SAMPLES_SHOWN = 48
Parts = list[tuple["Samples", "Inputs"]]  # of each input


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
    scale: float | None,
    cached: bool,
    force: bool,
    quiet: bool,
    **flags: Any,
) -> None:
    """Predict labels for tables, images or folders of images."""
    from nn import plots
    from nn.data import label_files, reader
    from nn.files.guard import Guard, Kind
    from nn.models import saved

    terminal.be_quiet(quiet)
    guard = Guard([model_file, *inputs, *(path for each in inputs for path in label_files.siblings(each))], force)
    guard.claim(output, Kind.PREDICTIONS)
    plots.claim(guard, show)
    model, parts, faults = saved.load(model_file), Parts(), list[str]()
    job, model = options.for_reading(flags, model)
    for path in inputs:  # one bad file among many costs only itself
        try:
            samples = reader.read_to_predict(path, model.preparation, job, model.settings, cached)
            scaled = model.preparation.scale(samples, model.network.dtype, options.scale_advice(model), scale)
        except Error as fault:
            faults.append(str(fault))
            continue
        parts.append((samples, scaled))
        faults += samples.faults
        say(samples.summary(), aside=True)
    for line in faults if parts else faults[:-1]:
        warn(line)
    if not parts:
        raise Error(faults[-1])
    names = _names(parts, with_holes=bool(faults))
    text = _scores(model, parts, names) if form == "scores" else _labels(model, parts, names, form)
    if output:
        guard.write_text(output, Kind.PREDICTIONS, text)
        say(f"Wrote {sum(len(scaled) for _, scaled in parts):,} predictions to {output}", aside=True)
    else:
        terminal.print_result([text] if isinstance(text, str) else text)
    if show:
        _draw(model, parts, names, show, guard)
    terminal.fail_for(faults)


def _names(parts: Parts, with_holes: bool) -> list[str] | None:
    """If any sample has a name, or a file was left out, every prediction says what it is for."""
    if not with_holes and not any(samples.names for samples, _ in parts):
        return None
    return [
        name
        for samples, scaled in parts
        for name in samples.names or [f"{samples.source}: row {row + 1}" for row in range(len(scaled))]
    ]


def _labels(model: "Model", parts: Parts, names: list[str] | None, form: str) -> str:
    import numpy as np

    from nn.files.outputs import as_csv, as_predictions

    labels = np.concatenate([model.labels(scaled) for _, scaled in parts])
    if form == "kaggle":
        return as_csv([("ImageId", "Label"), *zip(names or range(1, len(labels) + 1), labels.tolist(), strict=True)])
    return as_predictions(labels, names)


def _scores(model: "Model", parts: Parts, names: list[str] | None) -> Iterator[str]:
    from nn.files.outputs import as_csv

    header, name_of_next = [f"score_{label}" for label in model.preparation.classes], iter(names or ())
    yield as_csv([["id", *header] if names else header])
    for _, scaled in parts:
        for scores in model.scores(scaled):
            yield as_csv([next(name_of_next), *row.tolist()] if names else row.tolist() for row in scores)


def _draw(model: "Model", parts: Parts, names: list[str] | None, path: Path, guard: "Guard") -> None:
    import numpy as np

    from nn.plots import pictures, style

    first = [scaled.between(0, SAMPLES_SHOWN) for _, scaled in parts[:SAMPLES_SHOWN]]
    seen = np.concatenate([each.take(np.arange(len(each))) for each in first])[:SAMPLES_SHOWN]
    labels = np.concatenate([model.labels(each) for each in first])[:SAMPLES_SHOWN]
    captions = [
        f"{pictures.short(Path(names[i]).name if names else i + 1)}\nsaid {pictures.short(label, 9)}"
        for i, label in enumerate(labels)
    ]
    style.save(pictures.tiles(model.preparation.as_images(seen), "What the network saw", captions), path, guard)
