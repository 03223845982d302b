"""The network as a classifier that follows scikit-learn's conventions, without needing scikit-learn."""

from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from nn.data import python
from nn.errors import Error
from nn.files.config import known
from nn.files.guard import Guard
from nn.models import saved
from nn.models.model import Model
from nn.settings import SETTINGS, Settings
from nn.training.run import train


class Classifier:
    """Takes any of `nn.Settings` by name: `Classifier(hidden=100, epochs=10).fit(x, y).predict(new_x)`."""

    _estimator_type = "classifier"
    model_: Model

    def __init__(self, **settings: Any) -> None:
        self.set_params(**{name: definition.default for name, definition in SETTINGS.items()} | settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS}

    def set_params(self, **settings: Any) -> Self:
        vars(self).update(known(settings, SETTINGS))
        return self

    def fit(self, X: Any, y: Any) -> Self:
        return self._adopt(train(X, y, Settings(**self.get_params())))

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted().predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The output activations, scaled so that each row sums to 1. The columns follow `classes_`."""
        model = self._fitted()
        activations = np.concatenate(list(model.scores(model.scale(X)))) + 1e-300
        return np.asarray(activations / activations.sum(1, keepdims=True))

    def score(self, X: Any, y: Any) -> float:
        model = self._fitted()
        winners, classes = model.winners(model.scale(X)), model.preparation.classes
        return float((model.preparation.targets(python.labels(y, len(winners), classes)) == winners).mean())

    def save(self, path: str | PathLike[str], force: bool = False) -> None:
        """An existing file is replaced only if it is a finished model, or with `force`."""
        saved.claim(Guard(force=force), Path(path))
        saved.save(self._fitted(), Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        model = saved.load(Path(path))
        return cls(**vars(model.settings))._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self.model_, self.history_ = model, model.history
        self.classes_, self.n_features_in_ = np.array(model.preparation.classes), model.preparation.inputs
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise Error("this classifier is not fitted yet; call fit or load first")
        return self.model_

    def __repr__(self) -> str:
        changed = (f"{name}={value!r}" for name, value in self.get_params().items() if value != SETTINGS[name].default)
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags  # only scikit-learn calls this

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
