"""pyarrow's parser, for the pieces of a text table in which every line is blank or a row like the others."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nn.data import cells, dialect, rows
from nn.data.outline import Outline
from nn.data.table import Table, Text

FLOAT64 = np.dtype(np.float64)


def parse(content: bytes, first_line: int, separator: str, outline: Outline, dtype: np.dtype) -> Table | None:
    """The piece's rows, or None if it has a line that needs a closer look.

    Most pieces have no gaps and no large numbers, and are parsed a fifth faster for being taken so at first.
    """
    ends_in_a_gap = separator != dialect.SPACES and content[-3:].rstrip(b"\r\n").endswith(separator.encode())
    piece = _parse_as(dtype, ("",) if ends_in_a_gap else (), content, separator, outline, dtype)
    if piece is None and separator == dialect.SPACES:
        content = _single_spaced(content)
        piece = _parse_as(dtype, (), content, separator, outline, dtype)
    if piece is None or (np.abs(piece.numbers.values) >= rows.EXACT_IN_FLOAT32).any():
        piece = _parse_as(FLOAT64, cells.GAPS, content, separator, outline, dtype)
    if piece is None:
        return None
    lines = _filled_lines(content)
    return Table(piece.numbers, piece.texts, lines=first_line + lines) if len(lines) == len(piece) else None


def _parse_as(
    number: np.dtype, gaps: tuple[str, ...], content: bytes, separator: str, outline: Outline, dtype: np.dtype
) -> Table | None:
    kind = pa.from_numpy_dtype(number)
    kinds = {str(j): pa.string() if j in outline.text_columns else kind for j in range(outline.width)}
    try:
        parsed = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=list(kinds), use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=separator, quote_char=b'"' in content and '"'),
            csv.ConvertOptions(column_types=kinds, null_values=gaps, decimal_point=outline.decimal or "."),
        )
    except pa.ArrowException:
        return None
    texts = {j: Text.of(parsed[j].to_pylist()) for j in outline.text_columns}
    if not len(parsed) or (0 in texts and any(w.lstrip().startswith(dialect.COMMENT_MARKS) for w in texts[0].words)):
        return None
    blank = pa.Array.from_buffers(kind, len(parsed), [None, pa.py_buffer(np.zeros(len(parsed), number))])
    for j in texts:
        parsed = parsed.set_column(j, str(j), blank)
    numbers = np.asarray(parsed.combine_chunks().to_batches()[0].to_tensor(null_to_nan=bool(gaps)))
    return None if _may_have_blank_rows(numbers, texts) else Table(rows.compact(numbers, dtype), texts)


def _filled_lines(content: bytes) -> np.ndarray:
    """The lines that are not empty, counted from 0."""
    characters = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(characters == ord("\n" if b"\n" in content else "\r"))
    starts = np.append(0, ends + 1)
    first_characters = characters[starts[starts < len(content)]]
    return np.flatnonzero((first_characters != ord("\n")) & (first_characters != ord("\r"))).astype(np.int32)


def _single_spaced(content: bytes) -> bytes:
    """With one space between two cells, and none at either end of a line. NumPy lets other threads work meanwhile."""
    characters = np.frombuffer(b"\n" + content.replace(b"\t", b" ") + b"\n", np.uint8)
    is_surplus = (characters[:-1] == ord(" ")) & (characters[1:] <= ord(" "))  # before a space or a line end
    characters = characters[:-1][~is_surplus]
    is_leading = (characters[1:] == ord(" ")) & (characters[:-1] < ord(" "))
    return (characters[1:][~is_leading] if is_leading.any() else characters[1:]).tobytes()


def _may_have_blank_rows(numbers: np.ndarray, texts: dict[int, Text]) -> bool:
    blank = np.ones(len(numbers), bool)
    for j in range(numbers.shape[1]):
        if j in texts:
            blank &= np.array([not word.strip() for word in texts[j].words])[texts[j].codes]
        else:
            blank &= np.isnan(numbers[:, j])
        if not blank.any():
            return False
    return True
