"""Every setting, defined once. Flags, configs, sweeps, saved models and the Python API all come from here."""

import json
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
    if kind is bool:
        if not isinstance(value, bool):
            raise Error(f"{name} must be true or false, not {value!r}")
        return value
    if kind is Path:
        if not isinstance(value, str | Path) or not str(value) or not str(value).isprintable():
            raise Error(f"{name} must be the name of a file, not {value!r}")
        return Path(value).expanduser()
    if name == "class_weight" and isinstance(value, dict):
        return json.dumps({str(label): weight for label, weight in value.items()}, default=float)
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
ROLES = ("activation", "cost", "optimizer")  # settings that name a class of nn/network, or of a plugin


class Checked:
    def __post_init__(self: Any) -> None:
        for definition in fields(self):
            object.__setattr__(self, definition.name, checked(definition, getattr(self, definition.name)))


@dataclass(frozen=True)
class Settings(Checked):
    """How to train. The defaults are the assignment's."""

    hidden: str = setting("30", str, "NHidden: 30, or 256,128, or conv16x5,pool2,128, or 0 for none.")
    epochs: int = setting(30, int, "Passes over the training set.", below=1_000_000)
    batch_size: int = setting(20, int, "Samples for each update.", least=1)
    learning_rate: float | None = setting(
        None, float, "The size of a step.  [default: 3.0, or one that suits the other options]", least=POSITIVE
    )
    shuffle: bool = setting(True, bool, "Whether each epoch takes the samples in a new, random order.")
    seed: int = setting(0, int, "Fixes every random draw.")
    precision: str = setting("float32", str, "The arithmetic.", "float32", "float64")
    activation: str = setting("sigmoid", str, "Of the hidden layers, such as sigmoid, tanh, relu, leaky-relu or gelu.")
    cost: str = setting("quadratic", str, "Quadratic, or cross-entropy, which has a softmax output.")
    label_smoothing: float = setting(
        0.0, float, "For cross-entropy: the share of a target spread over all classes.", below=1
    )
    init: str | None = setting(
        None, str, "The starting weights.  [default: normal, or what suits the other options]", "normal", "xavier", "he"
    )
    optimizer: str = setting(
        "sgd", str, "The update rule, such as sgd, momentum, adagrad, rmsprop, adam, adamw or muon."
    )
    schedule: str = setting("constant", str, "How the rate changes.", "constant", "step", "cosine", "linear")
    warmup: float = setting(
        0.05, float, "For cosine and linear: the share of the run in which the rate rises.", below=1
    )
    step_epochs: int | None = setting(
        None, int, "For step: epochs between drops.  [default: a third of the run]", least=1
    )
    step_factor: float = setting(
        0.1, float, "For step: what each drop multiplies the rate by.", least=POSITIVE, below=1
    )
    weight_decay: float = setting(0.0, float, "Draws each weight and bias towards 0, as in PyTorch.")
    clip: float | None = setting(
        None, float, "The largest norm of a batch's gradient; 0 is no limit.  [default: 0, or what suits a block]"
    )
    dropout: float = setting(0.0, float, "The share of each dense hidden layer silenced in training.", below=1)
    validation: float = setting(0.0, float, "Training samples to hold out: a count, or a fraction.")
    patience: int | None = setting(
        None,
        int,
        "Early stopping: end after this many epochs without a better validation accuracy, and keep the best weights.",
        least=1,
    )
    metric: str = setting(
        "accuracy", str, "What early stopping and a sweep's ranking go by.", "accuracy", "balanced-accuracy", "f1"
    )
    class_weight: str | None = setting(None, str, "With balanced, a rare class counts for as much as a common one.")
    shift: float = setting(0.0, float, "Augment: move each image by up to this many pixels.", below=1000)
    rotation: float = setting(0.0, float, "Augment: turn it by up to this many degrees.", below=91)
    zoom: float = setting(0.0, float, "Augment: scale its width and its height by up to this share.", below=1)
    elastic: float = setting(0.0, float, "Augment: bend it by about this many pixels.", below=1000)
    flip: bool = setting(False, bool, "Augment: mirror half of the images, left to right.")
    fade: float = setting(0.0, float, "The share of their strength that distortions lose over the run.", below=1)
    scale: str = setting("auto", str, "How to scale inputs: auto, none, range, standard, or a number to divide by.")
    image_shape: str | None = setting(None, str, "HEIGHTxWIDTH or HEIGHTxWIDTHxCHANNELS, if a sample is not a square.")
    missing: str = setting(
        "refuse", str, "For a gap in a table: fill uses the training set's median or commonest value.", "refuse", "fill"
    )
    images: str = setting(
        "auto",
        str,
        "For image files: marks are cropped and centred as MNIST's are, and plain ones only resized.",
        "auto",
        "marks",
        "plain",
    )

    threads: int | None = setting(
        None, int, "The most threads to use. It never changes a result.  [default: every core]", least=1, below=1025
    )
    engine: str = setting(
        "compiled", str, "numpy runs the same code uncompiled, so that print and a debugger work.", "compiled", "numpy"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for role in ROLES:
            object.__setattr__(self, role, getattr(self, role).lower())
        _ = self.classes  # looking them up refuses a name that is not known
        if self.validation > 1 and self.validation % 1:
            raise Error(f"validation must be a whole count or a fraction below 1, not {self.validation}")
        if self.patience and not self.validation:
            raise Error("patience needs validation: early stopping never looks at the test set")
        if not re.fullmatch(r"auto|none|range|standard|(?=.*[1-9])\d{1,9}(\.\d{0,9})?", self.scale):
            raise Error(f"scale must be auto, none, range, standard or a number above 0, not {self.scale!r}")
        if self.image_shape and not re.fullmatch(r"[1-9]\d{0,4}( *[xX,] *[1-9]\d{0,4}){1,2}", self.image_shape):
            raise Error(f"image_shape must be like 28x28 or 32x32x3, not {self.image_shape!r}")

    @property
    def classes(self) -> list[type]:
        """Those of the activation, the cost and the optimizer."""
        from nn import plugins

        return [plugins.named(role, getattr(self, role)) for role in ROLES]

    @property
    def has_state(self) -> bool:
        """Whether resuming needs more than the model."""
        return self.optimizer != "sgd" or self.patience is not None

    @property
    def smoothing(self) -> float:
        """The label smoothing that takes effect."""
        return self.label_smoothing if self.cost == "cross-entropy" else 0

    @property
    def augments(self) -> bool:
        return any((self.shift, self.rotation, self.zoom, self.elastic, self.flip))

    def idle(self) -> list[str]:
        """The settings that are set, but that the others give no part to play."""
        has_a_part = {
            "label_smoothing": self.cost == "cross-entropy",
            "warmup": self.schedule in ("cosine", "linear"),
            "step_epochs": self.schedule == "step",
            "step_factor": self.schedule == "step",
            "fade": any((self.shift, self.rotation, self.zoom, self.elastic)),
        }
        return [name for name, has in has_a_part.items() if not has and getattr(self, name) != SETTINGS[name].default]

    def deciding(self) -> dict[str, Any]:
        """The settings that decide the result."""
        return {name: value for name, value in vars(self).items() if name not in ("threads", "engine")}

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
    id_column: str | None = setting(None, str, "The column of ids, which are copied to the predictions.")
    ignore_column: str | None = setting(None, str, "Columns to leave out. Repeat it, or join them with commas.")
    header: bool | None = setting(None, bool, "Whether the first line of a table names its columns.")
    transpose: bool | None = setting(None, bool, "Whether a table holds each image column by column, as EMNIST does.")

    @property
    def files(self) -> list[Path | None]:
        """Those that it reads."""
        return [self.train_x, self.train_y, self.test_x, self.test_labels]


SETTINGS = {definition.name: definition for definition in fields(Settings)}
JOB = {definition.name: definition for definition in fields(Job)}
ABOUT_COLUMNS = ("label_column", "id_column", "ignore_column", "header", "transpose")


def pick(values: dict[str, Any], definitions: dict[str, Field]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in definitions}


def in_words(values: dict[str, Any]) -> str:
    """Such as "learning rate 3, batch size 20"."""
    texts = (f"{value:g}" if isinstance(value, float) else value for value in values.values())
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in zip(values, texts, strict=True))
