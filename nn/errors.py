"""The error that the library raises, and helpers for wording one."""

from collections.abc import Sequence


class Error(ValueError):
    """A problem that the user can mend. Its text is one line that names the cause."""

    has_source = False  # whether that line starts with the name of the file at fault


class AmbiguousError(Error):
    """A file can be read in several ways. The text gives the option that picks each."""


class DivergedError(Error):
    """Training reached NaN or infinity."""


class UncompilableError(Error):
    """Some NumPy code does what the compiler cannot follow."""


class MissingPluginError(Error):
    """A model needs code that has not been loaded."""


class PluginError(Error):
    """A plugin's code has failed."""


def counted(count: int, noun: str) -> str:
    """Such as "1 sample" or "1,200 samples"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], noun: str, most: int = 4) -> str:
    """Such as "a, b and c". Many are only counted, and so are names with commas, which would run together."""
    if len(names) > most or (len(names) > 1 and any("," in name for name in names)):
        return f"{len(names)} {noun}"
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]


def some_of(things: Sequence[object], most: int = 6) -> str:
    """A list for a message. Of a long one, only the ends."""
    return ", ".join(map(str, things if len(things) <= most else [*things[: most // 2], "...", things[-1]]))
