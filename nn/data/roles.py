"""Settling what each column of a training file is for.

Evidence has an order: options, then names, then NInput and NOutput, then the values. All the readings that fit it
are listed. If one is left it is taken, and if several are, the user is asked.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from nn.data import bulk, cells, columns, ids, names
from nn.data.columns import Kind
from nn.data.schema import FEATURES, Layout, Role, titles
from nn.data.table import Table, Text
from nn.errors import AmbiguousError, Error, counted
from nn.settings import Job

UNLIKELY = 7  # chance would give this many repeats among the values, and gives none once in a thousand times
FEWEST_FOR_IDS = 3  # rows: two values differ by chance
SMALLEST_IMAGE = 64  # values: 8 x 8
MOST_SHOWN = 4
NOTHING_TO_LEARN = "it has no column of numbers or categories to learn from"
Roles = dict[int, Role]  # of the columns that are settled so far


@dataclass(frozen=True)
class Reading:
    roles: list[Role]
    usual: bool  # false if only NInput could call for it


class Claim(IntEnum):
    """Why a column whose values all differ would be ids. A later reason is a surer one."""

    NONE = 0
    HOLDS_CODES = 1
    IS_AN_INDEX = 2
    NAMED_AS_FILES = 3
    NAMED_AS_IDS = 4
    HOLDS_FILE_NAMES = 5


def settle(table: Table, job: Job, has_labels: bool) -> list[Role]:
    """`has_labels` is false if the labels come from elsewhere, though the table may then hold them too."""
    known = by_names(table, by_options(table, job))
    if len(known) == table.width:
        raise Error(NOTHING_TO_LEARN)
    readings = [
        Reading(roles, usual_ids and usual_label and usual_features)
        for with_ids, usual_ids in id_choices(table, known)
        for with_label, usual_label in _label_choices(table, with_ids, job, has_labels)
        for roles, usual_features in _feature_choices(table, with_label, job)
    ]
    if not readings:
        raise Error(
            "neither the first nor the last column holds classes, which are names or whole numbers; "
            "name the column of labels with --label-column"
        )
    usual = [reading for reading in readings if reading.usual]
    if job.inputs:
        usual = _with_inputs(table, usual, job.inputs) or _with_inputs(table, readings, job.inputs)
    left = _with_outputs(table, usual, job.outputs)
    if not left:
        raise _miscount(table, min(readings, key=lambda reading: not reading.usual).roles, job)
    if len(left) > 1:
        raise _several(table, left)
    _check_features(table, left[0].roles, known, job)
    return left[0].roles


def of_features(table: Table) -> list[Role]:
    """For a data frame that its caller calls features. Only a name or free text takes a column out."""
    known = by_names(table, {})
    roles, _ = next(_feature_choices(table, known, Job()))
    _check_features(table, roles, known, Job())
    return roles


# Options


def by_options(table: Table, job: Job) -> Roles:
    roles: Roles = {}
    ignored = [] if job.ignore_column is None else [job.ignore_column]
    if ignored and not _named(table, ignored[0]):
        ignored = ignored[0].split(",")
    chosen = [(Role.ID, job.id_column), *((Role.IGNORED, each) for each in ignored), (Role.LABEL, job.label_column)]
    for role, choice in chosen:
        if choice:
            free = [j for j in range(table.width) if role is not Role.LABEL or j not in by_names(table, roles)]
            column = find_column(table, choice, free)
            if column is None:
                raise Error(f"there is no column {choice!r}; give a name, first, last, or 1 to {table.width}")
            if roles.setdefault(column, role) is not role:
                raise Error(f"column {table.title(column)} is given two roles")
    return roles


def find_column(table: Table, choice: str, free: list[int]) -> int | None:
    """The column that an option names. First and last are among the `free` ones."""
    if named := _named(table, choice):
        return named[0]
    choice = choice.strip().lower()
    if choice in ("first", "last", "-1") and free:
        return free[0 if choice == "first" else -1]
    return int(choice) - 1 if choice.isdecimal() and 1 <= int(choice) <= table.width else None


def _named(table: Table, choice: str) -> list[int]:
    header, name = table.header if table.has_names else [], cells.tidy(choice)
    exactly = [j for j, each in enumerate(header) if each == name]
    return exactly or [j for j, each in enumerate(header) if each.casefold() == name.casefold()]


# Names


def by_names(table: Table, roles: Roles) -> Roles:
    """Add the ids, the remarks and the empty columns."""
    empty = [j for j in columns.empty(table) if table.width > 1 and not names.labels_among({j: table.name(j)})]
    roles = dict.fromkeys(empty, Role.IGNORED) | roles
    remarks = [j for j in table.texts if names.is_remark(table.name(j)) and columns.kind(table, j) is not Kind.NUMBERS]
    roles = dict.fromkeys(remarks + _jottings(table), Role.IGNORED) | roles
    claims = {j: _claim_to_be_ids(table, j) for j in columns.all_different(table) if j not in roles}
    claimants = sorted((j for j in claims if claims[j]), key=lambda j: -claims[j])
    has_features = any(role in FEATURES for role in roles.values())
    if len(claimants) == table.width - len(roles) and not has_features:  # as in a list of labels that all differ
        claimants = claimants[:-1]
    for column in claimants:
        roles[column] = Role.IGNORED if Role.ID in roles.values() else Role.ID
    return roles


def _jottings(table: Table) -> list[int]:
    """Columns beside the table, which have no name and are mostly empty."""
    unnamed = [j for j, name in enumerate(table.header) if not name and j not in table.texts]
    return [j for j in unnamed if np.isnan(table.numbers.column(j)).mean() > 0.5]


def _claim_to_be_ids(table: Table, column: int) -> Claim:
    name, words = table.name(column), table.texts[column].words if column in table.texts else []
    if words and all(map(ids.is_image_name, words)):
        return Claim.HOLDS_FILE_NAMES
    if names.is_id(name):
        return Claim.NAMED_AS_IDS
    if names.is_file(name):
        return Claim.NAMED_AS_FILES
    if table.header and names.is_blank(table.header[column]) and (column == 0 or table.header[column]):
        return Claim.IS_AN_INDEX
    is_text = bool(words) and columns.kind(table, column) is not Kind.NUMBERS
    if not is_text or len(table) < FEWEST_FOR_IDS or names.labels_among({column: name}):
        return Claim.NONE
    is_code = not any(" " in word for word in words) and not columns.has_units(table.texts[column])
    return Claim.HOLDS_CODES if is_code or column == 0 else Claim.NONE


# Values


def id_choices(table: Table, roles: Roles) -> Iterator[tuple[Roles, bool]]:
    """A column of whole numbers that all differ may be ids, though no name says so."""
    free = [j for j in range(table.width) if j not in roles]
    different = [j for j in columns.all_different(table) if j in free and not names.labels_among({j: table.name(j)})]
    different = [j for j in different if columns.kind(table, j) is Kind.NUMBERS] if len(free) > 1 else []
    role = Role.IGNORED if Role.ID in roles.values() else Role.ID
    if sure := [j for j in different if _differ_by_design(table, j)][:1]:
        yield _with_id(table, roles, sure[0]), True
        yield roles, False
    elif different[:1] == free[:1] and different:
        values = columns.numbers(table, free[0])
        counts_up = (np.diff(values) > 0).all()
        in_doubt = role is Role.ID and len(table) >= FEWEST_FOR_IDS and (counts_up or not table.name(free[0]))
        yield roles, True
        yield _with_id(table, roles, free[0]), bool(in_doubt)
    else:
        yield roles, True


def _with_id(table: Table, roles: Roles, column: int) -> Roles:
    """Ids that someone wrote outrank pandas's index."""
    earlier = [j for j, role in roles.items() if role is Role.ID]
    if earlier and not (table.header and names.is_blank(table.header[earlier[0]])):
        return roles | {column: Role.IGNORED}
    return roles | dict.fromkeys(earlier, Role.IGNORED) | {column: Role.ID}


