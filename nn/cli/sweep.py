"""`sweep`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nn.cli import options, terminal
from nn.cli.terminal import say

if TYPE_CHECKING:
    from nn.sweep.plan import Plan
    from nn.sweep.running import Sweep


def sweep_options(command: Any) -> Any:
    for option in (
        click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
        click.option("--fresh", is_flag=True, help="Redo the runs that are already finished."),
        click.option("--jobs", type=click.IntRange(1, 1024), help="Runs at a time.  [default: one for each core]"),
        click.option("--seeds", type=click.IntRange(1), help="Repeat each setting with this many seeds."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("config", type=options.PATH)
@click.option("--folder", "-o", type=options.PATH, help="Where the results go.  [default: results/CONFIG]")
@sweep_options
@options.no_cache
@options.plugin
@options.force
@options.quiet
def sweep(config: Path, folder: Path | None, seeds: int | None, quiet: bool, **how: Any) -> None:
    """Train every combination of the settings in a config.

    CONFIG names the data and has a [grid] of lists; configs/sweep-lr.toml is an example.
    """
    from nn.sweep.plan import Plan

    terminal.be_quiet(quiet)
    work, _, _ = conduct(Plan.read(config, seeds, folder), **how)
    terminal.fail_for(work.data.faults)


def conduct(
    plan: "Plan", jobs: int | None, fresh: bool, scheduler: str | None, cached: bool = True, force: bool = False
) -> tuple["Sweep", Any, list[Path]]:
    """Run a plan and show its progress. Returns the sweep, its table, and the paths of its plots."""
    from nn.models.history import peak
    from nn.sweep.running import Sweep

    work = Sweep(plan, fresh, cached, force)
    total, kept = len(work.runs), len(work.outcomes)
    say(*work.data.notes, f"{total} run{'s' * (total > 1)}" + f", {kept} already finished" * (kept > 0))
    for fault in work.data.faults:
        terminal.warn(fault)
    terminal.load_meanwhile("nn.sweep.summary", "matplotlib", "pandas")
    with terminal.progress(total, "runs", kept) as move:
        for count, (name, outcome) in enumerate(work.run(jobs, scheduler), kept + 1):
            best = peak(outcome.history)
            result = f"maximum test accuracy {best.test_accuracy:.2%} at epoch {best.epoch}" if best else "finished"
            say(f"[{count:{len(str(total))}}/{total}] {name}: {'diverged' if outcome.diverged else result}")
            move(count)

    summary = import_module("nn.sweep.summary")
    frame, plots = summary.write(plan, work.outcomes, work.guard)
    for best in summary.by_setting(plan, frame).dropna().nlargest(1, "median").to_dict("records"):
        say(f"Best by {summary.measure(frame)}: {summary.label(plan.varied, best)}, with {best['median']:.2%}")
    say(f"Wrote summary.csv and {' and '.join(path.name for path in plots)} to {plan.folder}")
    return work, frame, plots
