"""Whether a sweep's winner really won: a lead that is within the noise may be chance."""

import math
from typing import Any

import numpy as np

from nn.errors import listed
from nn.evaluation import metrics
from nn.sweep import summary
from nn.sweep.running import Sweep
from nn.training import validation

LOPSIDED = 2 / 3  # the commonest class's share, from which plain accuracy says little


def in_words(sweep: Sweep, frame: Any, column: str) -> list[str]:
    """How the best setting, by this column of the summary, stands against the others and against a constant answer."""
    rows = summary.ranked(sweep.plan, frame, column).dropna(subset="figure")
    if rows.empty:
        return []
    best, *others = rows.to_dict("records")
    judge = _ByFolds(sweep, frame[column], best) if sweep.plan.folds else _BySamples(sweep, column, best)
    tied = [summary.label(sweep.plan.varied, row) for row in others if math.isclose(row["figure"], best["figure"])]
    behind = others[len(tied) :]
    close = [summary.label(sweep.plan.varied, row) for row in behind if judge.is_close(row)]
    lines = [f"It ties with {listed(tied, 'other settings')}."] if tied else []
    if close:
        lines.append(f"It leads {listed(close, 'other settings')} by less than the noise, so that order may be chance.")
    elif behind:
        lines.append(f"It leads {'the rest' if tied else 'every other setting'} by more than the noise.")
    if behind:
        lines[-1] += f" {judge.noise_in_words(behind[0])}"
    baseline = metrics.of_the_commonest(sweep.plan.metric, judge.targets)
    if judge.is_no_better_than(baseline):
        lines.append(f"It is no better, beyond the noise, than always answering the commonest class ({baseline:.2%}).")
        if sweep.plan.metric == "accuracy" and baseline > LOPSIDED:
            lines[-1] += ' If the rarer classes matter, try metric = "balanced-accuracy" and class_weight = "balanced".'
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
        self.source = margin if sampling >= seeds else "its range over the seeds"

    def noise_in_words(self, _: dict[str, Any]) -> str:
        return f"The noise is {100 * self.noise:.2f} points, which is {self.source}."

    def is_close(self, other: dict[str, Any]) -> bool:
        return bool(self.best["figure"] - other["figure"] <= self.noise)

    def is_no_better_than(self, baseline: float) -> bool:
        return bool(self.best["figure"] - baseline <= self.own_margin)


class _ByFolds:
    """Every setting had the same folds, so it is the differences, fold by fold, that show the noise."""

    def __init__(self, sweep: Sweep, scores: Any, best: dict[str, Any]) -> None:
        self.scores, self.best, self.folds = scores.to_numpy(), best["runs"], sweep.plan.folds
        self.targets: Any = sweep.data.train.targets

    def noise_in_words(self, next_best: dict[str, Any]) -> str:
        margin = self._margin(self.scores[self.best] - self.scores[next_best["runs"]])
        return f"Against the next best, the noise is {100 * margin:.2f} points: the 95% margin over the folds."

    def is_close(self, other: dict[str, Any]) -> bool:
        leads = self.scores[self.best] - self.scores[other["runs"]]
        return bool(leads.mean() <= self._margin(leads))

    def is_no_better_than(self, baseline: float) -> bool:
        leads = self.scores[self.best] - baseline
        return bool(leads.mean() <= self._margin(leads))

    def _margin(self, leads: np.ndarray) -> float:
        """Of Student's t-test, widened because the folds share their training samples (Nadeau and Bengio, 2003)."""
        from scipy.special import stdtrit

        error = math.sqrt(leads.var(ddof=1) * (1 / len(leads) + 1 / (self.folds - 1)))
        return float(stdtrit(len(leads) - 1, 0.975) * error + np.finfo(float).eps)
