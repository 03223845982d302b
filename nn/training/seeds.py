"""Every random draw is a function of the seed, its purpose and the epoch, so a run can resume anywhere."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    START = 0
    SHUFFLE = 1
    VALIDATION = 2
    BATCHES = 3  # dropout and augmentation


def generator(seed: int, purpose: Purpose, epoch: int = 0) -> np.random.Generator:
    return np.random.default_rng([purpose, epoch, seed])
