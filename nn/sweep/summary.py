"""A sweep's table and plots."""

from pathlib import Path
from typing import Any

import pandas as pd

from nn.files import outputs
from nn.files.guard import Guard, Kind
from nn.models.history import kept, peak
from nn.plots import curves, grids, style
from nn.settings import in_words
from nn.sweep.plan import Plan
from nn.sweep.records import Outcome

ALWAYS = ["learning_rate", "batch_size", "init", "seed"]
MOST_CURVES = 8


def table(plan: Plan, outcomes: list[Outcome]) -> pd.DataFrame:
    """A row for each run."""
    rows = []
    for outcome in outcomes:
        best = peak(outcome.history)
        last = kept(outcome.history, outcome.settings) if outcome.history and not outcome.diverged else None
        row = {name: getattr(outcome.settings, name) for name in dict.fromkeys([*plan.varied, *ALWAYS])}
        row |= {
            "max_test_accuracy": best and best.test_accuracy,
            "max_epoch": best and best.epoch,
            "final_test_accuracy": last and last.test_accuracy,
            "final_validation_accuracy": last and last.validation_accuracy,
            "final_train_accuracy": last and last.train_accuracy,
            "updates": outcome.updates,
            "status": "diverged" if outcome.diverged else "finished",
            "seconds": round(sum(epoch.seconds for epoch in outcome.history), 3),
        }
        rows.append(row)
    frame = pd.DataFrame(rows)
    return frame.astype({name: float for name in frame if name.endswith("accuracy")} | {"max_epoch": "Int64"})


def measure(frame: pd.DataFrame) -> str:
    """The column by which settings are compared."""
    validated = frame.final_validation_accuracy[frame.status == "finished"].notna()
    if validated.any() and validated.all():
        return "final_validation_accuracy"
    return "max_test_accuracy" if frame.max_test_accuracy.notna().any() else "final_train_accuracy"


def by_setting(plan: Plan, frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each setting: the median, lowest and highest of the measure over its seeds, and which runs they are."""
    groups = frame.assign(run=frame.index).groupby(plan.varied or ["batch_size"], sort=False)
    column = measure(frame)
    return groups.agg(
        median=(column, "median"), low=(column, "min"), high=(column, "max"), runs=("run", list)
    ).reset_index()


def label(names: list[str], row: Any) -> str:
    """A setting in words, such as "learning rate 3, batch size 20"."""
    return in_words({name: row[name] for name in names}) or "the settings"


def write(plan: Plan, outcomes: list[Outcome], guard: Guard) -> tuple[pd.DataFrame, list[Path]]:
    """Write summary.csv and the plots. Returns the table, and the plots' paths."""
    frame = table(plan, outcomes)
    guard.write_text(
        plan.folder / "summary.csv",
        Kind.RESULT,
        frame.map(outputs.as_cell).astype(frame.dtypes).to_csv(index=False, lineterminator="\n"),
    )
    settings, words = by_setting(plan, frame), measure(frame).replace("max_", "maximum_").replace("_", " ")
    column, seeds = measure(frame).partition("_")[2], len(plan.grid["seed"])
    spread = f" (median and range of {seeds} seeds)" * (seeds > 1)
    shown = settings.nlargest(MOST_CURVES, "median") if len(settings) > MOST_CURVES else settings
    series = {
        label(plan.varied, row): [
            [getattr(epoch, column) or 0 for epoch in outcomes[run].history] for run in row["runs"]
        ]
        for row in shown.to_dict("records")
    }
    title = f"{column.replace('_', ' ').capitalize()} against epoch" + f", the best {len(shown)} settings" * (
        len(shown) < len(settings)
    )
    figures = [curves.several(series, title + spread)]
    if len(plan.varied) == 1:
        figures.append(grids.against(settings, plan.varied[0], words, spread))
    elif plan.varied:
        figures.append(grids.heat_map(settings, plan.varied, words + (f" (median of {seeds} seeds)" if spread else "")))
    for figure, path in zip(figures, plan.plots, strict=True):
        style.save(figure, path, guard)
    return frame, plan.plots