def _differ_by_design(table: Table, column: int) -> bool:
    """Measurements that are packed so closely would have repeats. A named column must have no holes at all."""
    count, span = len(table), float(np.ptp(columns.numbers(table, column).astype(float))) + 1
    repeats_expected = count * (count - 1) / 2 / span
    return repeats_expected >= UNLIKELY and (span == count or not table.name(column))


def _label_choices(table: Table, roles: Roles, job: Job, has_labels: bool) -> Iterator[tuple[Roles, bool]]:
    if Role.LABEL in roles.values():
        yield roles, True
        return
    free = [j for j in range(table.width) if j not in roles]
    named = names.labels_among({j: table.name(j) for j in free})
    surely_named = bool(named) and names.plain(table.name(named[0])) in names.LABEL[0]
    if not has_labels and not surely_named:
        yield roles, True
        if not job.inputs or job.inputs >= len(free):
            return
    for chosen in [[j] for j in named] or label_candidates(table, free, must_have_some=has_labels):
        yield roles | dict.fromkeys(chosen, Role.LABEL), has_labels or surely_named


def label_candidates(table: Table, free: list[int], must_have_some: bool = True) -> list[list[int]]:
    """With no name to go by, labels are at an end of the table, as one column or one-hot.

    If neither end is text, they may also be in any column that is.
    """
    runs = [sorted(run) for run in (columns.one_hot_run(table, free), columns.one_hot_run(table, free[::-1])) if run]
    runs = [run for run in runs if len(run) < len(free)]
    texts = [j for j in free if j in table.texts and columns.kind(table, j) is not Kind.NUMBERS]
    filled = [j for j in texts if 2 * table.texts[j].counts[columns.gaps(table.texts[j])].sum() < len(table)]
    words = [j for j in filled if not columns.are_dates(table.texts[j])]
    usable = [j for j in free if j in words or j not in texts] or free
    ends = {usable[0], usable[-1]}
    has_categories_at_an_end = any(j in words and columns.kind(table, j) is Kind.CATEGORIES for j in ends)
    singles = ends | {j for j in free if table.name(j).lower() == "category"}
    singles |= set() if has_categories_at_an_end else set(words)
    sizes = {j: columns.class_sizes(table, j) for j in sorted(singles) if not any(j in run for run in runs)}
    likely = [j for j in sizes if columns.could_be_classes(sizes[j]) and not is_blank_corner(table, j, free)]
    if must_have_some and not likely and not runs:  # a few samples may each have their own class, or all the same
        whole = {j: len(counts) for j, counts in sizes.items() if counts is not None}
        likely = [j for j in whole if whole[j] > 1] or list(whole)
    if must_have_some:  # a label may be written only on the first row of its group
        likely += [
            j for j in texts if j not in filled and _heads_groups(table.texts[j]) and (j == free[0] or not words)
        ]
    return runs + [[j] for j in likely]


