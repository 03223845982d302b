"""Starting weights that come from a file: a saved model's, or a student's own arrays."""

import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nn.data import arrays
from nn.errors import Error, some_of
from nn.files.streams import naming
from nn.models import architecture, saved
from nn.models.model import Model
from nn.models.network import Network
from nn.models.pytorch import Slot

OF_THE_NETWORK = ("hidden", "activation", "cost")  # the settings without which a model's weights mean nothing
RUNNING_FIGURES = ("running_mean", "running_var", "batches")  # of batch normalisation: a student need not give these


def model_in(path: Path) -> Model | None:
    """None if the file holds plain arrays."""
    with naming(path), path.open("rb") as file:
        is_an_archive = zipfile.is_zipfile(file)
    return None if is_an_archive else saved.load(path)


def settings_of(model: Model) -> dict[str, Any]:
    return {name: getattr(model.settings, name) for name in OF_THE_NETWORK}


def from_model(new: Network, model: Model, classes: list) -> Network:
    """With the model's weights. If these are not its classes, the output layer stays new."""
    ours, theirs = new.slots, model.network.slots
    if classes != model.preparation.classes:
        ours, theirs = (_without_the_output_layer(slots) for slots in (ours, theirs))
    has_its_shapes = [(slot.attribute, slot.shape) for slot in ours] == [
        (slot.attribute, slot.shape) for slot in theirs
    ]
    if not has_its_shapes or _hidden_words(new) != _hidden_words(model.network):
        raise Error(f"its layers are {model.settings.hidden}; give that as NHidden")
    taken = {slot.name: model.network.tensors[old.name] for slot, old in zip(ours, theirs, strict=True)}
    return _with_tensors(new, taken)


def _hidden_words(network: Network) -> list[str]:
    return list(filter(None, map(architecture.word_for, network.body[:-1])))


def _without_the_output_layer(slots: list[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.module != slots[-1].module]


def from_arrays(new: Network, path: Path) -> Network:
    """With the arrays of an .npz file, which are named and shaped as a model's tensors are."""
    slots = {slot.name: slot for slot in new.slots}
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            needed = [name for name, slot in slots.items() if slot.attribute not in RUNNING_FIGURES]
            if not set(needed) <= members.keys() <= slots.keys():
                wanted = some_of([f"{name} {slots[name].shape_in_file}" for name in needed], most=8)
                raise Error(f"it holds {some_of(list(members)) or 'nothing'}, but this network needs {wanted}")
            return _with_tensors(new, {name: _array(archive, member, slots[name]) for name, member in members.items()})
    except Error:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as problem:
        raise Error(f"this .npz file is damaged ({problem})") from None


def _array(archive: zipfile.ZipFile, member: str, slot: Slot) -> np.ndarray:
    """Its header is checked first, so a huge array is never read."""
    with archive.open(member) as file:
        shape, _, dtype = arrays.read_npy_header(file)
        wanted = slot.shape_in_file
        is_a_column_or_row = len(wanted) == 1 and shape in ((*wanted, 1), (1, *wanted))  # as Nielsen keeps biases
        if shape != wanted and not is_a_column_or_row:
            advice = "; it needs a row for each neuron, so save its transpose" if shape == wanted[::-1] else ""
            raise Error(f"{slot.name} has the shape {shape}, not {wanted}{advice}")
        if dtype.kind not in "biuf":
            raise Error(f"{slot.name} does not hold plain numbers")
        file.seek(0)
        return np.asarray(np.lib.format.read_array(file).reshape(wanted))


def _with_tensors(new: Network, given: dict[str, np.ndarray]) -> Network:
    with np.errstate(over="ignore", invalid="ignore"):
        tensors = {name: given.get(name, tensor).astype(tensor.dtype) for name, tensor in new.tensors.items()}
    if unusable := [name for name, tensor in tensors.items() if not np.isfinite(tensor).all()]:
        raise Error(f"{unusable[0]} holds NaN or infinity")
    return replace(new, tensors=tensors)
