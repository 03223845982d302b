"""Whether a sweep's winner really won: a lead that is within the noise may be chance."""

import math
from typing import Any

import numpy as np

from nn.errors import listed
from nn.evaluation import metrics
from nn.sweep import summary
from nn.sweep.running import Sweep
from nn.training import validation


def in_words(sweep: Sweep, frame: Any, column: str) -> list[str]:
    """How the best setting, by this column of the summary, stands against the others and against a constant answer."""
    rows = (
        summary.by_setting(sweep.plan, frame, column)
        .dropna(subset="figure")
        .sort_values("figure", ascending=False, kind="stable")
    )
    if rows.empty:
        return []
    best, *others = rows.to_dict("records")
    judge = _ByFolds(sweep, frame[column], best) if sweep.plan.folds else _BySamples(sweep, column, best)
    close = [summary.label(sweep.plan.varied, row) for row in others if judge.is_close(row)]
    lines = []
    if close:
        lines.append(f"It leads {listed(close, 'other settings')} by less than the noise, so that order may be chance.")
    elif others:
        lines.append("It leads every other setting by more than the noise.")
    if others:
        lines[-1] += f" {judge.noise_in_words}"
    baseline = metrics.of_the_commonest(sweep.plan.metric, judge.targets)
    if judge.is_no_better_than(baseline):
        lines.append(f"It is no better, beyond the noise, than always answering the commonest class ({baseline:.2%}).")
    return lines


class _BySamples:
    """Every run was measured on as many samples. The noise is that of sampling them, or the seeds' if that is more."""

    def __init__(self, sweep: Sweep, column: str, best: dict[str, Any]) -> None:
        data, kind = sweep.data, next(each for each in ("test", "validation", "train") if each in column)
        targets: Any = data.test.targets if data.test and kind == "test" else data.train.targets
        if kind == "validation":
            targets = targets[validation.split(targets, sweep.outcomes[best["runs"][0]].settings)[1]]
        self.best, self.targets = best, targets
        count = metrics.effective_count(sweep.plan.metric, self.targets)
        low, high = metrics.interval(best["figure"], count)
        self.own_margin = best["figure"] - low
        sampling, seeds = math.sqrt(2) * (high - low) / 2, best["high"] - best["low"]  # two scores each have an error
        self.noise = max(sampling, seeds)
        margin = f"the 95% margin between two scores on {len(self.targets):,} {kind} samples"
        source = margin if sampling >= seeds else "its range over the seeds"
        self.noise_in_words = f"The noise is {100 * self.noise:.2f} points, which is {source}."

    def is_close(self, other: dict[str, Any]) -> bool:
        return bool(self.best["figure"] - other["figure"] <= self.noise)

    def is_no_better_than(self, baseline: float) -> bool:
        return bool(self.best["figure"] - baseline <= self.own_margin)


class _ByFolds:
    """Every setting had the same folds, so it is the differences, fold by fold, that show the noise."""

    noise_in_words = "The noise is the 95% margin of the difference over the folds."

    def __init__(self, sweep: Sweep, scores: Any, best: dict[str, Any]) -> None:
        self.scores, self.best, self.folds = scores.to_numpy(), best["runs"], sweep.plan.folds
        self.targets: Any = sweep.data.train.targets

    def is_close(self, other: dict[str, Any]) -> bool:
        return self._could_be_zero(self.scores[self.best] - self.scores[other["runs"]])

    def is_no_better_than(self, baseline: float) -> bool:
        return self._could_be_zero(self.scores[self.best] - baseline)

    def _could_be_zero(self, leads: np.ndarray) -> bool:
        """Student's t-test, widened because the folds share their training samples (Nadeau and Bengio, 2003)."""
        from scipy.special import stdtrit

        error = math.sqrt(leads.var(ddof=1) * (1 / len(leads) + 1 / (self.folds - 1)))
        return bool(leads.mean() <= stdtrit(len(leads) - 1, 0.975) * error + np.finfo(float).eps)
