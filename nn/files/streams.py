"""Opening an input, gzipped or not, and naming it in whatever goes wrong."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from isal import igzip, isal_zlib

from nn.errors import Error

DAMAGE: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error, UnicodeError)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Turn any failure to read or understand an input into one line that starts with its name."""
    try:
        try:
            yield
        except DAMAGE:
            raise Error("the file is truncated or damaged; download or copy it again") from None
        except OSError as problem:
            raise Error(str(problem.strerror or problem)) from None
    except Error as problem:
        if not problem.has_source:
            problem.args, problem.has_source = (f"{source}: {problem}",), True
        raise


def unpacked(file: Any) -> Any:
    """A binary stream with `peek`. The content decides whether it is gzip: browsers unpack without renaming."""
    return io.BufferedReader(igzip.IGzipFile(fileobj=file)) if file.peek(2).startswith(b"\x1f\x8b") else file


def encoding(stream: Any) -> str:
    """UTF-8, unless a byte-order mark says otherwise."""
    return json.detect_encoding(stream.peek(4)[:4])
