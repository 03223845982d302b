"""The error that the library raises."""


class Error(ValueError):
    """A problem that the user can mend. Its text is one line that names the cause."""


class DivergedError(Error):
    """Training reached NaN or infinity."""
