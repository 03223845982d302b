"""What a column's name says about its role."""

import re

# In falling order of certainty. A table may have a feature called "class" or "species" beside its "label".
LABEL = (
    {"label", "labels", "target", "targets", "class label", "true label", "y true", "truth", "actual"},
    {"class", "classes", "digit", "species", "outcome", "diagnosis", "survived", "y"},
)
PREDICTION_WORDS = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "guess", "hat", "yhat"}
ID = {"id", "ids", "idx", "index", "imageid", "rowid", "rownames", "uuid", "no", "nr", "#", "row", "s n", "serial"}
TRUTH = re.compile(r"y true|(y )?(true|real) \w+|.*\b(truth|actual|expected|gold)\b.*")
FILE = {"file", "filename", "file name", "path", "filepath", "file path", "image", "img", "name"}
REMARK_WORDS = {"remark", "remarks", "note", "notes", "comment", "comments", "description"}
NO_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__", re.IGNORECASE)  # as pandas calls its index
TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


def words(name: str) -> list[str]:
    """PassengerId, passenger_id and "Passenger ID" all give passenger and id."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def plain(name: str) -> str:
    return " ".join(words(name))


def is_blank(name: str) -> bool:
    return bool(NO_NAME.fullmatch(name))


def is_id(name: str) -> bool:
    return plain(name) in ID or says_id(name) or plain(name).endswith((" number", " no", " nr"))


def says_id(name: str) -> bool:
    """Such a column is no measurement even if its values repeat, whereas NO may be a gas."""
    parts = words(name)
    return bool(parts) and ("id" in (parts[0], parts[-1]) or parts == ["imageid"])


def is_file(name: str) -> bool:
    return plain(name) in FILE


def is_remark(name: str) -> bool:
    return not REMARK_WORDS.isdisjoint(words(name))


def is_prediction(name: str) -> bool:
    return not PREDICTION_WORDS.isdisjoint(words(name))


def is_truth(name: str) -> bool:
    return bool(TRUTH.fullmatch(plain(name)))


def is_known(name: str) -> bool:
    """Whether this is likelier a column's name than a value. Y and No are common labels."""
    if name.lower() in ("y", "no") or any(character.isdigit() for character in name):
        return False
    return plain(name) in {*LABEL[0], *LABEL[1], *FILE, "category"} or is_id(name) or is_prediction(name)


def labels_among(names: dict[int, str]) -> list[int]:
    """The columns whose names say most surely that they hold the labels."""
    spelt = {column: plain(name) for column, name in names.items() if name and not name[-1].isdigit()}
    if "x" in spelt.values():  # then y is a coordinate
        spelt = {column: name for column, name in spelt.items() if name != "y"}
    for known in LABEL:
        if found := [column for column, name in spelt.items() if name in known]:
            return found
    return []


def only_count(names: list[str]) -> bool:
    """Whether the names merely number the columns, as pandas's 0, 1, 2 and R's V1, V2, V3 do."""
    given = [name for name in names if not is_blank(name)]
    return any(
        all(name == f"{prefix}{number}" for number, name in enumerate(given, first))
        for prefix, first in (("", 0), ("", 1), ("V", 1))
    )


def could_be_pixels(names: list[str]) -> bool:
    """Pixels differ only by their numbers: pixel0, pixel1, or 1x1, 1x2."""
    return len({re.sub(r"\d+", "", name) for name in names}) <= 1
