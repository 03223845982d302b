"""pyarrow's parser, for the pieces of a text table in which every line is a row like the others."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nn.data import cells, dialect, rows
from nn.data.outline import Outline
from nn.data.table import Table, Text


def parse(content: bytes, first_line: int, separator: str, outline: Outline, dtype: np.dtype) -> Table | None:
    """The piece's rows, or None if it has a line that needs a closer look."""
    parsed = _convert(content, separator, outline)
    if parsed is None and separator == dialect.SPACES:
        parsed = _convert(_single_spaced(content), separator, outline)
    if parsed is None or not len(parsed):
        return None
    texts = {j: _text(parsed[j]) for j in outline.text_columns}
    if any("\n" in word for text in texts.values() for word in text.words):
        return None
    if 0 in texts and any(word.lstrip().startswith(dialect.COMMENT_MARKS) for word in texts[0].words):
        return None
    blank = pa.Array.from_buffers(pa.float64(), len(parsed), [None, pa.py_buffer(np.zeros(len(parsed)))])
    for j in texts:
        parsed = parsed.set_column(j, str(j), blank)
    numbers = np.asarray(parsed.combine_chunks().to_batches()[0].to_tensor(null_to_nan=True))
    if _may_have_blank_rows(numbers, texts):
        return None
    return Table(rows.compact(numbers, dtype), texts, lines=first_line + np.arange(len(parsed), dtype=np.int32))


def _convert(content: bytes, separator: str, outline: Outline) -> pa.Table | None:
    kinds = {str(j): pa.string() if j in outline.text_columns else pa.float64() for j in range(outline.width)}
    try:
        return csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=list(kinds), use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(delimiter=separator, quote_char=b'"' in content and '"', ignore_empty_lines=False),
            csv.ConvertOptions(column_types=kinds, null_values=cells.GAPS, decimal_point=outline.decimal or "."),
        )
    except pa.ArrowException:
        return None


def _single_spaced(content: bytes) -> bytes:
    content = content.replace(b"\t", b" ").replace(b"\r\n", b"\n")
    while b"  " in content:
        content = content.replace(b"   ", b" ").replace(b"  ", b" ")
    return content.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _text(column: pa.ChunkedArray) -> Text:
    return Text.of(column.to_pylist())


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
