"""How good some predictions are."""

import math
from dataclasses import dataclass

import numpy as np

Z_95 = 1.959963984540054
NAMES = {"accuracy": "accuracy", "balanced-accuracy": "balanced accuracy", "f1": "F1"}


def interval(share: float, count: float) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a share of `count` trials."""
    pull = Z_95**2 / count
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0, (share + pull / 2 - half) / (1 + pull)), min(1, (share + pull / 2 + half) / (1 + pull))


@dataclass(frozen=True)
class Confusion:
    classes: np.ndarray
    truth: np.ndarray  # each sample's class, as a place in `classes`
    guesses: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, guesses: np.ndarray) -> "Confusion":
        """If only one side has names, numbers are compared as text."""
        both = [truth, guesses] if truth.dtype.kind == guesses.dtype.kind else [truth.astype(str), guesses.astype(str)]
        classes, which = np.unique(np.concatenate(both), return_inverse=True)
        return cls(classes, which[: len(truth)], which[len(truth) :])

    def counts(self, shown: np.ndarray) -> np.ndarray:
        """For some of the classes: a row for each true one, and a column for each predicted one."""
        place = np.full(len(self.classes), len(shown))
        place[shown] = np.arange(len(shown))
        side = len(shown) + 1  # the last row and column take all the others
        cells = np.bincount(place[self.truth] * side + place[self.guesses], minlength=side**2)
        return cells.reshape(side, side)[:-1, :-1]

    def _count(self, samples: np.ndarray) -> np.ndarray:
        return np.bincount(samples, minlength=len(self.classes))

    @property
    def accuracy(self) -> float:
        return float((self.truth == self.guesses).mean())

    def score(self, metric: str) -> float:
        """As in scikit-learn: balanced accuracy is the classes' mean recall, and F1 their mean F1."""
        if metric == "accuracy":
            return self.accuracy
        return float(self.f1.mean() if metric == "f1" else self.recall[self.support > 0].mean())

    @property
    def right(self) -> np.ndarray:
        return self._count(self.truth[self.truth == self.guesses])

    @property
    def support(self) -> np.ndarray:
        return self._count(self.truth)

    @property
    def precision(self) -> np.ndarray:
        """0 for a class that is never predicted."""
        return np.asarray(self.right / np.maximum(self._count(self.guesses), 1))

    @property
    def recall(self) -> np.ndarray:
        return np.asarray(self.right / np.maximum(self.support, 1))

    @property
    def f1(self) -> np.ndarray:
        return np.asarray(2 * self.right / (self._count(self.guesses) + self.support))


def of_the_commonest(metric: str, truth: np.ndarray) -> float:
    """The score of always answering the commonest class."""
    classes, sizes = np.unique(truth, return_counts=True)
    return Confusion.of(truth, np.full_like(truth, classes[sizes.argmax()])).score(metric)


def effective_count(metric: str, truth: np.ndarray) -> float:
    """How many samples would make a plain accuracy as noisy. A mean over classes hangs on the smallest ones."""
    sizes = np.unique(truth, return_counts=True)[1]
    return len(truth) if metric == "accuracy" else float(len(sizes) ** 2 / (1 / sizes).sum())
