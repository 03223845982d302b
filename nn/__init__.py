"""A from-scratch neural network trainer.

model = nn.train(x, y, nn.Settings(epochs=10))
labels = model.predict(test_x)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nn.classifier import Classifier
    from nn.errors import Error
    from nn.models.model import Model
    from nn.network.backpropagation import Chain
    from nn.network.containers import Branches, Residual, shape_after
    from nn.network.primitives import uniform
    from nn.network.registry import activation, cost, layer, optimizer
    from nn.settings import Settings
    from nn.training.run import train

__all__ = ["Branches", "Chain", "Classifier", "Error", "Model", "Residual", "Settings"]
__all__ += ["activation", "cost", "layer", "optimizer", "shape_after", "train", "uniform"]
_HOMES = {
    "Classifier": "classifier",
    "Error": "errors",
    "Model": "models.model",
    "Settings": "settings",
    "train": "training.run",
    "Chain": "network.backpropagation",
    **dict.fromkeys(["Branches", "Residual", "shape_after"], "network.containers"),
    "uniform": "network.primitives",
    **dict.fromkeys(["activation", "cost", "layer", "optimizer"], "network.registry"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` starts without NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'nn' has no attribute {name!r}")
    return getattr(import_module(f"nn.{_HOMES[name]}"), name)
