"""The safetensors container of a model: its tensors, and one JSON string of facts."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nn import limits
from nn.errors import Error
from nn.files import atomic, cache
from nn.files.streams import naming

KEY = "neural_network"
VERSION = 2
Tensors = dict[str, np.ndarray]


def _checksum(tensors: Tensors, facts: dict[str, Any]) -> str:
    return cache.key(
        json.dumps(facts), [(name, tensors[name].shape, cache.content_key(tensors[name])) for name in sorted(tensors)]
    )


def write(path: Path, tensors: Tensors, facts: dict[str, Any], rescue: bool = True) -> None:
    facts = {"format_version": VERSION} | facts
    text = json.dumps(facts | {"checksum": _checksum(tensors, facts)})
    contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}  # a view would be scrambled
    atomic.write(path, [save(contiguous, {KEY: text})], rescue=rescue)


def read(path: Path) -> tuple[Tensors, dict[str, Any]]:
    with naming(path):
        path.open("rb").close()  # the system's own words for a missing file or a folder
        limits.check(path.stat().st_size, 40 * limits.PARAMETERS, "bytes")
        try:
            with safe_open(path, "numpy") as file:
                text = (file.metadata() or {}).get(KEY)
                facts = json.loads(text or "{}")
                version = facts.get("format_version")
                names = file.keys() if version in range(1, VERSION + 1) else []
                tensors = {name: file.get_tensor(name) for name in names}
        except (SafetensorError, ValueError, TypeError, AttributeError, RecursionError):
            raise Error("this is not a model, or it is truncated or damaged") from None
        if text is None:
            raise Error("this safetensors file was not saved by this program, so its layers and labels are unknown")
        if isinstance(version, int) and version > VERSION:
            raise Error(f"this model has format {version}, from a newer version of this program; upgrade to open it")
        stated = facts.pop("checksum", None)
        if not tensors or stated not in ("none", _checksum(tensors, facts)):
            raise Error('the model is damaged: its checksum is wrong. If you edited it, set "checksum" to "none"')
        return tensors, facts | {"edited": stated == "none"}
