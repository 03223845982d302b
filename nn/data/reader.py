"""The one reader that every command shares: from a file of samples, and perhaps one of labels, to `Samples`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nn.data import answers, columns, formats, header, labels, matching, names, roles
from nn.data.answers import Answers
from nn.data.formats import Album, Content, Pair, Request
from nn.data.ids import Ids
from nn.data.look import Look
from nn.data.preparation import Preparation, image_shape
from nn.data.rows import DenseRows
from nn.data.samples import Samples
from nn.data.schema import Layout, Role, Schema
from nn.data.table import Shape, Table
from nn.errors import AmbiguousError, Error
from nn.files.guard import same_file
from nn.files.streams import naming
from nn.settings import Job, Settings

EMNIST_SHAPE = (28, 28, 1)


@dataclass(frozen=True)
class LabelFile:
    path: Path
    readings: list[Answers]


def read_training(job: Job, settings: Settings, cached: bool = True) -> Samples:
    """Read the training set, and settle its schema."""
    assert job.train_x
    assert job.train_y
    x, content = job.train_x, _content(job.train_x, job, settings, "train", cached)
    given = None if same_file(x, job.train_y) else _label_file(job.train_y, job, "train", cached)
    with naming(x):
        if isinstance(content, Album):
            from nn.data import images

            planned, look = images.plan(content, settings.shape, job.inputs, settings.images)
            if not given:
                answers.of_album(content)  # a folder without classes is refused before its images are read
            return _of_album(x, content, planned, look, given, job)
        table, given = _unpaired(content, x, given, None)
        samples = header.the_one_that_fits(
            header.readings(table), lambda reading: _training_table(x, reading, job, settings, given)
        )
        shape = image_shape(samples, settings)
        transposed = job.transpose
        if transposed is None and _is_emnist(x) and shape == EMNIST_SHAPE:
            transposed = True
        samples = replace(samples, schema=replace(samples.schema, transposed=transposed))
        if transposed and settings.shape:  # that is the shape of the upright image
            return _turned(samples, (settings.shape[1], settings.shape[0], settings.shape[2]))
        return _turned(samples, shape) if transposed else samples


def _is_emnist(path: Path) -> bool:
    """EMNIST's files hold each image column by column."""
    return "emnist" in path.name.lower() and "femnist" not in path.name.lower()


def _training_table(x: Path, table: Table, job: Job, settings: Settings, given: LabelFile | None) -> Samples:
    def with_roles(settled: list[Role]) -> Samples:
        schema, layout = Schema.fit(table, settled, fill=settings.missing == "fill"), Layout.of(settled)
        own = labels.of_columns(table, layout.labels) if layout.labels else None
        return _with_labels(samples_of(str(x), table, schema, layout, settings, own), given, job)

    try:
        settled = roles.settle(table, _for_this_file(job, table) if given else job, has_labels=given is None)
    except AmbiguousError as question:
        if settings.missing == "fill" or not np.isnan(table.numbers.bounds[0]):
            raise
        raise AmbiguousError(f"{question}. It also has missing values, for which there is --missing fill") from None
    samples = with_roles(settled)
    if Role.LABEL not in settled and not job.inputs and (copy := _copy_of(samples, table)) is not None:
        return with_roles([Role.LABEL if j == copy else role for j, role in enumerate(settled)])
    return samples


def _copy_of(samples: Samples, table: Table) -> int | None:
    """A file of samples may carry its labels though they are named separately. They must not become a feature."""
    assert samples.labels is not None
    found, features, top = samples.labels, samples.schema.features, table.top()
    named = names.labels_among({j: table.name(j) for j in features})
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
    given = _label_file(y, job, part, cached, classes) if y and not same_file(x, y) else None
    samples = _later(x, content, preparation, job, settings, given)
    if samples.labels is None and y is None and (y := next(filter(Path.is_file, sibling_labels(x)), None)):
        given = _label_file(y, job, part, cached, classes)
        samples = _with_labels(samples, given, job)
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
        return _with_labels(samples_of(str(x), table, schema, layout, settings, own), given, job)

    with naming(x):
        if isinstance(content, Album):
            return _of_album(x, content, preparation.shape, preparation.look, given, job)
        table, given = _unpaired(content, x, given, classes)
        samples = header.the_one_that_fits(_later_readings(_as_one_sample(table, schema), schema), interpret)
        transposed = schema.transposed if job.transpose is None else job.transpose
        if transposed is None:
            transposed = _is_emnist(x) and preparation.shape == EMNIST_SHAPE
        return facing_as_in_training(samples, preparation, transposed)


def _for_this_file(job: Job, table: Table) -> Job:
    """--label-column may name a column that only another of the job's files has."""
    is_here = job.label_column is None or roles.find_column(table, job.label_column, [0]) is not None
    return job if is_here else replace(job, label_column=None)


