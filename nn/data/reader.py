"""The one reader that every command shares: from a file of samples, and perhaps one of labels, to `Samples`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nn.data import answers, columns, formats, header, label_files, labels, matching, names, orientation, roles
from nn.data.formats import Album, Content, Pair, Request
from nn.data.ids import Ids
from nn.data.label_files import LabelFile
from nn.data.look import Look
from nn.data.preparation import Preparation
from nn.data.rows import DenseRows
from nn.data.samples import Samples, samples_of
from nn.data.schema import Layout, Role, Schema
from nn.data.table import Shape, Table
from nn.errors import AmbiguousError, Error
from nn.files.guard import same_file
from nn.files.streams import naming
from nn.settings import Job, Settings


def read_training(job: Job, settings: Settings, cached: bool = True, part: str = "train") -> Samples:
    """Read the training set, and settle its schema."""
    assert job.train_x
    assert job.train_y
    x, content = job.train_x, _content(job.train_x, job, settings, part, cached)
    given = None if same_file(x, job.train_y) else label_files.read(job.train_y, job, part, cached)
    return _first(x, content, given, job, settings, needs_labels=True)


def read_alone(job: Job, settings: Settings, part: str) -> Samples:
    """Read samples for which there is no model, and for which no labels were named. They may well have some."""
    assert job.train_x
    x, content = job.train_x, _content(job.train_x, job, settings, part, cached=True)
    samples = _first(x, content, None, job, settings, needs_labels=False)
    if samples.labels is None and (sibling := next(filter(Path.is_file, label_files.siblings(x)), None)):
        return label_files.joined(samples, label_files.read(sibling, job, part, cached=True), job)
    return samples


def _first(
    x: Path, content: Content, given: LabelFile | None, job: Job, settings: Settings, needs_labels: bool
) -> Samples:
    """With no schema yet to hold the samples against."""
    with naming(x):
        if isinstance(content, Album):
            from nn.data import images

            planned, look = images.plan(content, settings.shape, job.inputs, settings.images)
            if needs_labels and not given:
                answers.of_album(content)  # a folder without classes is refused before its images are read
            return of_album(x, content, planned, look, given, job)
        table, given = label_files.taken_apart(content, x, given, None)
        samples = header.the_one_that_fits(
            header.readings(table), lambda reading: _training_table(x, reading, job, settings, given, needs_labels)
        )
        return orientation.upright(samples, x, job.transpose, settings)


def _training_table(
    x: Path, table: Table, job: Job, settings: Settings, given: LabelFile | None, needs_labels: bool
) -> Samples:
    def with_roles(settled: list[Role]) -> Samples:
        schema, layout = Schema.fit(table, settled, fill=settings.missing == "fill"), Layout.of(settled)
        own = labels.of_columns(table, layout.labels) if layout.labels else None
        return label_files.joined(samples_of(str(x), table, schema, layout, settings, own), given, job)

    names_its_labels = job.label_column or names.labels_among({j: table.name(j) for j in range(table.width)})
    has_labels = given is None and bool(needs_labels or names_its_labels)
    try:
        settled = roles.settle(table, _for_this_file(job, table) if given else job, has_labels=has_labels)
    except AmbiguousError as question:
        if settings.missing == "fill" or not np.isnan(table.numbers.bounds[0]):
            raise
        raise AmbiguousError(f"{question}. It also has missing values, for which there is --missing fill") from None
    samples = with_roles(settled)
    if Role.LABEL not in settled and not job.inputs and given and (copy := _copy_of(samples, table, given)) is not None:
        return with_roles([Role.LABEL if j == copy else role for j, role in enumerate(settled)])
    return samples


def _copy_of(samples: Samples, table: Table, given: LabelFile) -> int | None:
    """A file of samples may carry its labels though they are named separately. They must not become a feature."""
    assert samples.labels is not None
    found, features, top = samples.labels, samples.schema.features, table.top()
    named = names.labels_among({j: table.name(j) for j in features})
    named += [j for j in features if table.name(j) and table.name(j) == given.readings[0].column]
    for column in [*named, features[0], features[-1]] if len(features) > 1 else ():
        starts_alike = top.text(column).tolist() == found[: len(top)].astype(str).tolist()
        if starts_alike and table.text(column).tolist() == found.astype(str).tolist():
            return column
    return None


def read_later(
    x: Path,
    y: Path | None,
    preparation: Preparation,
    job: Job,
    settings: Settings,
    cached: bool = True,
    part: str = "test",
) -> Samples:
    """Read more samples for a model. Their labels are in `y`, else in `x` itself, else in its sibling file."""
    content, classes = _content(x, job, settings, part, cached), preparation.classes
    given = label_files.read(y, job, part, cached, classes) if y and not same_file(x, y) else None
    samples = _later(x, content, preparation, job, settings, given)
    if samples.labels is None and y is None and (y := next(filter(Path.is_file, label_files.siblings(x)), None)):
        given = label_files.read(y, job, part, cached, classes)
        samples = label_files.joined(samples, given, job)
    if given:
        return replace(samples, notes=(*samples.notes, f"labels from {y}"))
    return samples if samples.labels is not None else replace(samples, notes=(*samples.notes, "no labels found"))


def read_to_predict(x: Path, preparation: Preparation, job: Job, settings: Settings, cached: bool = True) -> Samples:
    """Labels are not read, so a fault in them stops nothing."""
    content = _content(x, job, settings, "test", cached)
    content = content.samples if isinstance(content, Pair) else content
    return _later(x, content, preparation, job, settings, None, with_labels=False)


def read_numbers(path: Path, job: Job) -> Samples:
    """The columns of numbers in a table that needs no labels, such as points to cluster."""
    settings = Settings(precision="float64")

    def interpret(table: Table) -> Samples:
        is_a_plane = table.width == 2 and not table.texts and not table.header
        settled = roles.settle(table, replace(job, inputs=job.inputs or (2 if is_a_plane else None)), has_labels=False)
        named = names.labels_among({j: table.name(j) for j in range(table.width) if table.name(j).lower() != "y"})
        kept: list[Role] = [
            Role.IGNORED if role is Role.CATEGORY or j in named else role for j, role in enumerate(settled)
        ]
        if Role.NUMBER not in kept:
            raise Error("it has no column of numbers")
        return samples_of(str(path), table, Schema.fit(table, kept, fill=False), Layout.of(kept), settings)

    with naming(path):
        content = _content(path, job, settings, "train", cached=False)
        if not isinstance(content, Table):
            raise Error("this is not one table")
        return header.the_one_that_fits(header.readings(content), interpret)


def _content(path: Path, job: Job, settings: Settings, part: str, cached: bool) -> Content:
    with naming(path):
        return formats.read(path, Request(np.dtype(settings.precision), part, header=job.header), cached)


def _later(
    x: Path,
    content: Content,
    preparation: Preparation,
    job: Job,
    settings: Settings,
    given: LabelFile | None,
    with_labels: bool = True,
) -> Samples:
    schema, classes = preparation.schema, preparation.classes

    def interpret(table: Table) -> Samples:
        layout = matching.match(table, schema, classes, _for_this_file(job, table))
        has_labels = with_labels and not set(layout.labels) <= columns.empty(table)  # they may be left to fill in
        own = labels.of_columns(table, layout.labels, classes) if has_labels else None
        return label_files.joined(samples_of(str(x), table, schema, layout, settings, own), given, job)

    with naming(x):
        if isinstance(content, Album):
            return of_album(x, content, preparation.shape, preparation.look, given, job)
        table, given = label_files.taken_apart(content, x, given, classes)
        samples = header.the_one_that_fits(_later_readings(_as_one_sample(table, schema), schema), interpret)
        return orientation.as_in_training(samples, preparation, x, job.transpose)


def _for_this_file(job: Job, table: Table) -> Job:
    """--label-column may name a column that only another of the job's files has."""
    is_here = job.label_column is None or roles.find_column(table, job.label_column, [0]) is not None
    return job if is_here else replace(job, label_column=None)


