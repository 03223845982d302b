"""`sweep`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nn.cli import options, terminal
from nn.cli.terminal import say
from nn.errors import listed

if TYPE_CHECKING:
    from nn.sweep.plan import Plan
    from nn.sweep.records import Outcome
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
    work, _, _ = conduct(Plan.read(config, seeds, folder), judges=True, **how)
    terminal.fail_for(work.data.faults)


def conduct(
    plan: "Plan",
    jobs: int | None,
    fresh: bool,
    scheduler: str | None,
    cached: bool = True,
    force: bool = False,
    judges: bool = False,
) -> tuple["Sweep", Any, list[Path]]:
    """Run a plan and show its progress. Returns the sweep, its table, and the paths of its plots.

    With `judges`, it also says whether the best setting's lead could be chance.
    """
    from nn.sweep.running import Sweep

    work = Sweep(plan, fresh, cached, force)
    total, kept = len(work.runs), len(work.outcomes)
    say(*work.data.notes, f"{total} run{'s' * (total > 1)}" + f", {kept} already finished" * (kept > 0))
    for fault in work.data.faults:
        terminal.warn(fault)
    terminal.load_meanwhile("nn.sweep.summary", "matplotlib", "pandas")
    with terminal.progress(total, "runs", kept) as move:
        for count, (name, outcome) in enumerate(work.run(jobs, scheduler), kept + 1):
            result = _in_short(outcome, plan)
            say(f"[{count:{len(str(total))}}/{total}] {name}: {result}")
            move(count)

    summary = import_module("nn.sweep.summary")
    frame, plots = summary.write(plan, work.outcomes, work.guard)
    column = summary.measure(plan, frame)
    settings = summary.ranked(plan, frame, column)
    if plan.folds:
        say("", *terminal.table(_means(plan, settings)), "")
    for best in settings.dropna(subset="figure").head(1).to_dict("records"):
        by = summary.measure_in_words(plan, column) if plan.folds else column
        say(f"Best by {by}: {summary.label(plan.varied, best)}, with {best['figure']:.2%}")
    if judges:
        say(*import_module("nn.sweep.verdict").in_words(work, frame, column))
    say(f"Wrote {listed([path.name for path in plan.tables + plots], 'files')} to {plan.folder}")
    return work, frame, plots


def _in_short(outcome: "Outcome", plan: "Plan") -> str:
    from nn.models.history import figures_of, kept, peak

    if outcome.diverged or not outcome.history:
        return "diverged" if outcome.diverged else "finished"
    last, best = kept(outcome.history, outcome.settings), peak(outcome.history)
    if plan.folds:
        return f"{plan.metric} {last.test_accuracy if last.test_metric is None else last.test_metric:.2%}"
    if best and plan.metric == "accuracy":
        return f"maximum test accuracy {best.test_accuracy:.2%} at epoch {best.epoch}"
    return figures_of(last, plan.metric)


def _means(plan: "Plan", settings: Any) -> list[list[str]]:
    from nn.sweep.summary import label

    rows = [["setting", "mean", "deviation", "lowest", "highest"]]
    for row in settings.fillna({"figure": -1}).to_dict("records"):
        figures = [f"{row[name]:.2%}" for name in ("figure", "deviation", "low", "high")]
        rows.append([label(plan.varied, row), *(figures if row["figure"] >= 0 else ["none", "", "", ""])])
    return rows
