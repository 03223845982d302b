"""Reading a table from text, or from the cells of a sheet.

A long file is cut into pieces, which are parsed on every core and stored compactly at once, so memory stays low.
"""

import codecs
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from nn import limits
from nn.data import cells, dialect, names, table
from nn.data.dialect import Record
from nn.data.outline import Outline, Start, find_start
from nn.data.table import Table, Text
from nn.errors import Error, counted
from nn.files.streams import encoding

PIECE_BYTES = 4 << 20
WORTH_PYARROW = 1 << 14  # bytes: less text is parsed in a tenth of the time that importing pyarrow takes
DIGITS_JUDGED = 16  # bytes: if every line is one digit, a few lines show the layout as well as all
FEWEST_SUMMED = 5  # rows: among fewer, one may be the sum of the others by chance
WIDEST_SUMMED = 256  # columns: nobody totals pixels
MOST_THREADS = 4  # one thread unpacks, and it cannot feed more
Piece = tuple[int, bytes]  # the number of its first line, and some whole lines in UTF-8
Parsed = tuple[Table | None, int]  # a piece's rows, if it has any, and how many comments it has


def read(stream: Any, dtype: np.dtype, header: bool | None = None, row_as_column: bool = False) -> Table:
    """With `row_as_column`, a file of one row is read as one column: labels come both ways."""
    pieces = _pieces(stream)
    _, first = next(pieces, (1, b""))
    judged = DIGITS_JUDGED if _as_digits(first) is not None else len(first)
    lines = _lines(first[:judged])
    sample = dialect.sample(lines)
    separator = dialect.separator_of(sample)
    if row_as_column and len(sample) == 1 and separator != dialect.ONE_COLUMN:
        lines = sample = [cell.strip("[]'") for cell in dialect.split(sample[0], separator)]
        sample, separator = dialect.sample(lines), dialect.ONE_COLUMN
    some_rows = list(map({line: dialect.split(line, separator) for line in set(sample)}.__getitem__, sample))
    outline = Outline.of(some_rows)
    if outline.decimal is None and separator == ";" and any("," in line for line in sample):
        outline = replace(outline, decimal=",")  # spreadsheets use semicolons where the comma is taken
    if outline.decimal is None and separator == ";":
        _refuse_unclear_points(some_rows, outline)
    start = find_start(dialect.records(lines, separator, 1), outline, header)

    def parse(piece: Piece) -> Parsed:
        first_line, content = piece
        if start.outline.width == 1 and (labels := _parse_labels(content, first_line, start.outline, dtype)):
            return labels, 0
        if len(content) >= WORTH_PYARROW:
            from nn.data import regular

            if rows := regular.parse(content, first_line, separator, start.outline, dtype):
                return rows, 0
        return _parse_records(dialect.records(_lines(content), separator, first_line), start.outline, dtype)

    rest_of_first = start.line, "\n".join(lines[start.line - 1 :]).encode() + first[judged:]
    return _joined(_in_parallel(parse, chain([rest_of_first], pieces)), start)