def _later_readings(table: Table, schema: Schema) -> list[Table]:
    """The training file's names settle whether a first row is a header."""
    wanted = {schema.names[j].casefold() for j in schema.features} if schema.names else None
    if wanted and len(table) > 1 and wanted <= {cell.casefold() for cell in table.first_row}:
        return [table.with_header()]
    return header.readings(table if wanted else table.in_counting_order())


def _as_one_sample(table: Table, schema: Schema) -> Table:
    """One sample may be written as a column, or as the image that it is."""
    size = len(schema.features)
    if table.width < size == len(table) * table.width and not table.texts and not table.has_names:
        return Table(DenseRows(table.numbers.dense().reshape(1, size)), notes=table.notes)
    return table


def of_album(
    source: Path | str, album: Album, shape: Shape, look: Look | None, given: LabelFile | None, job: Job
) -> Samples:
    from nn.data import images

    ids = Ids([picture.name for picture in album.pictures]) if album.named else None
    found = answers.of_album(album).values if album.pictures[0].label is not None else None
    if given:
        found = label_files.agreed(
            found, label_files.paired(given, ids, len(album.pictures), str(source), bool(job.header)), given
        )
    decoded = images.decode(album, shape, look)
    if decoded.faults:  # the predictions then have holes, so each needs its name
        ids = Ids([album.pictures[number].name for number in decoded.kept])
    return Samples(
        str(source),
        decoded.rows,
        Schema([Role.NUMBER] * decoded.rows.width),
        labels=None if found is None else found[decoded.kept],
        ids=ids,
        image_shape=shape,
        from_pictures=True,
        look=look,
        notes=(*decoded.notes, *album.notes),
        faults=tuple(decoded.faults),
    )
