"""The examples in the README and the docs run, in a copy of the project whose data is small."""

import re
import shlex
import shutil
from importlib.util import find_spec

import pytest
from conftest import ROOT, python

from nn.settings import SETTINGS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, small_course_files, tmp_path):
    shutil.copytree(small_course_files, tmp_path / "data")
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    shutil.copy(ROOT / "neural_network.py", tmp_path)
    text, makefile = page.read_text(encoding="utf-8"), (ROOT / "Makefile").read_text()
    commands = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if block.startswith("# "):  # a file, with its name
            (tmp_path / block.split()[1]).write_text(block)
        elif language == "python" and ("torch" not in block or find_spec("torch")):
            commands.append(["-c", block])
        elif language == "sh":
            commands += [
                shlex.split(line, comments=True)[1:] for line in block.splitlines() if line.startswith("python neural")
            ]
    for command in commands:
        done = python(*command, cwd=tmp_path)
        assert done.returncode == 0, (command, done.stderr)
    for target in re.findall(r"(?:`|^)make ([a-z][\w-]*)", text, re.MULTILINE):
        assert f"\n{target}:" in makefile
    for target, line in re.findall(r"\| `make ([\w-]+)` \| `python (.*?)`", text):
        assert re.search(rf"\n{target}:.*\n\t\$\(RUN\) {line} ", makefile)
    for link in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`!.*?`", "", text)):
        assert (page.parent / link).exists(), link


def test_every_setting_is_documented():
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in SETTINGS if f"`{name}`" not in text] == []
