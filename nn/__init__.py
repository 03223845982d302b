"""A from-scratch neural network trainer.

model = nn.train(x, y, nn.Settings(epochs=10))
labels = model.predict(test_x)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nn.classifier import Classifier
    from nn.errors import Error
    from nn.model import Model
    from nn.settings import Settings
    from nn.training import train

__all__ = ["Classifier", "Error", "Model", "Settings", "train"]
_HOMES = {"Classifier": "classifier", "Error": "errors", "Model": "model", "Settings": "settings", "train": "training"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` starts without NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'nn' has no attribute {name!r}")
    return getattr(import_module(f"nn.{_HOMES[name]}"), name)
