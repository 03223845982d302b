"""Findings as one HTML page that needs no other file and prints well."""

from base64 import b64encode
from html import escape

from experiments.course import Finding
from experiments.own_words import Words

MOST_LINES = 200  # of working: beyond that, only its start and end are shown
NO_ANSWER = "<p><em>Not answered yet.</em></p>"
META = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
STYLE = """
body { font: 11pt/1.45 Georgia, serif; color: #111; max-width: 46em; margin: 2em auto; padding: 0 1em; }
h1, h2, h3, th { font-family: Helvetica, Arial, sans-serif; }
h2 { font-size: 14pt; border-bottom: 1px solid #999; margin-top: 1.8em; break-after: avoid; }
img { display: block; max-width: 100%; max-height: 9.5cm; margin: 1em auto; }
table { border-collapse: collapse; margin: 1em auto; font: 9pt Helvetica, Arial, sans-serif; }
th, td { padding: 0.25em 0.7em; text-align: right; border-bottom: 1px solid #ddd; }
th:first-child, td:first-child { text-align: left; }
pre { font-size: 7.5pt; line-height: 1.25; white-space: pre-wrap; }
.method { font-size: 9pt; color: #444; margin: 0.2em 0; overflow-wrap: anywhere; }
.code { font-size: 6.8pt; }
.front p { white-space: pre-line; }
.answer { border-left: 3px solid #0072B2; padding-left: 1em; margin: 1.2em 0; overflow-wrap: anywhere; }
.answer h3 { font-size: 11pt; }
.answer img { max-height: 20cm; }
img, table, p { break-inside: avoid; }
@page { margin: 18mm; }
@media print { body { margin: 0; max-width: none; } }
"""


def page(title: str, findings: list[Finding], words: Words) -> str:
    """Each of the student's answers goes in the first section whose title starts as its heading does."""
    head, answers = f"{META}<title>{escape(title)}</title><style>{STYLE}</style>", dict(words.answers)
    sections = [_section(finding, answers.pop(finding.title.partition(":")[0], None)) for finding in findings]
    assert not answers
    body = "\n".join([f"<h1>{escape(title)}</h1>", f'<div class="front">{words.front}</div>', *sections])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'


def _section(finding: Finding, own_answer: str | None) -> str:
    parts = [f"<h2>{escape(finding.title)}</h2>", *(f"<p>{escape(answer)}</p>" for answer in finding.answers)]
    if finding.table:
        header, *rows = finding.table
        parts += ["<table>", _row("th", header), *(_row("td", row) for row in rows), "</table>"]
    for path in finding.plots:
        source = b64encode(path.read_bytes()).decode()
        parts.append(f'<img alt="{escape(f"{finding.title}: {path.stem}")}" src="data:image/png;base64,{source}">')
    parts += [f'<p class="method">{escape(line)}</p>' for line in finding.method]
    if own_answer is not None:
        parts.append(f'<div class="answer">{own_answer or NO_ANSWER}</div>')
    if finding.code:
        parts.append(f'<pre class="code">{escape(finding.code)}</pre>')
    if lines := finding.excerpt or finding.working:
        if len(lines) > MOST_LINES:
            lines = [*lines[: MOST_LINES // 4], "", "[...]", "", *lines[-MOST_LINES // 8 :]]
        parts.append("<pre>" + escape("\n".join(lines)) + "</pre>")
    return "\n".join(parts)


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
