"""Part II: three short NumPy programs that show each step. They read with nn's reader, and draw in its style."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from experiments import choices, sheet
from experiments.course import Finding
from nn import cli
from nn.cli import options
from nn.cli.terminal import say
from nn.files.guard import Guard


def point(values: Iterable[float]) -> str:
    return f"({', '.join(f'{value:.6g}' for value in values)})"


def show(finding: Finding) -> None:
    say(
        finding.title,
        *finding.method,
        *finding.working,
        "",
        *finding.answers,
        f"The results are in {finding.plots[0].parent}",
        "",
    )


def run_script(
    run: Callable[..., Finding], description: str | None, default_config: str, *more_options: Any, folder: str = "part2"
) -> None:
    def main(config: Path, results_dir: Path, force: bool, **more: Any) -> None:
        show(run(config, results_dir / folder, Guard([config], force), **more))
        if folder == "part2":  # the report shows these
            choices.keep(results_dir, **{Path(default_config).stem: {"config": config, **more}})

    for option in (options.force, *more_options, sheet.results_option(), sheet.config_option(default_config)):
        main = option(main)
    cli.run(lambda: click.command(help=description)(main))
