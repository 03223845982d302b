"""Random numbers as a hash of where they are needed, so that any thread draws the same ones in any order."""

import numpy as np

from nn.engine.simd import kernel


@kernel
def bits(key: int, counter: int) -> int:
    """64 random bits: the counter-th output of the SplitMix64 generator that starts at `key`."""
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def uniform(key: int, counter: int) -> float:
    """A draw from -1 to 1."""
    return bits(key, counter) * 2.0**-63
