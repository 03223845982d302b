"""Models as files. docs/models.md gives the format."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from nn.architecture import design
from nn.errors import Error
from nn.files import models
from nn.files.streams import naming
from nn.history import Epoch
from nn.model import Model
from nn.network import Network
from nn.preparation import Preparation
from nn.scaling import Scaling
from nn.settings import Settings

SUFFIX = ".safetensors"
STATE = "state."
SECONDS_BETWEEN_CHECKPOINTS = 2


def companion(path: Path) -> Path:
    return path.with_name(f"{path.name}.resume")


def _facts(model: Model) -> dict[str, Any]:
    return {
        "modules": [{"type": module.kind, **module.options} for module in model.network.modules],
        "settings": model.settings.deciding(),
        "preparation": asdict(model.preparation),
        "history": [asdict(epoch) for epoch in model.history],
        "training_data": model.training_data,
    }


def save(model: Model, path: Path) -> None:
    """The companion repeats the model, so that a kill between the two writes leaves a whole state to resume from."""
    facts = _facts(model)
    try:
        if model.state:
            state = {STATE + name: tensor for name, tensor in model.state.items()}
            models.write(companion(path), model.network.tensors | state, facts)
    finally:
        models.write(path, model.network.tensors, facts)
    if not model.settings.has_state:
        companion(path).unlink(missing_ok=True)


def load(path: Path) -> Model:
    tensors, facts = models.read(path)
    with naming(path):
        try:
            return _model(tensors, facts)
        except (KeyError, TypeError, ValueError, AttributeError) as problem:
            raise Error(f"the model is damaged ({problem})") from None


def _model(tensors: models.Tensors, facts: dict[str, Any]) -> Model:
    settings, kept = Settings(**facts["settings"]), facts["preparation"]
    preparation = Preparation(**kept | {"shape": tuple(kept["shape"]), "scaling": Scaling(**kept["scaling"])})
    modules = design(settings, preparation.shape, len(preparation.classes))
    shapes = {
        f"{index}.{role}": shape for index, module in enumerate(modules) for role, shape in module.tensors.items()
    }
    own = {name: tensors.pop(name) for name in shapes}
    for name, tensor in own.items():
        if (
            tensor.shape != shapes[name]
            or (tensor.ndim and tensor.dtype != settings.precision)
            or not np.isfinite(tensor).all()
        ):
            raise Error(f"{name} is not a finite {settings.precision} tensor of shape {shapes[name]}")
    history = [Epoch(**epoch) for epoch in facts["history"]]
    state = {name.removeprefix(STATE): tensor for name, tensor in tensors.items()}
    return Model(
        Network(preparation.shape, modules, own), preparation, settings, history, facts["training_data"], state
    )


def load_to_resume(path: Path) -> Model:
    model = load(path)
    if not model.settings.has_state or not model.history:
        return model
    if not companion(path).exists():
        raise Error(f"{companion(path)}: this file is missing, and resuming {path.name} needs it")
    whole = load(companion(path))
    if (replace(whole.settings, epochs=0), whole.training_data) != (
        replace(model.settings, epochs=0),
        model.training_data,
    ):
        raise Error(f"{companion(path)}: this belongs to another run than {path.name}")
    return whole


class Keeper:
    """Saves a run as it goes. While a finished model has the name, an unfinished one is kept beside it."""

    def __init__(self, path: Path, force: bool, resumed: Path | None) -> None:
        if path.suffix.lower() != SUFFIX:
            raise Error(f"{path}: the name of a model must end in {SUFFIX}")
        self.path, self.beside = path, path.with_suffix(f".unfinished{SUFFIX}")
        try:
            self.draft = self.beside if path.exists() and load(path).finished else path
        except Error as problem:
            if not force:
                raise Error(f"{problem}; it would be replaced, so name another file or pass --force") from None
            self.draft = self.beside
        self._beside_is_ours = resumed is not None and resumed.resolve() == self.beside.resolve()
        self.due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS

    def checkpoint(self, model: Model) -> None:
        began = time.monotonic()
        save(model, self.draft)
        self._beside_is_ours |= self.draft == self.beside
        self.due = began + max(SECONDS_BETWEEN_CHECKPOINTS, 50 * (time.monotonic() - began))

    def finish(self, model: Model) -> None:
        save(model, self.path)
        for path in (self.beside, companion(self.beside)) if self._beside_is_ours else ():
            path.unlink(missing_ok=True)
