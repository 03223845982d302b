"""The lectures' methods, each with the numbers in its own file in configs/."""

from pathlib import Path

import click

from experiments import CONFIGS, lectures, part2, sheet
from experiments.lectures import bayesian_network, clustering, grid_world, hidden_markov, recommender
from nn import cli
from nn.cli import options
from nn.files.guard import Guard


@click.command(help=__doc__)
@sheet.results_option()
@options.force
def main(results_dir: Path, force: bool) -> None:
    for program in grid_world, bayesian_network, hidden_markov, recommender, clustering:
        config = CONFIGS / program.CONFIG
        part2.show(program.run(config, results_dir / lectures.FOLDER, Guard([config], force)))


cli.run(lambda: main)
