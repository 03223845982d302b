"""Part II: k-means, a self-organising map and EM, with the numbers in configs/kmeans.toml, som.toml and em.toml."""

from pathlib import Path

import click

from experiments import choices, part2, sheet
from experiments.part2 import kmeans, questions
from nn import cli
from nn.cli import options
from nn.files.guard import Guard


@click.command(help=__doc__)
@kmeans.table_option
@sheet.results_option()
@options.force
def main(table: Path | None, results_dir: Path, force: bool) -> None:
    chosen = {"kmeans": {"table": table}, "som": {}, "em": {}}
    for finding in questions.findings(results_dir, Guard(force=force), chosen):
        part2.show(finding)
    choices.keep(results_dir, **chosen)


cli.run(lambda: main)
