"""How good some predictions are."""

import math
from dataclasses import dataclass

import numpy as np

Z_95 = 1.959963984540054


def comparable(truth: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """If only one side has names, numbers are compared as text."""
    return (truth, guesses) if truth.dtype.kind == guesses.dtype.kind else (truth.astype(str), guesses.astype(str))


def accuracy(truth: np.ndarray, guesses: np.ndarray) -> float:
    return float(np.equal(*comparable(truth, guesses)).mean())


def interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a share of `count` trials."""
    pull = Z_95**2 / count
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0, (share + pull / 2 - half) / (1 + pull)), min(1, (share + pull / 2 + half) / (1 + pull))


@dataclass(frozen=True)
class Confusion:
    classes: np.ndarray
    counts: np.ndarray  # a row for each true class, a column for each predicted one

    @classmethod
    def of(cls, truth: np.ndarray, guesses: np.ndarray) -> "Confusion":
        classes, which = np.unique(np.concatenate(comparable(truth, guesses)), return_inverse=True)
        cells = which[: len(truth)] * len(classes) + which[len(truth) :]
        return cls(classes, np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1))

    @property
    def support(self) -> np.ndarray:
        return np.asarray(self.counts.sum(1))

    @property
    def precision(self) -> np.ndarray:
        """0 for a class that is never predicted."""
        return np.asarray(self.counts.diagonal() / np.maximum(self.counts.sum(0), 1))

    @property
    def recall(self) -> np.ndarray:
        return np.asarray(self.counts.diagonal() / np.maximum(self.support, 1))

    @property
    def f1(self) -> np.ndarray:
        return np.asarray(2 * self.counts.diagonal() / (self.counts.sum(0) + self.support))
