"""`export`."""

from pathlib import Path

import click

from nn.cli import options
from nn.cli.terminal import say
from nn.errors import Error


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.argument("output", metavar="OUT.onnx", type=options.PATH)
@options.plugin
@options.force
def export(model_file: Path, output: Path, force: bool) -> None:
    """Write a model in the ONNX format, for ONNX Runtime.

    Its input is float32 rows in the training file's units, and its output, scores, has a column for each class.
    """
    from nn.files.guard import Guard, Kind
    from nn.files.streams import naming
    from nn.models import saved
    from nn.models.export import as_onnx

    if output.suffix.lower() != ".onnx":
        raise Error(f"{output}: the name of an exported model must end in .onnx")
    guard = Guard([model_file], force)
    guard.claim(output, Kind.EXPORT)
    model = saved.load(model_file)
    with naming(model_file):
        content = as_onnx(model)
    guard.write(output, Kind.EXPORT, [content])
    say(f"Wrote {output}: {model.preparation.inputs:,} inputs, {len(model.preparation.classes):,} scores")
