"""How a text table is written: its separator, and how its lines split into cells."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from nn import limits
from nn.data import cells
from nn.errors import Error

SEPARATORS = "\t;|,"  # a comma comes last: it may also be a decimal mark, or part of a remark
SPACES = " "  # any run of spaces or tabs
ONE_COLUMN = "\x1f"  # a separator that no file holds
COMMENT_MARKS = ("#", "%", "//", "```")  # the last is the fence around a table copied from a README
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 40_000  # a few long lines show as much as many short ones
FEWEST_SAMPLE_LINES = 5
CELLS_JUDGED = 40  # of a line, to tell which separator gives numbers
Record = tuple[int, list[str]]  # a line's number, and its cells

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))


def sample(lines: list[str]) -> list[str]:
    """Lines from all over the text, so that the table's rows outnumber whatever stands above it."""
    blank = {line for line in set(lines) if not line.strip(SEPARATORS + ' "')}  # a list of labels has few kinds
    filled = list(filterfalse(blank.__contains__, lines))
    if not filled:
        raise Error("the file is empty")
    affordable = SAMPLE_CHARACTERS // len(filled[len(filled) // 2])
    step = 1 + len(filled) // max(FEWEST_SAMPLE_LINES, min(SAMPLE_LINES, affordable))
    spread = filled[::-step][::-1]
    return [line for line in spread if not line.lstrip().startswith(COMMENT_MARKS)] or spread


def separator_of(lines: list[str]) -> str:
    """The first separator that splits most lines alike, unless a later one gives more cells and more numbers."""
    best, cut = ONE_COLUMN, list[list[str]]()
    for separator in SEPARATORS:
        rows = _split_alike(lines, separator)
        if rows and (not cut or _is_finer(rows, cut)):
            best, cut = separator, rows
    spaced = _split_alike(lines, SPACES) if best in (ONE_COLUMN, ",", "\t") else []
    if not spaced:
        return best
    if best == ",":  # which is then a decimal mark
        return SPACES if _share_of_numbers(spaced) == 1 > _share_of_numbers(cut) else best
    if best == "\t":  # which is then only padding
        is_uneven = any("\t\t" in line.strip() and len(split(line, best)) > len(cut[0]) for line in lines)
        return SPACES if _is_finer(spaced, cut) or (is_uneven and len(spaced) == len(lines)) else best
    is_one_name = len(spaced[0]) == 2 and len({row[0] for row in spaced}) == 1 and cells.is_word(spaced[0][0])
    if len(lines) > 1 and (is_one_name or not _share_of_numbers(spaced)):
        return ONE_COLUMN  # labels such as "class 1" or "Iris setosa"
    return SPACES


def _is_finer(rows: list[list[str]], other: list[list[str]]) -> bool:
    more_cells_on_as_many_lines = len(rows[0]) > len(other[0]) and len(rows) >= len(other)
    return more_cells_on_as_many_lines and _share_of_numbers(rows) > _share_of_numbers(other)


def _split_alike(lines: list[str], separator: str) -> list[list[str]]:
    """The lines that have the commonest number of cells, if they are most lines and have several."""
    if not any(separator in line or (separator == SPACES and "\t\t" in line) for line in lines):
        return []
    split_lines = [split(line, separator) for line in lines]
    width = commonest_width(split_lines)
    alike = [row for row in split_lines if len(row) == width]
    several = sum(len(row) > 1 for row in split_lines)
    return alike if len(alike[0]) > 1 and 2 * several >= len(lines) else []


def commonest_width(rows: list[list[str]]) -> int:
    """A tie goes to the later rows, as titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _share_of_numbers(rows: list[list[str]]) -> float:
    judged = [cell for row in rows[-FEWEST_SAMPLE_LINES:] for cell in row[:CELLS_JUDGED] if cell not in cells.GAPS]
    return sum(map(cells.is_number, judged)) / max(1, len(judged))


def split(line: str, separator: str) -> list[str]:
    """One line on its own, whose quotation marks need not be closed."""
    return [cell.strip() for cell in next(_reader([line], separator, strict=False), [])]


def records(lines: Iterable[str], separator: str, first_number: int) -> Iterator[Record]:
    """The lines that are not blank. A quoted cell may run over several."""
    reader, number = _reader(lines, separator, strict=True), first_number
    try:
        for row in reader:
            if "".join(row).strip(" \t\x1a"):  # DOS ended a file with Ctrl-Z
                yield number, row
            number = first_number + reader.line_num
    except csv.Error:
        raise Error(f"line {number}: a quotation mark is not closed, or text follows the closing one") from None


def _reader(lines: Iterable[str], separator: str, strict: bool) -> "csv._reader":  # type: ignore[name-defined]
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    ended = (line.rstrip(" ").replace(f'" {separator}', f'"{separator}') + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
