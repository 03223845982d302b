"""A from-scratch neural network trainer.

x, y = nn.read("train.csv")
model = nn.train(x, y, nn.Settings(epochs=10), verbose=True)
labels = model.predict(test_x)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nn.api.model import Model, load
    from nn.api.reading import read
    from nn.api.training import train
    from nn.classifier import Classifier
    from nn.errors import Error
    from nn.network.backpropagation import Chain
    from nn.network.containers import Branches, Residual, shape_after
    from nn.network.primitives import uniform
    from nn.network.registry import activation, cost, layer, optimizer
    from nn.settings import Settings

__all__ = ["Branches", "Chain", "Classifier", "Error", "Model", "Residual", "Settings"]
__all__ += ["activation", "cost", "layer", "load", "optimizer", "read", "shape_after", "train", "uniform"]
_HOMES = {
    "Classifier": "classifier",
    "Error": "errors",
    "Model": "api.model",
    "load": "api.model",
    "read": "api.reading",
    "Settings": "settings",
    "train": "api.training",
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


def __dir__() -> list[str]:
    """For completion in a notebook."""
    return __all__
