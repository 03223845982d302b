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
    shuffled = generator(settings.seed, Purpose.VALIDATION).permutation(total)
    by_class = shuffled[np.argsort(neurons[shuffled], kind="stable")]
    held = (2 * np.arange(count) + 1) * total // (2 * count)  # evenly spaced along the classes
    return np.sort(np.delete(by_class, held)), np.sort(by_class[held])
