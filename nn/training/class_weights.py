"""How much each class counts for in the cost."""

import json
import math

import numpy as np

from nn.data import labels
from nn.errors import Error, some_of


def of(setting: str | None, targets: np.ndarray, classes: list) -> np.ndarray | None:
    """A weight for each output neuron, or None if all count alike. `targets` are those that are trained on."""
    if setting is None or setting.lower() == "none":
        return None
    if setting.lower() == "balanced":  # every class then weighs the same in all, and the mean sample weighs 1
        sizes = np.bincount(targets, minlength=len(classes))
        return np.asarray(len(targets) / np.count_nonzero(sizes) / np.maximum(sizes, 1))
    given, weights = _by_label(setting), np.ones(len(classes))
    neurons = labels.class_numbers(np.array(list(given), str), classes)
    if (neurons < 0).any():
        raise Error(f"class_weight names {list(given)[neurons.argmin()]!r}, but the classes are {some_of(classes)}")
    weights[neurons] = list(given.values())
    if not weights.any():
        raise Error("class_weight gives every class the weight 0, so nothing could be learned")
    return weights


def _by_label(setting: str) -> dict[str, float]:
    """A dict, or a config's table, is kept in the settings as JSON."""
    try:
        given = json.loads(setting)
        if all(0 <= weight < math.inf for weight in given.values()):
            return dict(given)
    except (ValueError, TypeError, AttributeError):
        pass
    raise Error(
        f"class_weight must be balanced, or in a config or in Python a table such as {{spam = 5}}, not {setting!r}"
    )
