"""What one cell of text holds: a number, a gap or a word."""

import math
import re
import unicodedata
from collections.abc import Iterable

GAPS = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "<NA>")
GAPS_AMONG_NUMBERS = {"-", "--", ".", "none", "missing", "n.a."}  # among words, these may be meant
BOOLEANS = {"false": 0.0, "true": 1.0}
TICKS = {"x", "y", "yes", "*", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}  # beside these, an empty cell means no
EXACT_IN_FLOAT64 = 2**53
CURRENCIES = "$€£¥ "
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+]?(?i:inf|infinity)")
WITH_THOUSANDS = {  # by decimal mark
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?"),
}
LONGEST_NUMBER = 400  # characters: the largest float64 has 309 digits
LONGEST_QUOTED = 30
SHORTEST_FOLDED = 3  # "a" and "A" are different letters, and "Co" and "CO" different substances


def plain_number(cell: str, decimal: str = ".") -> float | None:
    """A number as a program writes it."""
    if decimal == ",":
        cell = cell.replace(".", "x").replace(",", ".")  # a point is then no part of a plain number
    return float(cell) if len(cell) < LONGEST_NUMBER and PLAIN.fullmatch(cell) else None


def number(cell: str, decimal: str = ".") -> float | None:
    """A number as a spreadsheet may show it, such as 1,234.5, $5, 12% or TRUE. A gap gives NaN, and a word None."""
    if (value := plain_number(cell, decimal)) is not None or len(cell) >= LONGEST_NUMBER:
        return value
    if cell in GAPS or cell.lower() in GAPS_AMONG_NUMBERS:
        return math.nan
    if cell.lower() in BOOLEANS:
        return BOOLEANS[cell.lower()]
    cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    bare = cell.removesuffix("%").replace("-$", "-").strip(CURRENCIES)
    if WITH_THOUSANDS[decimal].fullmatch(bare):
        bare = re.sub(f"[^-+0-9{decimal}]", "", bare)
    value = plain_number(bare, decimal)
    return value / 100 if value is not None and cell.endswith("%") else value


def is_number(cell: str) -> bool:
    """With either decimal mark. A gap is no number."""
    if PLAIN.fullmatch(cell):
        return True
    return any(value is not None and not math.isnan(value) for value in (number(cell, "."), number(cell, ",")))


def is_word(cell: str) -> bool:
    return number(cell, ".") is None and number(cell, ",") is None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of these cells call for. 0,5 and 1.234,5 call for a comma, but 1,234 could be either."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    points = sum(number(cell, ",") is None and number(cell, ".") is not None for cell in marked)
    commas = sum(number(cell, ".") is None and number(cell, ",") is not None for cell in marked)
    if not points and not commas:
        return None
    return "," if commas > points else "."


def written(value: float) -> str:
    """A number as the text of a cell."""
    if math.isnan(value):
        return ""
    return str(int(value)) if float(value).is_integer() else repr(value)


def tidy(cell: str) -> str:
    """Without padding, and with each accent in one character, as every system but macOS stores it."""
    cell = cell.strip().strip("\0")
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def folded(word: str) -> str:
    """What the ways of typing one word share: North, north and NORTH. all give north."""
    bare = unicodedata.normalize("NFKC", word).removesuffix(".")
    return bare.casefold() if len(bare) >= SHORTEST_FOLDED else bare


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= LONGEST_QUOTED else cell[:LONGEST_QUOTED] + "...")
