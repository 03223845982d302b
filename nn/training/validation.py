"""Holding out part of the training set."""

import numpy as np

from nn.errors import Error
from nn.settings import Settings
from nn.training.seeds import Purpose, generator


def split(neurons: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The samples to train on and those held out. Each class gives its share, to the nearest sample."""
    total, size = len(neurons), settings.validation
    if not size:
        return np.arange(total), np.arange(0)
    count = int(size) if size >= 1 else max(1, round(size * total))
    if count >= total:
        raise Error(f"validation would take {count:,} samples, but there are only {total:,}")
    by_class = _by_class(neurons, settings.seed)
    held = (2 * np.arange(count) + 1) * total // (2 * count)  # evenly spaced along the classes
    return np.sort(np.delete(by_class, held)), np.sort(by_class[held])


def fold(neurons: np.ndarray, number: int, folds: int, seed: int) -> np.ndarray:
    """The samples of one fold, counted from 1. They are dealt out like cards, so each fold has its share of a class."""
    if folds > len(neurons):
        raise Error(f"there are {folds:,} folds, but only {len(neurons):,} samples")
    return np.sort(_by_class(neurons, seed)[number - 1 :: folds])


def _by_class(neurons: np.ndarray, seed: int) -> np.ndarray:
    """All the samples, class by class, and in a random order within each."""
    shuffled = generator(seed, Purpose.VALIDATION).permutation(len(neurons))
    return np.asarray(shuffled[np.argsort(neurons[shuffled], kind="stable")])
