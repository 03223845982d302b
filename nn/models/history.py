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


def as_table(history: list[Epoch]) -> str:
    is_validated = bool(history) and history[0].validation_accuracy is not None
    columns = [each.name for each in fields(Epoch) if is_validated or not each.name.startswith("validation")]
    return as_csv([columns, *([getattr(epoch, column) for column in columns] for epoch in history)])


def peak(history: list[Epoch]) -> Epoch | None:
    """The first epoch with the highest test accuracy."""
    tested = [epoch for epoch in history if epoch.test_accuracy is not None]
    return max(tested, key=lambda epoch: epoch.test_accuracy or 0, default=None)


def kept(history: list[Epoch], settings: Settings) -> Epoch:
    """The epoch whose weights the model has: the last, or with early stopping the first that validated best."""
    return max(history, key=lambda epoch: epoch.validation_accuracy or 0) if settings.patience else history[-1]


def is_over(epochs_done: int, kept_epoch: int, settings: Settings) -> bool:
    stalled = settings.patience is not None and epochs_done - kept_epoch >= settings.patience
    return stalled or epochs_done >= settings.epochs