def _heads_groups(text: Text) -> bool:
    counts = text.counts[~columns.gaps(text)]
    return bool(text.words[text.codes[0]] and len(counts) > 1 and (counts == 1).all())


def is_blank_corner(table: Table, column: int, free: list[int]) -> bool:
    """In images on a blank ground, the first and the last pixel are blank more often than any other."""
    pixels = len(free) - 1
    if column in table.texts or pixels < SMALLEST_IMAGE or math.isqrt(pixels) ** 2 != pixels:
        return False
    some = table.numbers.spread(columns.ROWS_TO_SCREEN)[:, free]
    blank = (some == np.nanmin(some)).mean(0)
    other_end = blank[-1] if column == free[0] else blank[0]
    return bool(blank[free.index(column)] > max(bulk.median(blank), other_end) and blank.mean() > 1 / 3)


def _feature_choices(table: Table, roles: Roles, job: Job) -> Iterator[tuple[list[Role], bool]]:
    """Categories are features, but ids that repeat and copies of the labels are not. NInput may say otherwise."""
    usual = [roles.get(j, Role.NUMBER) for j in range(table.width)]
    for j in table.texts.keys() - roles.keys():
        usual[j] = {Kind.NUMBERS: Role.NUMBER, Kind.CATEGORIES: Role.CATEGORY}.get(columns.kind(table, j), Role.IGNORED)
    left_out = [j for j in range(table.width) if j not in roles and table.name(j) and names.says_id(table.name(j))]

    left_out += [j for j in range(table.width) if j not in roles and _copies_the_labels(table, j, roles)]

    def without(these: list[int]) -> list[Role]:
        return [Role.IGNORED if j in these else role for j, role in enumerate(usual)]

    yield without(left_out), True
    if job.inputs:
        categories = [j for j, role in enumerate(usual) if role is Role.CATEGORY and j not in left_out]
        if left_out:
            yield usual, False
        if categories:
            yield without(left_out + categories), False
        for j in categories if 1 < len(categories) <= MOST_SHOWN else ():
            yield without([*left_out, j]), False


