"""answers.md, in which the student writes. The program makes it once, with headings alone, and then only reads it."""

import io
import mimetypes
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

from nn import limits
from nn.errors import Error
from nn.files.streams import encoding, naming

NAME = "Name"
QUESTIONS = {  # a heading is known by how it starts, so the student may reword the rest
    "The implementation": "how does the program work, and how did you check it?",
    "Part (a)": "what does the hand calculation show?",
    "Experiment 1": "how does the accuracy change over the epochs, and why?",
    "Experiment 2": "what does the learning rate do, and why?",
    "Experiment 3": "which batch size is the most accurate, which is the slowest, and why?",
    "Experiment 4": "which settings did best, and why?",
    "Question 1": "how does k-means work, and how does it differ from hierarchical clustering?",
    "Question 2": "how does a self-organising map learn, and what does its radius do?",
    "Question 3": "what are the E step and the M step for the gamblers, and why?",
    "Question 4": "reinforcement learning",
}
MOST_CHARACTERS, MOST_IMAGE_BYTES = 1_000_000, 20_000_000


@dataclass(frozen=True)
class Words:
    front: str  # as HTML: all that stands before the first question, the name included
    answers: dict[str, str]  # as HTML
    blank: list[str]  # the headings that have nothing under them, and the name if there is none


def begin(path: Path) -> bool:
    """Returns whether the file had to be made."""
    headings = [f"## {question}: {words}\n\n\n" for question, words in QUESTIONS.items()]
    with naming(path), suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.writelines([f"{NAME}: \n\n", *headings])
        return True
    return False


def read(path: Path) -> Words:
    """Any other heading belongs to the answer that it stands in, so nothing that is written is left out."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.add_render_rule("image", lambda _, tokens, n, *__: _image(tokens[n], path.parent))
    with naming(path):
        tokens, question = markdown.parse(_text(path)), NAME
        parts: dict[str, list] = {each: [] for each in (NAME, *QUESTIONS)}
        while tokens:
            is_heading = tokens[0].type == "heading_open" and tokens[0].level == 0
            asked = _question_in(tokens[1].content) if is_heading else None
            if asked and asked != question:
                question, tokens[:3] = asked, []  # a heading is its opening, its words and its closing
            else:
                parts[question].append(_below_the_reports_headings(tokens.pop(0)))
        html = {each: markdown.renderer.render(part, markdown.options, {}) for each, part in parts.items()}
    front = re.sub(rf"<p>{NAME}:</p>\n", "", html.pop(NAME))
    has_name = bool(front) and not re.search(rf"{NAME}:(\n|<br)", front)
    blank = [each for each, text in {NAME: has_name, **html}.items() if not text]
    return Words(front, html, blank)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            text = io.TextIOWrapper(file, encoding(file)).read(MOST_CHARACTERS + 1)
    except UnicodeError:
        raise Error("it is not saved as UTF-8; save it so, as plain text") from None
    limits.check(len(text), MOST_CHARACTERS, "characters")
    return text


def _question_in(heading: str) -> str | None:
    return next((each for each in QUESTIONS if re.match(rf"\W*{re.escape(each)}(?!\w)", heading, re.IGNORECASE)), None)


def _below_the_reports_headings(token: Any) -> Any:
    if token.tag in ("h1", "h2"):
        token.tag = "h3"
    return token


def _image(token: Any, folder: Path) -> str:
    """A picture beside the answers goes into the report itself. One on the web is only named."""
    source = unquote(token.attrs["src"])
    if source.startswith(("http:", "https:", "//")):
        return escape(f"[{token.content}: {source}]")
    if not source.startswith("data:"):
        kind = mimetypes.guess_type(source)[0] or ""
        if not kind.startswith("image/") or not (folder / source).is_file():
            raise Error(f"it shows the picture {source}, but there is no such image file in {folder.resolve()}")
        limits.check((folder / source).stat().st_size, MOST_IMAGE_BYTES, f"bytes in {source}")
        source = f"data:{kind};base64,{b64encode((folder / source).read_bytes()).decode()}"
    return f'<img alt="{escape(token.content)}" src="{escape(source)}">'
