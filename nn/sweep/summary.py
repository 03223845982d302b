"""A sweep's table and plots."""

from pathlib import Path
from typing import Any

import pandas as pd

from nn.evaluation.metrics import NAMES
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
    """A row for each run. In cross-validation, a run's fold takes the place of the test set."""
    rows, metric = [], plan.metric.replace("-", "_")
    for outcome in outcomes:
        history, best = outcome.history, peak(outcome.history)
        last = kept(history, outcome.settings) if history and not outcome.diverged else None
        row = {name: getattr(outcome.settings, name) for name in dict.fromkeys([*plan.varied, *ALWAYS])}
        if plan.folds:
            row |= {"fold": vars(outcome.settings)["fold"], "fold_accuracy": last and last.test_accuracy}
        else:
            row |= {"max_test_accuracy": best and best.test_accuracy, "max_epoch": best and best.epoch}
            row["final_test_accuracy"] = last and last.test_accuracy
        row |= {
            "final_validation_accuracy": last and last.validation_accuracy,
            "final_train_accuracy": last and last.train_accuracy,
            "updates": outcome.updates,
            "status": "diverged" if outcome.diverged else "finished",
            "seconds": round(sum(epoch.seconds for epoch in history), 3),
        }
        if metric != "accuracy":
            row[f"fold_{metric}" if plan.folds else f"final_test_{metric}"] = last and last.test_metric
            row[f"final_validation_{metric}"] = last and last.validation_metric
        rows.append(row)
    frame = pd.DataFrame(rows)
    types = {
        name: "Int64" if name == "max_epoch" else float for name in frame if name.startswith(("max", "final", "fold_"))
    }
    return frame.astype(types)


def measure(plan: Plan, frame: pd.DataFrame) -> str:
    """The column by which settings are compared."""
    metric = plan.metric.replace("-", "_")
    if plan.folds:
        return f"fold_{metric}"
    validated = frame.final_validation_accuracy[frame.status == "finished"].notna()
    if validated.any() and validated.all():
        return f"final_validation_{metric}"
    if frame.max_test_accuracy.isna().all():
        return "final_train_accuracy"
    return "max_test_accuracy" if metric == "accuracy" else f"final_test_{metric}"


def measure_in_words(plan: Plan, column: str) -> str:
    if plan.folds:
        return f"mean {NAMES[plan.metric]} over {plan.folds} folds"
    return column.replace("max_", "maximum_").replace("_", " ").replace("f1", "F1")


def by_setting(plan: Plan, frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each setting, with its figure, the lowest and the highest, and which runs they come from.

    The figure is the median over its seeds, of which one that diverged counts as 0. Or it is the mean over its folds,
    unless one of those diverged.
    """
    keys = plan.varied or ["batch_size"]
    if not plan.folds:
        has_a_score = frame.groupby(keys)[column].transform("count") > 0
        frame = frame.assign(**{column: frame[column].mask(has_a_score & frame[column].isna(), 0)})
    groups = frame.assign(run=frame.index).groupby(keys, sort=False)
    figure = (lambda scores: scores.mean(skipna=False)) if plan.folds else "median"
    return groups.agg(
        figure=(column, figure),
        low=(column, "min"),
        high=(column, "max"),
        deviation=(column, "std"),
        runs=("run", list),
    ).reset_index()


def ranked(plan: Plan, frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """Those rows with the best first. A tie keeps the grid's order, and a setting without a figure comes last."""
    return by_setting(plan, frame, column).sort_values("figure", ascending=False, kind="stable")


def label(names: list[str], row: Any) -> str:
    """A setting in words, such as "learning rate 3, batch size 20"."""
    return in_words({name: row[name] for name in names}) or "the settings"


def _write_table(frame: pd.DataFrame, path: Path, guard: Guard) -> None:
    text = frame.map(outputs.as_cell).astype(frame.dtypes).to_csv(index=False, lineterminator="\n")
    guard.write_text(path, Kind.RESULT, text)


def write(plan: Plan, outcomes: list[Outcome], guard: Guard) -> tuple[pd.DataFrame, list[Path]]:
    """Write the tables and the plots. Returns the table of runs, and the plots' paths."""
    frame = table(plan, outcomes)
    column = measure(plan, frame)
    settings, words = by_setting(plan, frame, column), measure_in_words(plan, column)
    means = settings.drop(columns="runs").rename(columns={"figure": f"mean_{column}"})
    for each, path in zip((frame, means), plan.tables, strict=False):
        _write_table(each, path, guard)
    seeds = len(plan.grid["seed"])
    spread = " (and the folds' range)" if plan.folds else f" (median and range of {seeds} seeds)" if seeds > 1 else ""
    figures = [_curves(plan, outcomes, settings, column)]
    if len(plan.varied) == 1:
        figures.append(grids.against(settings, plan.varied[0], words, spread, NAMES[plan.metric]))
    elif plan.varied:
        of_seeds = f" (median of {seeds} seeds)" if seeds > 1 and not plan.folds else ""
        figures.append(grids.heat_map(settings, plan.varied, words + of_seeds))
    for figure, path in zip(figures, plan.plots, strict=True):
        style.save(figure, path, guard)
    return frame, plan.plots


def _curves(plan: Plan, outcomes: list[Outcome], settings: pd.DataFrame, column: str) -> Any:
    samples = next((each for each in ("validation", "train") if each in column), "test")
    metric = "accuracy" if samples == "train" else plan.metric
    figure = f"{samples}_accuracy" if metric == "accuracy" else f"{samples}_metric"
    shown = settings.nlargest(MOST_CURVES, "figure") if len(settings) > MOST_CURVES else settings
    series = {
        label(plan.varied, row): [
            [getattr(epoch, figure) or 0 for epoch in outcomes[run].history] for run in row["runs"]
        ]
        for row in shown.to_dict("records")
    }
    title = f"{'Held-out' if plan.folds else samples.capitalize()} {NAMES[metric]} against epoch"
    if len(shown) < len(settings):
        title += f", the best {len(shown)} settings"
    if (runs := len(settings.runs[0])) > 1:
        title += f" (median and range of {runs} {'runs' if plan.folds else 'seeds'})"
    return curves.several(series, title, NAMES[metric])
