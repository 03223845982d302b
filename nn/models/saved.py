"""Models as files. docs/models.md gives the format."""

import math
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from nn import plugins
from nn.data.look import Look
from nn.data.preparation import Preparation
from nn.data.scaling import Scaling
from nn.data.schema import Role, Schema
from nn.errors import Error, MissingPluginError, PluginError
from nn.files import models
from nn.files.guard import Guard, Kind, same_file
from nn.files.streams import naming
from nn.models import description, migration, pytorch
from nn.models.history import Epoch, is_over, kept
from nn.models.model import Model
from nn.models.module import every_module
from nn.models.network import Network
from nn.settings import Settings

SUFFIX = ".safetensors"
STATE = "state."


def companion(path: Path) -> Path:
    return path.with_name(f"{path.name}.resume")


def names(path: Path) -> tuple[Path, Path]:
    """A model's own name, and that of its draft while a finished model has the first."""
    return path, path.with_suffix(f".unfinished{SUFFIX}")


def _facts(model: Model) -> dict[str, Any]:
    return {
        "modules": list(map(description.described, model.network.modules)),
        "plugins": plugins.needs(
            [*(module.cls for module in every_module(model.network.modules)), *model.settings.classes]
        ),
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
            facts = migration.upgraded(facts)
            plugins.require(facts["plugins"])
            return _model(tensors, facts)
        except (MissingPluginError, PluginError):
            raise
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
    modules = description.rebuilt(facts["modules"], preparation.shape)
    if modules[-1].shape != (len(preparation.classes),):
        raise Error(f"its outputs do not fit its {len(preparation.classes)} classes")
    own = {}
    for slot in pytorch.slots(modules):
        tensor = own[slot.name] = tensors.pop(slot.name)
        has_its_type = slot.is_a_count or tensor.dtype == settings.precision
        if tensor.shape != slot.shape_in_file or not has_its_type or not np.isfinite(tensor).all():
            raise Error(f"{slot.name} is not a finite {settings.precision} tensor of shape {slot.shape_in_file}")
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


def _unfinished(facts: dict[str, Any]) -> str | None:
    """How far a model's run has got, if not to its end. This needs none of the model's plugins."""
    with suppress(LookupError, TypeError, ValueError):
        settings = Settings(**{name: facts["settings"][name] for name in ("epochs", "validation", "patience")})
        history = [Epoch(**epoch) for epoch in facts["history"]]
        if not is_over(len(history), kept(history, settings).epoch if history else 0, settings):
            return f"epoch {len(history):,} of {settings.epochs:,}"
    return None


def claim(guard: Guard, path: Path, resumed: Path | None = None) -> bool:
    """Refuse a name that holds anything but a finished model or the resumed one. Returns whether it holds a file."""
    for each in path, companion(path):
        facts: dict[str, Any] = {"edited": True}
        if each.is_file():
            with suppress(Error):
                facts = models.read(each)[1]
        is_resumed = resumed is not None and same_file(path, resumed)
        if not is_resumed and (progress := _unfinished(facts)):
            raise Error(
                f"{each}: this is an unfinished run, at {progress}; "
                f"go on with --resume {path}, or delete it, or name another file"
            )
        guard.claim(each, Kind.MODEL, is_ours=not facts["edited"] or is_resumed)
    return path.exists()
