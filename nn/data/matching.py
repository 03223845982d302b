"""Holding a later file against the schema: by name if both have names, else by position. Nothing is guessed afresh."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from nn.data import cells, columns, labels, names, roles
from nn.data.schema import FEATURES, Layout, Role, Schema
from nn.data.table import Table
from nn.errors import AmbiguousError, Error, counted, some_of
from nn.settings import Job

LEAVABLE = (Role.LABEL, Role.ID, Role.IGNORED)  # what a later file may lack


def match(table: Table, schema: Schema, classes: list, job: Job) -> Layout:
    chosen = roles.by_options(table, job)
    if schema.names and table.has_names:
        return _by_name(table, schema, chosen)
    return _by_position(table, schema, classes, chosen)


def _keys(header: list[str], fold: bool) -> list[tuple[str, int]]:
    """A name that comes twice is told apart by its count."""
    seen, keys = Counter[str](), []
    for name in header:
        name = "" if names.is_blank(name) else name.casefold() if fold else name
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys


def _by_name(table: Table, schema: Schema, chosen: roles.Roles) -> Layout:
    case_matters = len({name.casefold() for name in schema.names}) < len(set(schema.names))
    here = {key: j for j, key in enumerate(_keys(table.header, not case_matters)) if j not in chosen}
    found = [here.get(key) for key in _keys(schema.names, not case_matters)]
    if lacking := [schema.names[j] for j in schema.features if found[j] is None]:
        raise Error(f"it lacks {counted(len(lacking), 'column')} of the training file: {some_of(lacking)}")
    trained = {column: role for column, role in zip(found, schema.roles, strict=True) if column is not None}
    has_every_label = list(trained.values()).count(Role.LABEL) == schema.roles.count(Role.LABEL)
    for column, role in trained.items():
        was_index = names.is_blank(table.header[column]) and role is Role.ID  # real ids may have come since
        if role is Role.LABEL and (not has_every_label or Role.LABEL in chosen.values()):
            role = Role.IGNORED
        if not (was_index or (role is Role.ID and Role.ID in chosen.values())):
            chosen = chosen | {column: role}
    known = _with_named_label(table, roles.by_names(table, chosen))
    layout = Layout.of([known.get(j, Role.IGNORED) for j in range(table.width)])
    return Layout([place for j in schema.features if (place := found[j]) is not None], layout.labels, layout.id)


def _with_named_label(table: Table, known: roles.Roles) -> roles.Roles:
    named = names.labels_among({j: table.name(j) for j in range(table.width) if j not in known})
    return known | {named[0]: Role.LABEL} if len(named) == 1 and Role.LABEL not in known.values() else known


def _by_position(table: Table, schema: Schema, classes: list, chosen: roles.Roles) -> Layout:
    if table.has_names and table.width > len(schema.features):
        chosen = _with_named_label(table, roles.by_names(table, chosen))
    elif table.header and names.is_blank(table.header[0]) and table.width > 1:
        chosen = {0: Role.IGNORED if Role.ID in chosen.values() else Role.ID} | chosen
    free = [j for j in range(table.width) if j not in chosen]
    faults = []
    for arrangements in _arrangements(schema, set(chosen.values())):
        fitting = []
        for arrangement in (each for each in arrangements if len(each) == len(free)):
            placed = chosen | dict(zip(free, arrangement, strict=True))
            layout = Layout.of([placed[j] for j in range(table.width)])
            if fault := _fault(table, layout, classes, chosen):
                faults.append(fault)
            elif layout not in fitting:
                fitting.append(layout)
        if len(fitting) > 1:
            raise AmbiguousError(
                "its columns have no names, and could be laid out in several ways; "
                "say which with --label-column, --id-column or --ignore-column"
            )
        if fitting:
            return fitting[0]
    if faults:
        raise Error(f"it is not laid out as the training file was: {faults[0]}; see --label-column and --id-column")
    raise Error(f"each sample has {counted(len(free), 'value')}, but NInput is {len(schema.features)}")


def _arrangements(schema: Schema, placed: set[Role]) -> Iterator[list[list[Role]]]:
    """The orders of roles that a later file may have. Those like the training file's come first."""
    trained = [role for role in schema.roles if role not in placed - {Role.IGNORED}]
    leavable = [role for role in LEAVABLE if role in trained]
    lacking = [left_out for count in range(len(leavable) + 1) for left_out in combinations(leavable, count)]
    yield [[role for role in trained if role not in left_out] for left_out in lacking]
    features = [role for role in trained if role in FEATURES]
    label = [] if Role.LABEL in placed else [Role.LABEL] * max(1, trained.count(Role.LABEL))
    with_labels = [label + features, features + label]
    with_ids = [] if Role.ID in placed else [[Role.ID, *each] for each in (features, *with_labels)]
    yield with_labels + with_ids


def _fault(table: Table, layout: Layout, classes: list, chosen: roles.Roles) -> str | None:
    """Why the values cannot have these roles, if they cannot."""
    if layout.id is not None and layout.id not in chosen and layout.id not in columns.all_different(table):
        return f"column {layout.id + 1} does not hold ids"
    if len(layout.labels) != 1 or layout.labels[0] in chosen:
        return None
    column = layout.labels[0]
    if columns.class_sizes(table, column) is None:
        return f"column {column + 1} does not hold the labels"
    text = table.text(column)
    known = (labels.class_numbers(np.array(text.words), classes) >= 0) | columns.gaps(text)
    if classes and 2 * text.counts[known].sum() < len(table):  # in fine-tuning, any classes will do
        return f"column {column + 1} does not hold the labels, but {some_of(list(map(cells.quoted, text.words)))}"
    if roles.is_blank_corner(table, column, sorted([*layout.features, column])):
        return f"column {column + 1} holds a pixel, not the labels"
    return None