def _later_readings(table: Table, schema: Schema) -> list[Table]:
    """The training file's names settle whether a first row is a header."""
    wanted = {schema.names[j].casefold() for j in schema.features} if schema.names else None
    if wanted and len(table) > 1 and wanted <= {cell.casefold() for cell in table.first_row}:
        return [table.with_header()]
    return header.readings(table)


def _as_one_sample(table: Table, schema: Schema) -> Table:
    """One sample may be written as a column, or as the image that it is."""
    size = len(schema.features)
    if table.width < size == len(table) * table.width and not table.texts and not table.has_names:
        return Table(DenseRows(table.numbers.dense().reshape(1, size)), notes=table.notes)
    return table


def facing_as_in_training(samples: Samples, preparation: Preparation, transposed: bool) -> Samples:
    if transposed:
        height, width, channels = preparation.shape
        samples = _turned(samples, samples.image_shape or (width, height, channels))
    if samples.image_shape not in (None, preparation.shape) and preparation.shape[:2] != (1, 1):
        theirs, ours = ("x".join(map(str, shape or ())) for shape in (samples.image_shape, preparation.shape))
        raise Error(f"its images are {theirs}, but the model's are {ours}; if they are turned, see --transpose")
    return samples


def _turned(samples: Samples, stored: Shape | None) -> Samples:
    """Swap the rows and the columns of each image."""
    if stored is None or stored[:2] == (1, 1):
        raise Error("--transpose needs images; give --image-shape")
    order = np.arange(samples.rows.width).reshape(stored).swapaxes(0, 1)
    return replace(
        samples,
        rows=samples.rows.select(order.ravel().tolist()),
        image_shape=(stored[1], stored[0], stored[2]),
        notes=(*samples.notes, "images transposed"),
    )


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


def _with_labels(samples: Samples, given: LabelFile | None, job: Job) -> Samples:
    if given is None:
        return samples
    found = _paired(given, samples.ids, len(samples.rows), samples.source, samples.numbered_header or bool(job.header))
    return replace(samples, labels=_agreed(samples.labels, found, given))


def _paired(given: LabelFile, ids: Ids | None, count: int, source: str, has_header: bool) -> np.ndarray:
    """A first line of 0 is a header only if the samples' file has pandas's too, or the user says so."""
    readings = [reading for reading in given.readings if has_header or not reading.skips_a_zero] or given.readings
    with naming(given.path):
        return answers.paired(readings, ids, count, source, of_samples=True).values


def _agreed(own: np.ndarray | None, found: np.ndarray, given: LabelFile) -> np.ndarray:
    if own is not None and not np.array_equal(own.astype(str), found.astype(str)):
        raise Error(f"its labels differ from those in {given.path}; name it twice to use its own")
    return found


def _label_file(path: Path, job: Job, part: str, cached: bool, classes: list | None = None) -> LabelFile:
    with naming(path):
        return LabelFile(path, answers.read(path, job, part, cached, classes))


def _unpaired(
    content: Table | Pair, path: Path, given: LabelFile | None, classes: list | None
) -> tuple[Table, LabelFile | None]:
    if isinstance(content, Table):
        return content, given
    return content.samples, given or LabelFile(path, [answers.of_table(content.labels, Job(), classes)])


def _of_album(
    source: Path, album: Album, shape: Shape, look: Look | None, given: LabelFile | None, job: Job
) -> Samples:
    from nn.data import images

    ids = Ids([picture.name for picture in album.pictures], "file") if album.named else None
    found = answers.of_album(album).values if album.pictures[0].label is not None else None
    if given:
        found = _agreed(found, _paired(given, ids, len(album.pictures), str(source), bool(job.header)), given)
    decoded = images.decode(album, shape, look)
    if decoded.faults:  # the predictions then have holes, so each needs its name
        ids = Ids([album.pictures[number].name for number in decoded.kept], "file")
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


def sibling_labels(path: Path) -> list[Path]:
    """Where the labels of a file of samples would be: TestDigitX gives TestDigitY, and images-idx3 labels-idx1."""
    for pattern, word in (
        ("images(.)idx3", r"labels\1idx1"),
        ("X(?=[^X]*$)", "Y"),
        (r"(?<![a-z.])x|x(?=\d*\.)", "y"),
        ("images", "labels"),
    ):
        name = re.sub(pattern, word, path.name, count=1)
        if name != path.name:
            return packed_or_not(path.with_name(name))
    return []


def packed_or_not(path: Path) -> list[Path]:
    return [path, path.with_suffix("") if path.suffix == ".gz" else path.with_name(f"{path.name}.gz")]
