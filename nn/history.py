"""The figures of each epoch."""

from dataclasses import dataclass

from nn.files.outputs import as_csv


@dataclass(frozen=True)
class Epoch:
    epoch: int
    train_cost: float  # this and the training accuracy are running means over the epoch
    train_accuracy: float
    test_accuracy: float | None
    seconds: float  # training and shuffling, without the test pass


def as_table(history: list[Epoch]) -> str:
    columns = ["epoch", "train_cost", "train_accuracy", "test_accuracy", "seconds"]
    return as_csv([columns, *([getattr(epoch, column) for column in columns] for epoch in history)])


def peak(history: list[Epoch]) -> Epoch | None:
    """The first epoch with the highest test accuracy."""
    tested = [epoch for epoch in history if epoch.test_accuracy is not None]
    return max(tested, key=lambda epoch: epoch.test_accuracy or 0, default=None)
