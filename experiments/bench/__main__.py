"""Time the program against its peers, in turns, on an idle machine. The default groups are epoch and command."""

import tempfile
from pathlib import Path

import click

from experiments.bench import files, main_job, networks, shapes
from nn import cli, limits
from nn.cli.terminal import require, say
from nn.compiler import target

GROUPS = {
    "epoch": main_job.epochs,
    "command": main_job.command,
    "sweeps": main_job.sweeps,
    "shapes": shapes.epochs,
    "small": shapes.small_jobs,
    "deep": networks.deep,
    "convolutions": networks.convolutions,
    "blocks": networks.blocks,
    "recipes": networks.recipes,
    "reading": files.reading,
    "predict": files.predicting,
}
HEADLINE = ("epoch", "command")


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option(
    "--rounds", type=click.IntRange(1), default=3, show_default=True, help="Turns for each; the median counts."
)
def main(groups: tuple[str, ...], rounds: int) -> None:
    require("jax", "torch", "sklearn")
    say(f"{target.NAME}, {8 * target.VECTOR_BYTES}-bit vectors, {limits.cores()} cores.")
    say("Times are in seconds, and x2 means two threads.")
    with tempfile.TemporaryDirectory() as folder:
        for group in groups or HEADLINE:
            for race in GROUPS[group](Path(folder)):
                ours, theirs = race.run(rounds)
                ranked = sorted(theirs.items(), key=lambda pair: pair[1])
                for entry, seconds in zip(race.ours, ours, strict=True):
                    say(f"{entry.name}: {seconds:.3g}, {ranked[0][1] / seconds:.3g} times as fast as {ranked[0][0]}")
                say("    " + ", ".join(f"{name} {seconds:.3g}" for name, seconds in ranked))


cli.run(lambda: main)
