"""What the experiments share: their options, the course's files, and a finding for the report."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import click

from experiments import CONFIGS, ROOT, sheet
from nn import cli
from nn.cli.options import PATH, force
from nn.cli.sweep import conduct, sweep_options
from nn.cli.terminal import say
from nn.data.label_files import packed_or_not
from nn.files.guard import Guard, Kind
from nn.settings import Job
from nn.sweep.plan import Plan
from nn.sweep.running import Sweep

data_option = click.option(
    "--data-dir", type=PATH, help="The folder with your copy of the course's files.  [default: data]"
)


@dataclass(frozen=True)
class Options:
    results_dir: Path
    data_dir: Path | None = None
    config: Path | None = None
    seeds: int | None = None
    jobs: int | None = None
    fresh: bool = False
    scheduler: str | None = None
    force: bool = False
    pytorch: bool = False


@dataclass(frozen=True)
class Finding:
    """One section of the report."""

    title: str
    answers: list[str]
    plots: list[Path] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # its first row is the header
    method: list[str] = field(default_factory=list)  # the settings and the files
    working: list[str] = field(default_factory=list)


def keep(finding: Finding, folder: Path, guard: Guard) -> None:
    """Store the finding of an experiment that the report shows but never starts."""
    facts = asdict(finding) | {"plots": [path.name for path in finding.plots]}
    guard.write_text(folder / "finding.json", Kind.RESULT, json.dumps(facts, indent=1))


def kept(folder: Path) -> list[Finding]:
    try:
        facts = json.loads((folder / "finding.json").read_bytes())
        return [Finding(**facts | {"plots": [folder / name for name in facts["plots"] if (folder / name).is_file()]})]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def locate(path: Path, data_dir: Path | None) -> Path:
    """A file that one of the project's configs names, or the student's copy of it."""
    wanted = data_dir / path.name if data_dir else ROOT / path
    return next((each for each in packed_or_not(wanted) if each.exists()), wanted)


def located(job: Job, data_dir: Path | None) -> Job:
    names = [name for name in ("train_x", "train_y", "test_x", "test_labels") if getattr(job, name)]
    paths: dict[str, Any] = {name: locate(getattr(job, name), data_dir) for name in names}
    return replace(job, **paths)


def sweep(name: str, options: Options) -> tuple[Sweep, Any, list[Path]]:
    plan = Plan.read(options.config or CONFIGS / f"{name}.toml", options.seeds, options.results_dir / name)
    plan = replace(plan, job=located(plan.job, options.data_dir))
    return conduct(plan, options.jobs, options.fresh, options.scheduler, force=options.force)


def run_script(
    experiment: Callable[[Options], Finding],
    description: str | None,
    config: str | None,
    sweeps: bool = True,
    own_options: Sequence[Callable[[Any], Any]] = (),
) -> None:
    """Make an experiment a command, and run it."""

    def main(**options: Any) -> None:
        say("", *experiment(Options(**options)).answers)

    command = data_option(sheet.results_option()(force(sweep_options(main) if sweeps else main)))
    command = sheet.config_option(config)(command) if config else command
    for option in own_options:
        command = option(command)
    cli.run(lambda: click.command(help=description)(command))
