"""The figures of each epoch."""

from dataclasses import dataclass, fields

from nn.files.outputs import as_csv
from nn.settings import Settings


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_cost: float  # this and the training accuracy are running means over the epoch
    train_accuracy: float
    test_accuracy: float | None
    seconds: float  # training and shuffling, without the test pass
    validation_accuracy: float | None = None
    test_cost: float | None = None  # the two costs are worked out only for a run whose history is wanted
    validation_cost: float | None = None
    test_metric: float | None = None  # these two only if the metric is not accuracy
    validation_metric: float | None = None

    @property
    def validation_score(self) -> float:
        """What early stopping goes by."""
        return (self.validation_accuracy if self.validation_metric is None else self.validation_metric) or 0


def as_table(history: list[Epoch], settings: Settings) -> str:
    columns = [each.name for each in fields(Epoch)]
    columns = [name for name in columns if settings.validation or not name.startswith("validation")]
    columns = [name for name in columns if settings.metric != "accuracy" or not name.endswith("metric")]
    header = [name.replace("metric", settings.metric.replace("-", "_")) for name in columns]
    return as_csv([header, *([getattr(epoch, column) for column in columns] for epoch in history)])


def figures_of(epoch: Epoch, metric: str) -> str:
    """Such as "cost 0.0412  train 95.10%  test 94.63%"."""
    figures = [f"cost {epoch.train_cost:.4f}", f"train {epoch.train_accuracy:6.2%}"]
    for samples in "validation", "test":
        accuracy, score = getattr(epoch, f"{samples}_accuracy"), getattr(epoch, f"{samples}_metric")
        if accuracy is not None:
            figures.append(f"{samples} {accuracy:6.2%}" + ("" if score is None else f" ({metric} {score:6.2%})"))
    return "  ".join(figures)


def peak(history: list[Epoch]) -> Epoch | None:
    """The first epoch with the highest test accuracy."""
    tested = [epoch for epoch in history if epoch.test_accuracy is not None]
    return max(tested, key=lambda epoch: epoch.test_accuracy or 0, default=None)


def kept(history: list[Epoch], settings: Settings) -> Epoch:
    """The epoch whose weights the model has: the last, or with early stopping the first that validated best."""
    return max(history, key=lambda epoch: epoch.validation_score) if settings.patience else history[-1]


def is_over(epochs_done: int, kept_epoch: int, settings: Settings) -> bool:
    stalled = settings.patience is not None and epochs_done - kept_epoch >= settings.patience
    return stalled or epochs_done >= settings.epochs
