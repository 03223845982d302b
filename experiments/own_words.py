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
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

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
SHORT_FORMS = {"q": "question", "exp": "experiment"}
PICTURE_WITH_SPACES = re.compile(r'(!\[[^]\n]*\])\(([^()<>"\n]* [^()<>"\n]*)\)')  # Markdown wants <> around its name
LATEX, TIMES = r"\$\$[^$]+\$\$|\$[^$\s][^$\n]*\$", r"(?<=[\w)\]'])\*+(?=[\w(\[]|-\d)"
MATHS = re.compile(f"{LATEX}|{TIMES}")
MOST_CHARACTERS, MOST_IMAGE_BYTES = 1_000_000, 20_000_000


@dataclass(frozen=True)
class Words:
    front: str  # as HTML: all that stands before the first question, the name included
    answers: dict[str, str]  # as HTML
    blank: list[str]  # the headings that have nothing under them, and the name if there is none
    pictures: list[str]  # the files that it shows


def begin(path: Path) -> bool:
    """Returns whether the file had to be made."""
    headings = [f"## {question}: {words}\n\n\n" for question, words in QUESTIONS.items()]
    with naming(path), suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.writelines([f"{NAME}: \n\n", *headings])
        return True
    return False


def read(path: Path) -> Words:
    markdown, pictures = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]), list[str]()
    markdown.inline.ruler.before("emphasis", "maths", _maths_as_typed)
    markdown.add_render_rule("image", lambda _, tokens, n, *__: _image(tokens[n], path.parent, pictures))
    with naming(path):
        parts = _by_question(markdown.parse(_text(path)))
        html = {
            each: markdown.renderer.render(parts.get(each, []), markdown.options, {}) for each in (NAME, *QUESTIONS)
        }
    front = html.pop(NAME)
    front = "" if front == f"<p>{NAME}:</p>\n" else front
    has_name = bool(front) and not re.search(rf"{NAME}:\n[^\n]*:", front)  # unless another field follows at once
    blank = [each for each, text in {NAME: has_name, **html}.items() if not text]
    return Words(front, html, blank, pictures)


def _by_question(tokens: list[Token]) -> dict[str, list[Token]]:
    """Nothing that is written is left out: any heading but our own is kept, as a part of its answer.

    A heading starts a question's answer if it is the first to name it, and is no smaller than those that went before.
    """
    parts: dict[str, list[Token]] = {NAME: []}
    question, smallest, skipped = NAME, "h6", range(0)
    for n, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.tag <= smallest:
            words = tokens[n + 1].content
            if (asked := _question_in(words)) and asked not in parts:
                question, parts[asked], smallest = asked, [], max(token.tag, "h2")
                if words in (asked, f"{asked}: {QUESTIONS[asked]}"):
                    skipped = range(n, n + 3)  # a heading is its opening, its words and its closing
        if token.type == "fence" and any(f"## {each}: {words}" in token.content for each, words in QUESTIONS.items()):
            raise Error(
                f"line {(token.map or [0])[0] + 1}: this block of code is not closed by a line of {token.markup}"
            )
        if token.tag in ("h1", "h2"):
            token.tag = "h3"  # below the report's own
        if n not in skipped:
            parts[question].append(token)
    return parts


def _maths_as_typed(state: StateInline, silent: bool) -> bool:
    """Markdown would take the stars of 2*3*4 for emphasis, and show 234."""
    if found := MATHS.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            text = io.TextIOWrapper(file, encoding(file)).read(MOST_CHARACTERS + 1)
    except UnicodeError:
        raise Error("it is not saved as UTF-8; use Save As in your editor, and choose that encoding") from None
    limits.check(len(text), MOST_CHARACTERS, "characters")
    return PICTURE_WITH_SPACES.sub(r"\1(<\2>)", text)


def _question_in(heading: str) -> str | None:
    """Part A stands for Part (a), Q1 for Question 1, and so on."""
    words = re.findall(r"[a-z]+|\d+", heading.lower())
    start = " ".join(SHORT_FORMS.get(word, word) for word in words[words[:1] == ["the"] :])
    known = {each: re.sub(r"^the |[()]", "", each.lower()) for each in QUESTIONS}
    return next((each for each in QUESTIONS if f"{start} ".startswith(f"{known[each]} ")), None)


def _image(token: Any, folder: Path, pictures: list[str]) -> str:
    """A picture beside the answers goes into the report itself. One on the web is only named."""
    source = unquote(token.attrs["src"]).replace("\\", "/")
    if source.startswith(("http:", "https:", "//")):
        return escape(f"[{token.content}: {source}]")
    if not source.startswith("data:"):
        kind = mimetypes.guess_type(source)[0] or ""
        if not kind.startswith("image/") or not (folder / source).is_file():
            raise Error(f"it shows the picture {source}, but there is no such image file in {folder.resolve()}")
        limits.check((folder / source).stat().st_size, MOST_IMAGE_BYTES, f"bytes in {source}")
        pictures.append(source)
        source = f"data:{kind};base64,{b64encode((folder / source).read_bytes()).decode()}"
    return f'<img alt="{escape(token.content)}" src="{escape(source)}">'