def read_sheet(rows: list[list[str]], dtype: np.dtype, header: bool | None) -> Table:
    records = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
    if not records:
        raise Error("the sheet is empty")
    used = [j for j, column in enumerate(zip(*rows, strict=True)) if any(column)]
    records = [(number, row[used[0] : used[-1] + 1]) for number, row in records]
    outline = Outline.of([row for _, row in records[:: 1 + len(records) // dialect.SAMPLE_LINES]])
    start = find_start(records, replace(outline, decimal=None), header)
    body = (record for record in records if record[0] >= start.line)
    return _joined([_parse_records(body, start.outline, dtype)], start)


def _refuse_unclear_points(rows: list[list[str]], outline: Outline) -> None:
    """Beside 950, a German spreadsheet's 2.624 is in the thousands."""
    for j in outline.number_columns:
        column = [row[j] for row in rows if len(row) == outline.width]
        pointed = [cell for cell in column if "." in cell and cells.is_number(cell)]
        if pointed and any(cell.isdecimal() and len(cell) == 3 for cell in column):
            raise Error(f"column {j + 1}: the point in {pointed[0]} may mark decimals or thousands; save plain numbers")


def _joined(pieces: Iterable[Parsed], start: Start) -> Table:
    comments = []

    def tables() -> Iterator[Table]:
        for rows, count in pieces:
            comments.append(count)
            if rows:
                yield rows

    whole, notes = table.join(tables()), []
    if start.skipped:
        notes.append(f"{counted(start.skipped, 'line')} above the samples skipped")
    if sum(comments):
        notes.append(f"{counted(sum(comments), 'comment')} skipped")
    whole = replace(
        whole, header=start.header, first_row=start.first_row, decimal=start.outline.decimal, notes=tuple(notes)
    )
    _refuse_totals(whole)
    return _without_trailing_separators(whole)


def _refuse_totals(whole: Table) -> None:
    for column, text in whole.texts.items():
        last = text.words[text.codes[-1]]
        if len(whole) > 1 and text.counts[text.codes[-1]] == 1 and names.plain(last) in names.TOTALS:
            raise Error(f"{whole.place(-1, column)}: the row {cells.quoted(last)} sums up the others; delete it")
    if len(whole) > FEWEST_SUMMED and whole.width <= WIDEST_SUMMED:
        others = whole.numbers.between(0, len(whole) - 1)
        last_row = whole.numbers.take(np.array([len(whole) - 1]))[0]
        are_extreme = last_row > 2 * np.abs(others.spread(dialect.SAMPLE_LINES)).max(0).astype(float)
        sums = [
            j
            for j in np.flatnonzero(are_extreme).tolist()
            if np.isclose(others.column(j).sum(), last_row[j], rtol=1e-3)
        ]
        if len(sums) > 1:
            raise Error(f"{whole.place(-1, sums[0])}: this row sums up the others; delete it")


def _without_trailing_separators(whole: Table) -> Table:
    width, top = whole.width, whole.numbers.take(np.arange(1))[0]
    titles = whole.header or whole.first_row or [""] * width
    while width > 1 and not titles[width - 1] and np.isnan(top[width - 1]):
        if width - 1 in whole.texts or not np.isnan(whole.numbers.column(width - 1)).all():
            break
        width -= 1
    numbers = whole.numbers.select(range(width))
    return replace(whole, numbers=numbers, header=whole.header[:width], first_row=whole.first_row[:width])


def _as_digits(content: bytes) -> np.ndarray | None:
    """The commonest file of labels has one digit on each line, and needs no parser."""
    characters = np.frombuffer(content.rstrip(b"\n"), np.uint8)
    if not len(characters) or (characters[1::2] != ord("\n")).any():
        return None
    digits = characters[::2] - np.uint8(ord("0"))
    return digits if digits.max() <= 9 else None


def _parse_labels(content: bytes, first_line: int, outline: Outline, dtype: np.dtype) -> Table | None:
    if outline.text_columns or (digits := _as_digits(content)) is None:
        return None
    return replace(table.of_columns([digits], dtype), lines=np.arange(len(digits), dtype=np.int32) + first_line)


def _parse_records(records: Iterable[Record], outline: Outline, dtype: np.dtype) -> Parsed:
    lines, rows, comments = [], [], 0
    for line, row in records:
        if outline.is_comment(row) or outline.is_aside(row):
            comments += 1
            continue
        fitted = row if len(row) == outline.width else outline.fitted(row)
        if fitted is None:
            column = min(len(row), outline.width) + 1
            raise Error(
                f"line {line}, column {column}: the row has {counted(len(row), 'value')}, "
                f"where others have {outline.width}"
            )
        lines.append(line)
        rows.append(fitted)
    if not rows:
        return None, comments
    columns = [_column(column, j in outline.text_columns, outline) for j, column in enumerate(zip(*rows, strict=True))]
    piece = replace(table.of_columns(columns, dtype), lines=np.array(lines, np.int32))
    _refuse_swallowed_rows(piece)
    return piece, comments


def _column(column: tuple[str, ...], keep_text: bool, outline: Outline) -> np.ndarray | Text:
    """Numbers, if every cell is a plain one or a gap."""
    text = Text.of(column)
    if keep_text:
        return text
    values = []
    for word in map(str.strip, text.words):
        values.append(np.nan if word in cells.GAPS else cells.plain_number(word, outline.decimal or "."))
        if values[-1] is None:
            return text
    return np.asarray(np.array(values)[text.codes])


def _refuse_swallowed_rows(piece: Table) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for column, text in piece.texts.items():
        holds_rows = [
            "\n" in word and any(word.count(separator) >= piece.width - 1 for separator in dialect.SEPARATORS)
            for word in text.words
        ]
        if any(holds_rows):
            raise Error(f"{piece.place(text.first_row(holds_rows), column)}: a quotation mark is not closed")


def _lines(piece: bytes) -> list[str]:
    return piece.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _pieces(stream: Any) -> Iterator[Piece]:
    name = encoding(stream)
    chunks: Iterator[bytes] = iter(lambda: stream.read(PIECE_BYTES), b"")
    if not name.startswith("utf-8"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, name, "replace"))
    rest, line, size = b"", 1, 0
    for chunk, following in _with_next(chunks):
        size += len(chunk)
        limits.check(size, limits.UNPACKED_BYTES, "bytes of text")
        end = _end_of_last_row(rest, chunk) if following else len(chunk)
        if end:
            piece, rest = b"".join([rest, memoryview(chunk)[:end]]), b""
            yield line, piece
            line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) or piece.count(b"\r")
            limits.check(line, 2 * limits.ROWS, "lines")
        rest += chunk[end:]
        limits.check(len(rest), limits.LINE_CHARACTERS, "characters on a line")


def _with_next(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bytes]]:
    chunk = next(chunks, b"")
    while chunk:
        following = next(chunks, b"")
        yield chunk, following
        chunk = following


def _end_of_last_row(before: bytes, chunk: bytes) -> int:
    """Where to cut a chunk: after its last line end that is not inside a quoted cell."""
    last = end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1
    if b'"' not in chunk:
        return last
    marks = before.count(b'"') + chunk.count(b'"', 0, end)
    while marks % 2 and end:
        previous = chunk.rfind(b"\n", 0, end - 1) + 1
        marks, end = marks - chunk.count(b'"', previous, end), previous
    return end or last  # a lone mark, as for inches, quotes nothing


def _in_parallel(parse: Callable[[Piece], Parsed], pieces: Iterator[Piece]) -> Iterator[Parsed]:
    """Each piece's result, in order. Only a few pieces are in memory at a time."""
    first = list(islice(pieces, 2))
    if len(first) == 1:
        yield parse(first[0])
        return
    threads = min(limits.cores(), MOST_THREADS)
    waiting: deque[Future[Parsed]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in chain(first, pieces):
            waiting.append(pool.submit(parse, piece))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
