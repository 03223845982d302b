"""A file's samples once its columns have their roles, before they are scaled."""

from dataclasses import dataclass

import numpy as np

from nn.data.ids import Ids
from nn.data.look import Look
from nn.data.rows import Rows
from nn.data.schema import Layout, Schema
from nn.data.table import Shape, Table
from nn.errors import counted
from nn.settings import Settings


@dataclass(frozen=True)
class Samples:
    source: str  # for messages
    rows: Rows
    schema: Schema
    labels: np.ndarray | None = None  # whole numbers or text
    ids: Ids | None = None
    image_shape: Shape | None = None  # if the file says that they are images
    numbered_header: bool = False  # 0, 1, 2, as pandas writes it
    from_pictures: bool = False  # their values are then bytes
    look: Look | None = None  # that those pictures were given
    notes: tuple[str, ...] = ()  # what was assumed
    faults: tuple[str, ...] = ()  # a message for each picture that was left out

    @property
    def names(self) -> list[str] | None:
        """What each prediction is written beside. Row numbers are not ids."""
        return self.ids.values if self.ids and not self.ids.are_row_numbers else None

    def summary(self, *remarks: str) -> str:
        return f"{self.source}: {', '.join([counted(len(self.rows), 'sample'), *self.notes, *remarks])}"


def samples_of(
    source: str, table: Table, schema: Schema, layout: Layout, settings: Settings, found: np.ndarray | None = None
) -> Samples:
    rows, encoded = schema.encode(table, layout, settings.missing == "fill", np.dtype(settings.precision))
    ids, notes = None, [*table.notes]
    if layout.id is not None:
        ids = Ids.of(table, layout.id)
        notes.append(
            f"{'row numbers' if ids.are_row_numbers else 'ids'} in column {table.title(layout.id)} (ignored as input)"
        )
    return Samples(
        source,
        rows,
        schema,
        found,
        ids,
        image_shape=table.image_shape if rows.width == table.width else None,
        numbered_header=bool(table.header) and not table.has_names,
        notes=(*notes, *layout.describe(table), *encoded),
    )
