"""The network as a scikit-learn estimator."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import make_dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from nn.api import training
from nn.api.model import Model, load
from nn.api.reading import Name
from nn.data import python
from nn.data.labels import class_numbers
from nn.errors import Error
from nn.settings import SETTINGS, Settings, pick

DEFAULTS = {name: definition.default for name, definition in SETTINGS.items()}
DEFAULTS |= {"random_state": None, "warm_start": False, "verbose": False}
# Its __init__ has a named parameter for each, which is where scikit-learn looks for them.
Parameters: Any = make_dataclass(
    "Classifier", [(name, Any, default) for name, default in DEFAULTS.items()], eq=False, repr=False, kw_only=True
)


class NotFittedError(Error, exceptions.NotFittedError):
    """A classifier was used before `fit`."""


class Classifier(ClassifierMixin, BaseEstimator, Parameters):
    """Takes any of `nn.Settings` by name: `Classifier(hidden=100, epochs=10).fit(x, y).predict(new_x)`.

    `random_state`, if it is given, takes the place of `seed`. With `warm_start`, each `fit` trains the same network
    for `epochs` more. `verbose` shows a progress bar.
    """

    model_: Model

    def fit(self, X: Any, y: Any, verbose: bool | None = None) -> Self:
        samples, verbose = _samples(X), self.verbose if verbose is None else verbose
        labels, classes = _labels(y)
        if self.warm_start and hasattr(self, "model_"):
            model = training.train_further(self.model_, self._checked(X), labels, self._settings(), verbose)
            return self._adopt(model, self.classes_)
        return self._adopt(training.train(samples, labels, self._settings(), verbose=verbose), classes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """One epoch on these samples, at a constant rate. The first call needs every class, and fits the scaling."""
        settings = replace(self._settings(), epochs=1, schedule="constant", fade=0, validation=0, patience=None)
        if not hasattr(self, "model_"):
            if classes is None:
                raise Error("the first call of partial_fit needs classes, such as classes=np.unique(y)")
            labels, classes = _labels(y, classes)
            return self._adopt(training.train(_samples(X), labels, settings), classes)
        if classes is not None and set(classes) != set(self.classes_):
            raise Error(f"classes must be the same in every call, and were {self.classes_.tolist()} in the first")
        return self._adopt(
            training.train_further(self.model_, self._checked(X), _labels(y)[0], settings), self.classes_
        )

    def predict(self, X: Any) -> np.ndarray:
        winners = self._fitted().winners(self.model_.scale(self._checked(X)))
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Any) -> np.ndarray:
        """The columns follow `classes_`."""
        return self._fitted().predict_proba(self._checked(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        winners, classes = self._fitted().winners(self.model_.scale(self._checked(X))), self.model_.classes
        targets = class_numbers(python.labels(_labels(y)[0], len(winners), classes), classes)
        return float(np.average(targets == winners, weights=sample_weight))

    def save(self, path: Name, force: bool = False) -> None:
        """An existing file is replaced only if it is a finished model, or with `force`."""
        self._fitted().save(path, force)

    @classmethod
    def load(cls, path: Name) -> Self:
        model = load(path)
        return cls(**vars(model.settings))._adopt(model, None)

    def _settings(self) -> Settings:
        values, state = pick(self.get_params(), SETTINGS), self.random_state
        if state is not None:
            values["seed"] = state if np.isscalar(state) else check_random_state(state).randint(2**31)
        return Settings(**values)

    def _adopt(self, model: Model, classes: np.ndarray | None) -> Self:
        """`classes` are the model's, in the caller's own type."""
        self.classes_: np.ndarray = np.array(model.classes) if classes is None else classes
        schema = model.preparation.schema
        self.model_, self.history_, self.n_features_in_ = model, model.history, len(schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if schema.names:
            self.feature_names_in_ = np.array(schema.names, object)[schema.features]
        return self

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError("this classifier is not fitted yet; call fit or load first")
        return self.model_

    def _checked(self, X: Any) -> Any:
        """Later samples. A data frame's columns are matched by their names, so only an array's are counted here."""
        samples, widths = _samples(X), (self.n_features_in_, len(self.model_.preparation.schema.roles))
        if not hasattr(samples, "columns") and (width := np.prod(samples.shape[1:])) not in widths:
            raise Error(f"X has {width} features, but {type(self).__name__} is expecting {widths[0]} features as input")
        return samples

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self.missing == "fill"
        return tags


@contextmanager
def _as_our_error(about: str) -> Iterator[None]:
    try:
        yield
    except ValueError as problem:
        raise Error(f"{about}: {problem}") from None


def _samples(X: Any) -> Any:
    """A table with names or words is left to the schema, as a file is. Gaps are looked for there too."""
    cells = X.flat if getattr(X, "dtype", None) == np.dtype(object) else ()
    if hasattr(X, "columns") or any(isinstance(cell, str) for cell in cells):
        return X
    with _as_our_error("x is not a table of numbers with a row for each sample"):
        return check_array(X, accept_sparse=True, allow_nd=True, ensure_all_finite=False)


def _labels(y: Any, classes: Any = None) -> tuple[Any, np.ndarray | None]:
    """The labels as a model takes them, and the classes in their own type. One-hot rows are left to the reader."""
    if np.asarray(y).ndim == 2 and np.asarray(y).shape[1] > 1:
        return y, None
    with _as_our_error("the labels"):
        labels = column_or_1d(y, warn=True)
        if labels.dtype == object and not all(isinstance(label, str) for label in labels):
            if not all(isinstance(label, Real | np.bool_) for label in labels):
                raise Error("they must be all text or all numbers, and none may be missing")
            labels = np.array(labels.tolist())
        if labels.dtype.kind == "f":
            check_classification_targets(check_array(labels, ensure_2d=False))
        classes = np.unique(labels if classes is None else classes)
        return python.Verbatim(_as_names(labels), _as_names(classes).tolist()), classes


def _as_names(labels: np.ndarray) -> np.ndarray:
    """A model's classes are whole numbers or text."""
    return labels.astype(np.int64 if labels.dtype.kind in "biuf" else str)
