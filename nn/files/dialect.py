"""Working out from its first lines how a text table is written: separator, title, header, columns of text."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from nn.errors import Error

LABEL_NAMES = {"label", "labels", "class", "classes", "target", "y", "digit", "category", "prediction", "predicted"}
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "inf", "-inf", "+inf", "infinity", "-infinity"}
BOOLEANS = {"true", "false"}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
SINGLE_COLUMN = "\x1f"  # a separator that no file holds
FIRST_LINES = 10


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str
    trailing: bool  # whether rows end in a separator
    first_line: int  # how many lines come before the data
    width: int
    header: list[str]
    text_columns: dict[int, str]  # each with the place of a cell that is not a number


def tidy(lines: list[str], separator: str) -> list[str]:
    """Lines without trailing separators or padding. An empty row of a spreadsheet becomes an empty line."""
    if separator == " ":
        return [_squeeze(line.replace("\t", " ").strip()) for line in lines]
    return ["" if line == '""' else line.rstrip(separator + " \t\x1a") for line in lines]


def _squeeze(line: str) -> str:
    while "  " in line:
        line = line.replace("   ", " ").replace("  ", " ")
    return line


def split(line: str, separator: str) -> list[str]:
    try:
        cells = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if '"' in line
            else line.split(separator)
        )
    except csv.Error as problem:
        raise Error(f"a line cannot be split into cells ({problem})") from None
    return [cell.strip() for cell in cells]


def is_text(cell: str) -> bool:
    return not NUMBER.fullmatch(cell) and cell.lower() not in MISSING


def sniff(lines: list[str]) -> Dialect:
    sample = _sample(lines)
    filled = [line for _, line in sample]
    if not filled:
        raise Error("the file is empty")
    if filled[0].lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "<head")):
        raise Error("this is a web page (HTML), not data; the download probably failed")
    if "\0" in filled[0] or filled[0].startswith(("PK\x03", "%PDF", "\ufffd")):
        raise Error("this is not a text table; unpack it if it is an archive, or save it as CSV")
    separator = _separator(filled[len(filled) // 2])
    tidied = tidy([line for _, line in sample], separator)
    numbered = [(number, split(line, separator)) for (number, _), line in zip(sample, tidied, strict=True) if line]
    if not numbered:
        raise Error("there are no rows of data")
    with_numbers = [cells for _, cells in numbered if not is_text(cells[-1]) or not is_text(cells[0])]
    width = Counter(len(cells) for cells in with_numbers or [cells for _, cells in numbered]).most_common(1)[0][0]

    header: list[str] = []
    while len(numbered) > 1 and _is_title(numbered[0][1], width):
        title = numbered.pop(0)[1]
        header = ["", *title] if 1 < len(title) == width - 1 and separator != " " else []  # R leaves out the corner
    while _is_header(numbered[0][1], [cells for _, cells in numbered[1:]], again=bool(header)):
        cells = numbered.pop(0)[1]
        header = header if _names_labels(header) else cells  # a row of units may follow the names
        if not numbered:
            raise Error("there is a header but no data")
    if (
        header
        and len(numbered) > 1
        and _is_title(numbered[0][1], width)
        and not any(map(NUMBER.fullmatch, numbered[0][1]))
    ):
        numbered.pop(0)
    if header and len(header) != width:
        raise Error(f"the header names {len(header)} columns, but the rows have {width}")
    text_columns = {
        column: f"line {number + 1}, column {column + 1}: {quoted(cell)} is not a number"
        for number, cells in reversed(numbered)
        for column, cell in enumerate(cells[:width])
        if is_text(cell)
    }
    decimal = _decimal_mark(numbered, separator)
    return Dialect(separator, decimal, filled[-1].endswith(separator), numbered[0][0], width, header, text_columns)


def _sample(lines: list[str]) -> list[tuple[int, str]]:
    """The first lines that are not blank, and some from further on, with their numbers."""
    first = list(islice(((number, line) for number, line in enumerate(lines) if line.strip(" \t,;|")), FIRST_LINES))
    if len(first) < FIRST_LINES:
        return first
    step = 1 + len(lines) // max(FIRST_LINES // 2, min(100, 2000 // len(first[-1][1])))
    further = range(first[-1][0] + 1, len(lines), step)
    return first + [(number, lines[number]) for number in further if lines[number].strip(" \t,;|")]


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 30 else cell[:30] + "...")


def _separator(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "0", line).strip()
    for separator in "\t;,|":
        if separator in bare:
            return separator
    words = bare.split(maxsplit=20)
    if len(words) > 1 and (len(words) > 20 or 2 * sum(map(is_text, words)) < len(words)):
        return " "
    return next((separator for separator in "\t;," if line.rstrip(" ").endswith(separator)), SINGLE_COLUMN)


def _names_labels(cells: list[str]) -> bool:
    return any(cell.lower() in LABEL_NAMES for cell in cells)


def _is_title(cells: list[str], width: int) -> bool:
    if cells[0].startswith("# "):
        return True
    words = sum(map(is_text, cells))
    return (
        len(cells) != width
        and words > 0
        and (2 * words >= len(cells) or 2 * len(cells) < width)
        and len(cells) <= max(width, 20)
    )


def _is_header(cells: list[str], below: list[list[str]], again: bool) -> bool:
    if _names_labels(cells) and not any(set(cells) & set(row) & LABEL_NAMES for row in below):
        return True
    full = [row for row in below if len(row) == len(cells)]
    if not full:
        return False
    if len(cells) > 1 and not cells[0] and all(map(is_text, cells[1:])):  # the corner above the row numbers
        return True
    if {cell.lower() for cell in full[-1]} <= BOOLEANS and len(cells) > 1:
        return not {cell.lower() for cell in cells} <= BOOLEANS
    above_numbers = [cell for cell, under in zip(cells, full[-1], strict=True) if not is_text(under)]
    if above_numbers and 2 * sum(map(is_text, above_numbers)) >= len(above_numbers) + (
        len(cells) == 2 and cells[0].isdigit()
    ):
        return True
    # pandas numbers its columns. In a narrow table of whole numbers, 0,1,2 could as well be data.
    numbers = [cell for cell in cells if cell and not is_text(cell)]
    counts = any(numbers == [str(first + i) for i in range(len(numbers))] for first in (0, 1))
    if again or not counts or not numbers:
        return False
    fractions = len(numbers) > 1 and numbers[0] == "0" and len(full) >= 8 and all("." in row[0] for row in full)
    return len(numbers) >= 6 or cells[0] == "" or fractions


def _decimal_mark(numbered: list[tuple[int, list[str]]], separator: str) -> str:
    commas = [(number, cell) for number, cells in numbered for cell in cells if "," in cell and NUMBER.fullmatch(cell)]
    if commas and separator != ";" and all(THOUSANDS.fullmatch(cell) for _, cell in commas):
        number, cell = commas[0]
        raise Error(f"line {number + 1}: the comma in {cell} may mark decimals or thousands; save plain numbers")
    return "," if commas else "."
