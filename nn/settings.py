"""Every setting, defined once. Flags, configs, sweeps, saved models and the Python API all come from here."""

import math
import re
from dataclasses import Field, dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from nn.errors import Error


def setting(
    default: Any, kind: type, description: str, *choices: str, least: float = 0, below: float = math.inf
) -> Any:
    about = {"kind": kind, "help": description, "choices": choices, "least": least, "below": below}
    return field(default=default, metadata=about)


def checked(definition: Field, value: Any) -> Any:
    """The value as its setting's own type, or an error that names the setting."""
    name, about = definition.name, definition.metadata
    kind, value = about["kind"], value.item() if hasattr(value, "item") else value
    if value is None and definition.default is None:
        return None
    if about["choices"]:
        if not isinstance(value, str) or value.strip().lower() not in about["choices"]:
            raise Error(f"{name} must be one of {', '.join(about['choices'])}, not {value!r}")
        return value.strip().lower()
    if kind is Path:
        if not isinstance(value, str | Path) or not str(value) or not str(value).isprintable():
            raise Error(f"{name} must be the name of a file, not {value!r}")
        return Path(value).expanduser()
    if kind is str:
        parts = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(part, str | Real) and not isinstance(part, bool) for part in parts):
            raise Error(f"{name} must be text, not {value!r}")
        return ",".join(map(str, parts)).strip()
    if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
        raise Error(f"{name} must be a {'whole ' * (kind is int)}number, not {value!r}")
    if not about["least"] <= value < min(about["below"], 2**63 if kind is int else 1e308):
        limit = f" and below {about['below']:,}" if about["below"] < math.inf else ""
        lower = "above 0" if about["least"] == POSITIVE else f"at least {about['least']}"
        raise Error(f"{name} must be {lower}{limit}, not {value!r}")
    return kind(value)


POSITIVE = math.ulp(0)


class Checked:
    def __post_init__(self: Any) -> None:
        for definition in fields(self):
            object.__setattr__(self, definition.name, checked(definition, getattr(self, definition.name)))


@dataclass(frozen=True)
class Settings(Checked):
    """How to train. The defaults are the assignment's."""

    hidden: str = setting("30", str, "The hidden layers.")
    epochs: int = setting(30, int, "Passes over the training set.", below=1_000_000)
    batch_size: int = setting(20, int, "Samples for each update.", least=1)
    learning_rate: float = setting(3.0, float, "The size of a step.", least=POSITIVE)
    seed: int = setting(0, int, "Fixes every random draw.")
    precision: str = setting("float32", str, "The arithmetic.", "float32", "float64")
    scale: str = setting("auto", str, "How to scale inputs: auto, none, range, standard, or a number to divide by.")
    image_shape: str | None = setting(None, str, "HEIGHTxWIDTH or HEIGHTxWIDTHxCHANNELS, if a sample is not a square.")

    threads: int | None = setting(
        None, int, "The most threads to use. It never changes a result.  [default: every core]", least=1, below=1025
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|none|range|standard|(?=.*[1-9])\d{1,9}(\.\d{0,9})?", self.scale):
            raise Error(f"scale must be auto, none, range, standard or a number above 0, not {self.scale!r}")
        if self.image_shape and not re.fullmatch(r"[1-9]\d{0,4}( *[xX,] *[1-9]\d{0,4}){1,2}", self.image_shape):
            raise Error(f"image_shape must be like 28x28 or 32x32x3, not {self.image_shape!r}")

    @property
    def has_state(self) -> bool:
        """Whether resuming needs more than the model."""
        return False

    def deciding(self) -> dict[str, Any]:
        """The settings that decide the result."""
        return {name: value for name, value in vars(self).items() if name != "threads"}

    @property
    def shape(self) -> tuple[int, int, int] | None:
        sizes = [int(size) for size in re.findall(r"\d+", self.image_shape or "")]
        return (sizes[0], sizes[1], math.prod(sizes[2:])) if sizes else None


@dataclass(frozen=True)
class Job(Checked):
    """What to train on: the command's arguments, NHidden aside. A size of None is worked out from the data."""

    inputs: int | None = setting(None, int, "NInput", least=1)
    outputs: int | None = setting(None, int, "NOutput", least=1)
    train_x: Path | None = setting(None, Path, "The training samples.")
    train_y: Path | None = setting(None, Path, "Their labels.")
    test_x: Path | None = setting(None, Path, "The test samples.")
    predictions: Path | None = setting(None, Path, "Receives the predicted labels.")
    test_labels: Path | None = setting(None, Path, "The test labels.  [default: TestDigitY beside TestDigitX]")
    label_column: str | None = setting(None, str, "The column of labels: a name, first, last, or a number from 1.")


SETTINGS = {definition.name: definition for definition in fields(Settings)}
JOB = {definition.name: definition for definition in fields(Job)}


def pick(values: dict[str, Any], definitions: dict[str, Field]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in definitions}
