"""Models as files. docs/models.md gives the format."""

import math
import os
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from nn import migration
from nn.architecture import design
from nn.data.look import Look
from nn.data.preparation import Preparation
from nn.data.scaling import Scaling
from nn.data.schema import Role, Schema
from nn.errors import Error
from nn.files import models
from nn.files.guard import Guard, Kind, same_file
from nn.files.streams import naming
from nn.history import Epoch
from nn.model import Model
from nn.network import Network
from nn.settings import Settings

SUFFIX = ".safetensors"
STATE = "state."
SECONDS_BETWEEN_CHECKPOINTS = 2
SPENT_ON_CHECKPOINTS = 0.02  # of the time, at most: a large model is saved less often


def companion(path: Path) -> Path:
    return path.with_name(f"{path.name}.resume")


def names(path: Path) -> tuple[Path, Path]:
    """A model's own name, and that of its draft while a finished model has the first."""
    return path, path.with_suffix(f".unfinished{SUFFIX}")


def _facts(model: Model) -> dict[str, Any]:
    return {
        "modules": [{"type": module.kind, **module.options} for module in model.network.modules],
        "settings": model.settings.deciding(),
        "preparation": asdict(model.preparation),
        "history": [asdict(epoch) for epoch in model.history],
        "training_data": model.training_data,
    }


def save(model: Model, path: Path, rescue: bool = True) -> None:
    """The companion repeats the model, so that a kill between the two writes leaves a whole state to resume from."""
    facts = _facts(model)
    try:
        if model.state:
            state = {STATE + name: tensor for name, tensor in model.state.items()}
            models.write(companion(path), model.network.tensors | state, facts, rescue)
    finally:
        models.write(path, model.network.tensors, facts, rescue)
    if not model.settings.has_state:
        companion(path).unlink(missing_ok=True)


def load(path: Path) -> Model:
    return _checked(path, *models.read(path))


def _checked(path: Path, tensors: models.Tensors, facts: dict[str, Any]) -> Model:
    with naming(path):
        try:
            return _model(tensors, migration.upgraded(facts))
        except (LookupError, TypeError, ValueError, AttributeError) as problem:
            raise Error(f"the model is damaged ({problem})") from None


def _preparation(facts: dict[str, Any]) -> Preparation:
    """Each part is checked against the others, as the file may have been edited."""
    height, width, channels = map(int, facts["shape"])
    inputs, scaling, look = height * width * channels, Scaling(**facts["scaling"]), facts["look"]
    roles = [Role(role) for role in facts["schema"]["roles"]]
    categories = {int(column): list(map(str, words)) for column, words in facts["schema"]["categories"].items()}
    schema = Schema(**facts["schema"] | {"roles": roles, "categories": categories})
    fills = dict(zip(schema.features, schema.fills, strict=True)) if schema.fills else {}
    numbers = [*scaling.offset, *scaling.divisor, scaling.low, scaling.high, scaling.blank, scaling.brightness]
    numbers += [fill for column, fill in fills.items() if column not in categories]
    checks = {
        "scaling": {len(scaling.offset), len(scaling.divisor)} <= {1, inputs}
        and all(map(math.isfinite, numbers))
        and all(scaling.divisor)
        and np.array(scaling.column_ranges, float).shape in ((0,), (3, inputs)),
        "schema": schema.inputs == inputs
        and len(schema.names) in (0, len(roles))
        and all(isinstance(name, str) for name in schema.names)
        and categories.keys() == {j for j, role in enumerate(roles) if role is Role.CATEGORY},
        "classes": {type(label) for label in facts["classes"]} in ({int}, {str}),
    }
    if failed := [name for name, passed in checks.items() if not passed]:
        raise Error(f"its {failed[0]} does not fit its {inputs} inputs")
    if look:
        look = Look(**look | {"centre": tuple(map(float, look["centre"])), "sizes": tuple(map(float, look["sizes"]))})
    return Preparation((height, width, channels), scaling, facts["classes"], schema, look)


def _model(tensors: models.Tensors, facts: dict[str, Any]) -> Model:
    settings, preparation = Settings(**facts["settings"]), _preparation(facts["preparation"])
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


def claim(guard: Guard, path: Path, resumed: Path | None = None) -> bool:
    """Refuse a name that holds anything but a finished model or the resumed one. Returns whether it holds a file."""
    for each in path, companion(path):
        model, edited = None, True
        if each.is_file():
            with suppress(Error):
                tensors, facts = models.read(each)
                model, edited = _checked(each, tensors, facts), facts["edited"]
        is_resumed = resumed is not None and same_file(path, resumed)
        if model and not model.finished and not is_resumed:
            raise Error(
                f"{each}: this is an unfinished run, at epoch {len(model.history):,} of {model.settings.epochs:,}; "
                f"go on with --resume {path}, or delete it, or name another file"
            )
        guard.claim(each, Kind.MODEL, is_ours=not edited or is_resumed)
    return path.exists()


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


class Checkpoints:
    """Saves a run as it goes. While a finished model has the name, an unfinished one is kept beside it."""

    def __init__(self, path: Path, guard: Guard, resumed: Path | None = None) -> None:
        if path.suffix.lower() != SUFFIX:
            raise Error(f"{path}: the name of a model must end in {SUFFIX}")
        self.path, self.beside = names(path)
        is_taken = claim(guard, path, resumed)
        claim(guard, self.beside, resumed)
        goes_on_in_place = resumed is not None and same_file(path, resumed) and not load(path).finished
        self.draft = self.beside if is_taken and not goes_on_in_place else path
        self.due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        self._last_seen = {each: _stamp(each) for each in (self.path, self.beside)}

    def _save(self, model: Model, path: Path, rescue: bool = True) -> None:
        """A file that someone else has put there during the run is left alone."""
        if _stamp(path) in (None, self._last_seen[path]):
            try:
                save(model, path, rescue)
            finally:
                self._last_seen[path] = _stamp(path)
            return
        elsewhere = path.with_name(f"kept-{os.getpid()}-{path.name}")
        save(model, elsewhere, rescue)
        raise Error(f"{path}: this file was changed during the run; the model is kept in {elsewhere}")

    def save_draft(self, model: Model, rescue: bool = True) -> None:
        began = time.monotonic()
        try:
            self._save(model, self.draft, rescue)
        finally:
            self.due = began + max(SECONDS_BETWEEN_CHECKPOINTS, (time.monotonic() - began) / SPENT_ON_CHECKPOINTS)

    def finish(self, model: Model) -> None:
        self._save(model, self.path)
        for path in self.beside, companion(self.beside):
            path.unlink(missing_ok=True)
