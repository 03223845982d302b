"""What the experiments share: their options, the course's files, and a finding for the report."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import click

from experiments import CONFIGS, choices, data_sets, sheet
from experiments.data_sets import DataSet
from nn import cli
from nn.cli.options import PATH, force
from nn.cli.sweep import conduct, sweep_options
from nn.cli.terminal import say
from nn.files.guard import Guard, Kind
from nn.sweep.plan import Plan
from nn.sweep.running import Sweep

IN_THE_REPORT = ("baseline", "sweep-lr", "sweep-batch", "sweep-best")
ABOUT_DATA = ("data", "data_dir")
DATA_OPTIONS = [
    click.option("--data", type=PATH, help="A config that names another data set, such as configs/data-fashion.toml."),
    click.option("--data-dir", type=PATH, help="The folder with your copy of the data's files.  [default: data]"),
]


@dataclass(frozen=True)
class Options:
    results_dir: Path
    data: Path | None = None
    data_dir: Path | None = None
    config: Path | None = None
    seeds: int | None = None
    jobs: int | None = None
    fresh: bool = False
    scheduler: str | None = None
    force: bool = False
    pytorch: bool = False
    answers: Path | None = None


@dataclass(frozen=True)
class Finding:
    """One section of the report."""

    title: str
    answers: list[str]
    plots: list[Path] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # its first row is the header
    method: list[str] = field(default_factory=list)  # the settings and the files
    working: list[str] = field(default_factory=list)
    excerpt: list[str] = field(default_factory=list)  # of the working, if the report should not show it all
    code: str = ""
    data_key: str = ""  # a hash of the training set
    predictions: list[Path] = field(default_factory=list)  # to hand in


def keep(finding: Finding, folder: Path, guard: Guard) -> None:
    """Store the finding of an experiment that the report shows but never starts."""
    facts = asdict(finding) | {"plots": [path.name for path in finding.plots]}
    guard.write_text(folder / "finding.json", Kind.RESULT, json.dumps(facts, indent=1))


def kept(folder: Path, data_key: str) -> list[Finding]:
    """The stored finding, if there is one and it is about the training set with this hash."""
    try:
        facts = json.loads((folder / "finding.json").read_bytes())
        plots = [folder / name for name in facts["plots"] if (folder / name).is_file()]
        return [Finding(**facts | {"plots": plots})] if facts["data_key"] == data_key else []
    except (OSError, ValueError, KeyError, TypeError):
        return []


def plan_for(config: Path, options: Options, folder: Path) -> tuple[Plan, DataSet]:
    plan = Plan.read(config, options.seeds, folder)
    data = data_sets.chosen(plan.job, options.data, options.data_dir)
    return replace(plan, job=data.job, fixed=plan.fixed | data.settings), data


def sweep(name: str, options: Options) -> tuple[Sweep, Any, list[Path], list[str]]:
    """Returns the sweep, its table, its plots, and the names of the classes."""
    plan, data = plan_for(options.config or CONFIGS / f"{name}.toml", options, options.results_dir / name)
    work, frame, plots = conduct(plan, options.jobs, options.fresh, options.scheduler, force=options.force)
    return work, frame, plots, data.names_of(work.data.preparation.classes)


def run_script(
    experiment: Callable[[Options], Finding],
    description: str | None,
    config: str | None,
    sweeps: bool = True,
    own_options: Sequence[Callable[[Any], Any]] = (),
) -> None:
    """Make an experiment a command, and run it."""

    def main(**given: Any) -> None:
        options = Options(**given)
        say("", *experiment(options).answers)
        if (name := Path(config or "").stem) in IN_THE_REPORT:
            chosen = {key: given.get(key) for key in ("config", "seeds", *ABOUT_DATA)}
            choices.keep(options.results_dir, **{name: chosen})

    command = sheet.results_option()(force(sweep_options(main) if sweeps else main))
    command = sheet.config_option(config)(command) if config else command
    for option in *DATA_OPTIONS, *own_options:
        command = option(command)
    cli.run(lambda: click.command(help=description)(command))
