"""A trained model, with what a Python caller or a notebook wants of it."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from nn import plots
from nn.api.reading import Name
from nn.data import python
from nn.errors import Error, counted, some_of
from nn.evaluation import insides, results
from nn.files.guard import Guard
from nn.models import description, model, overview, saved
from nn.models.history import figures_of


@dataclass(frozen=True, repr=False)
class Model(model.Model):
    @classmethod
    def of(cls, trained: model.Model) -> "Model":
        return cls(**vars(trained))

    def save(self, path: Name, force: bool = False) -> None:
        """An existing file is replaced only if it is a finished model, or with `force`."""
        saved.claim(Guard(force=force), Path(path).expanduser())
        saved.save(self, Path(path).expanduser())

    def evaluate(self, x: Any, y: Any) -> "Evaluation":
        """How well it labels some samples: `accuracy`, a table of the classes, `mistakes` and `plot`."""
        inputs = self.scale(x)
        truth = python.labels(y, len(inputs), self.preparation.classes)
        self.preparation.targets(truth)  # refuses labels of which the model knows none
        return Evaluation(**vars(results.Evaluation.of(self, inputs, truth)))

    def predict_proba(self, x: Any) -> np.ndarray:
        """The output activations, scaled so that each row sums to 1. The columns follow `classes`."""
        activations = np.concatenate(list(self.scores(self.scale(x)))) + np.finfo(float).tiny  # all may round to 0
        return np.asarray(activations / activations.sum(1, keepdims=True))

    @property
    def classes(self) -> list:
        return self.preparation.classes

    def plot(self, path: Name | None = None, force: bool = False) -> Any:
        """Accuracy against epoch, as a matplotlib figure. With a path, it is saved there too."""
        from nn.plots import curves

        return _drawn(lambda: curves.history(self.history), path, force)

    def layer_outputs(self, x: Any) -> dict[str, np.ndarray]:
        """What each layer makes of some samples, by its number and its kind, such as "0 Linear"."""
        inputs = self.scale(x)
        outputs = [output for _, _, output in insides.run(self, inputs.take(np.arange(len(inputs))))]
        kinds = [description.described(module)["type"] for module in self.network.body]
        kinds.append({"quadratic": "Sigmoid", "cross-entropy": "Softmax"}.get(self.settings.cost, "Scores"))
        outputs.append(self.activations(outputs[-1]))
        return {f"{number} {kind}": output for number, (kind, output) in enumerate(zip(kinds, outputs, strict=True))}

    def __repr__(self) -> str:
        sizes = f"{self.preparation.inputs}-{self.settings.hidden}-{len(self.preparation.classes)}"
        parameters = sum(module.parameters for module in self.network.modules)
        figures = f": {figures_of(self.kept_epoch, self.settings.metric)}" if self.history else ""
        return f"<Model {sizes}, {parameters:,} parameters, {counted(len(self.history), 'epoch')}{figures}>"

    def _repr_html_(self) -> str:
        return _as_html([repr(self)[1:-1]], overview.rows(self.network.modules, self.network.shape), left=3)


@dataclass(frozen=True, repr=False)
class Evaluation(results.Evaluation):
    def plot(self, name: str = "confusion", path: Name | None = None, force: bool = False) -> Any:
        """One of the figures of `evaluate --plots`, such as "confusion" or "mistakes"."""
        if name not in self.views():
            raise Error(f"the plots of this model are {some_of(list(self.views()))}, not {name!r}")
        return _drawn(self.views()[name], path, force)

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def _repr_html_(self) -> str:
        return _as_html(self.summary(), self.rows(), left=1)


def load(path: Name) -> Model:
    """A model that `save` or `--save-model` wrote."""
    return Model.of(saved.load(Path(path).expanduser()))


def _drawn(draw: Any, path: Name | None, force: bool) -> Any:
    import matplotlib

    from nn.plots import style

    guard, file = Guard(force=force), Path(path).expanduser() if path else None
    plots.claim(guard, file)
    with matplotlib.rc_context():  # the caller's own plots keep their look
        figure = draw()
        if file:
            style.save(figure, file, guard)
    return figure


def _as_html(lines: list[str], rows: list[list[Any]], left: int) -> str:
    """The first row is the header, and the first `left` columns are text."""

    def row(tag: str, cells: list[Any]) -> str:
        sides = ["left"] * left + ["right"] * (len(cells) - left)
        return "".join(
            f'<{tag} style="text-align: {side}; white-space: pre">{escape(str(cell))}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows[1:])
    table = f"<table><thead><tr>{row('th', rows[0])}</tr></thead><tbody>{body}</tbody></table>"
    return f"<p>{'<br>'.join(map(escape, lines))}</p>{table}"
