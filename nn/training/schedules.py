"""The learning rate of each batch."""

import math

import numpy as np

from nn.settings import Settings


def rates(settings: Settings, epoch: int, steps: int) -> np.ndarray | float:
    """The rates for the `steps` batches of an epoch, counted from 1."""
    assert settings.learning_rate
    if settings.schedule == "step":
        every = settings.step_epochs or math.ceil(settings.epochs / 3)
        return float(settings.learning_rate * settings.step_factor ** ((epoch - 1) // every))
    if settings.schedule == "cosine":
        step, total = (epoch - 1) * steps + np.arange(steps), settings.epochs * steps
        warm = int(settings.warmup * total)
        falling = (1 + np.cos(np.pi * (step - warm) / (total - warm))) / 2
        return settings.learning_rate * np.where(step < warm, (step + 1) / max(warm, 1), falling)
    return settings.learning_rate
