"""Part II: k-means, a self-organising map and EM, with the numbers in configs/kmeans.toml, som.toml and em.toml."""

from pathlib import Path

import click

from experiments import part2, sheet
from experiments.part2 import kmeans, questions
from nn import cli


@click.command(help=__doc__)
@kmeans.table_option
@sheet.results_option()
def main(table: Path | None, results_dir: Path) -> None:
    for finding in questions.findings(results_dir, table):
        part2.show(finding)


cli.run(lambda: main)
