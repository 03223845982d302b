"""Opening models of format 1, which had no schema."""

from dataclasses import asdict
from typing import Any

import numpy as np

from nn.data import names, rows
from nn.data.look import Look
from nn.data.problem import Dataset
from nn.data.rows import DenseRows
from nn.data.schema import Role, Schema
from nn.files import cache
from nn.settings import Settings

OLD_HASH = "format 1: "
USUAL_DEVIATIONS = 3  # format 1 kept no column's range, and nearly all values lie this near their mean


def upgraded(facts: dict[str, Any]) -> dict[str, Any]:
    if facts["format_version"] > 1:
        return facts
    old = facts["preparation"]
    (height, width, channels), scaling = old["shape"], old["scaling"]
    if not scaling["pixels"] and len(scaling["offset"]) > 1:
        mean, reach = np.array(scaling["offset"]), USUAL_DEVIATIONS * np.array(scaling["divisor"])
        scaling = scaling | {"column_ranges": [(mean - reach).tolist(), mean.tolist(), (mean + reach).tolist()]}
    elif not scaling["pixels"]:
        ends = scaling["low"], (scaling["low"] + scaling["high"]) / 2, scaling["high"]
        scaling = scaling | {"column_ranges": [[end] * (height * width * channels) for end in ends]}
    preparation = {
        "shape": old["shape"],
        "scaling": scaling,
        "classes": old["classes"],
        "schema": asdict(_schema(height * width * channels, old["names"], old["label_hints"])),
        "look": old["digit_size"] and asdict(Look.like_mnist(height, width, old["digit_size"])),
    }
    return facts | {
        "settings": facts["settings"] | {"images": "plain"},  # its training images were only resized
        "preparation": preparation,
        "plugins": [],
        "training_data": OLD_HASH + facts["training_data"],
    }


def _schema(inputs: int, features: list[str], hints: list[str]) -> Schema:
    """The hints were the name of the labels' column, if it had one, and then "first" or "last"."""
    at = 0 if hints[-1:] == ["first"] else inputs
    roles, header = [Role.NUMBER] * inputs, list(features)
    if hints:
        roles.insert(at, Role.LABEL)
        header.insert(at, hints[0])
    has_names = bool(features) and not names.only_count(header) and not names.only_count(features)
    return Schema(roles, header if has_names else [], transposed=False)


def with_step_counts(state: dict[str, np.ndarray], settings: Settings, steps: int) -> dict[str, np.ndarray]:
    """Format 1 did not store Adam's count of steps."""
    means = [name for name in state if name.startswith("v.")] if settings.optimizer == "adam" else []
    return {f"t{name[1:]}": np.array(steps) for name in means} | state


def is_same_data(dataset: Dataset, key: str) -> bool:
    """Format 1 hashed the scaled samples, as their non-zero values."""
    if not key.startswith(OLD_HASH):
        return key == dataset.key
    assert dataset.targets is not None
    inputs = dataset.inputs
    step = max(1, rows.BLOCK_VALUES // inputs.width)
    parts = [
        DenseRows(inputs.take(np.arange(first, min(first + step, len(inputs))))).sparse()
        for first in range(0, len(inputs), step)
    ]
    whole = rows.join_sparse(parts)
    return key == OLD_HASH + cache.content_key(whole.starts, whole.columns, whole.values, dataset.targets)
