"""The learning rate of each batch, and the strength of its augmentation."""

import math

import numpy as np

from nn.settings import Settings


def rates(settings: Settings, epoch: int, steps: int) -> np.ndarray | float:
    """The rates for the `steps` batches of an epoch, counted from 1."""
    assert settings.learning_rate
    if settings.schedule == "step":
        every = settings.step_epochs or math.ceil(settings.epochs / 3)
        return float(settings.learning_rate * settings.step_factor ** ((epoch - 1) // every))
    if settings.schedule == "constant":
        return settings.learning_rate
    step, total = (epoch - 1) * steps + np.arange(steps), settings.epochs * steps
    warm = int(settings.warmup * total)
    done = (step - warm) / (total - warm)
    falling = (1 + np.cos(np.pi * done)) / 2 if settings.schedule == "cosine" else 1 - done
    return settings.learning_rate * np.where(step < warm, (step + 1) / max(warm, 1), falling)


def strengths(settings: Settings, epoch: int, steps: int) -> np.ndarray:
    """What the distortions of each of these batches are multiplied by."""
    return 1 - settings.fade * ((epoch - 1) * steps + np.arange(steps)) / (settings.epochs * steps)