def _copies_the_labels(table: Table, column: int, roles: Roles) -> bool:
    """Such as "species" beside "target", or "fruit code" beside "fruit"."""
    name, labels = table.name(column), [j for j, role in roles.items() if role is Role.LABEL]
    if not name or len(labels) != 1:
        return False
    label_words = set(names.words(table.name(labels[0])))
    is_named_alike = names.labels_among({column: name}) or not label_words.isdisjoint(names.words(name))
    return bool(is_named_alike) and columns.go_together(table, column, labels[0])


# NInput and NOutput


def _with_inputs(table: Table, readings: list[Reading], inputs: int) -> list[Reading]:
    """NInput may count the columns, or the inputs that they make."""

    def counts(roles: list[Role]) -> tuple[int, int]:
        features = sum(role in FEATURES for role in roles)
        categories = [table.texts[j] for j, role in enumerate(roles) if role is Role.CATEGORY]
        return features, features + sum(int((~columns.gaps(text)).sum()) - 1 for text in categories)

    by_columns = [reading for reading in readings if counts(reading.roles)[0] == inputs]
    return by_columns or [reading for reading in readings if counts(reading.roles)[1] == inputs]


def _with_outputs(table: Table, readings: list[Reading], outputs: int | None) -> list[Reading]:
    """Those with as many classes as there are outputs, or failing that with fewer: a small sample may lack some."""
    if outputs is None or len(readings) < 2:
        return readings
    counts = [count_classes(table, Layout.of(reading.roles).labels) for reading in readings]
    exactly = [reading for reading, count in zip(readings, counts, strict=True) if count == outputs]
    return exactly or [reading for reading, count in zip(readings, counts, strict=True) if count < outputs] or readings


def count_classes(table: Table, labels: list[int]) -> int:
    if len(labels) != 1:
        return len(labels)
    sizes = columns.class_sizes(table, labels[0])
    return len(table) if sizes is None else len(sizes)


# What is said when no one reading is left


def _miscount(table: Table, roles: list[Role], job: Job) -> Error:
    layout = Layout.of(roles)
    if job.inputs == table.width and layout.labels:
        return Error(f"NInput is {job.inputs} and so is the number of columns, which leaves none for the labels")
    notes = layout.describe(table) + ([] if layout.id is None else [f"ids in column {table.title(layout.id)}"])
    beside = f" ({', '.join(notes)})" if notes else ""
    return Error(f"each sample has {counted(len(layout.features), 'value')}{beside}, but NInput is {job.inputs}")


def option_for(table: Table, column: int) -> str:
    name = table.name(column)
    return str(column + 1) if not name else name if name.isidentifier() else f'"{name}"'


def _several(table: Table, readings: list[Reading]) -> AmbiguousError:
    layouts = [Layout.of(reading.roles) for reading in readings]
    if len(choices := sorted({tuple(layout.labels) for layout in layouts if layout.labels})) > 1:
        ways = [
            f"{titles(table, list(labels))} with {count_classes(table, list(labels))} classes "
            + (f"(--label-column {option_for(table, labels[0])})" if len(labels) == 1 else f"(NOutput {len(labels)})")
            for labels in choices[:MOST_SHOWN]
        ]
        return AmbiguousError(f"the labels could be in {' or '.join(ways)}; say which")
    differing = [j for j in range(table.width) if len({reading.roles[j] for reading in readings}) > 1]
    if any(layout.id == differing[0] for layout in layouts):
        features = max(len(layout.features) for layout in layouts)
        return AmbiguousError(
            f"every row has its own whole number in column {table.title(differing[0])}, which may be an id "
            f"(--id-column {option_for(table, differing[0])}) or a feature (NInput {features}); say which"
        )
    return AmbiguousError(f"NInput leaves out one of {titles(table, differing)}; name it with --ignore-column")


def _check_features(table: Table, roles: list[Role], known: Roles, job: Job) -> None:
    for j, text in table.texts.items():
        if roles[j] is Role.IGNORED and j not in known and not job.inputs and columns.has_units(text):
            row = text.first_row([cells.is_word(word) for word in text.words])
            raise Error(
                f"{table.place(row, j)}: {cells.quoted(text.words[text.codes[row]])} is not a number; "
                f"save the numbers alone, or pass --ignore-column {option_for(table, j)}"
            )
    if not any(role in FEATURES for role in roles):
        raise Error(NOTHING_TO_LEARN)
