"""Runs what each page of docs/guides tells its reader to run, in an empty folder.

A page `NAME.md` needs a module `guides/NAME.py` here, with `_` for `-`. Its `prepare(folder)`
draws the files that the page assumes, and its `check(client, folder)` asserts on the outcome.

Blocks marked `sh` and `python` are run in order, and Python's share their variables. A block with a
file name, as in "csv products.csv", is saved under it. One marked `console` is left alone.
"""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

GUIDES = sorted((Path(__file__).parents[2] / "docs/guides").glob("*.md"))
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.M | re.S)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_works_as_written(guide, stack, tmp_path, monkeypatch):
    steps = import_module(f"tests.e2e.guides.{guide.stem.replace('-', '_')}")
    steps.prepare(tmp_path)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name not in stack.environment]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LOOKALIKE_DATA", str(stack.data))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    before, variables = {it.name for it in stack.client.collections()}, {}
    try:
        for language, name, text in BLOCK.findall(guide.read_text()):
            if name:
                Path(name).write_text(text)
            elif language == "sh":
                subprocess.run(["bash", "-exc", text], check=True)
            elif language == "python":
                exec(text, variables)
        steps.check(stack.client, tmp_path)
    finally:
        for name in {it.name for it in stack.client.collections()} - before:
            stack.client.collection(name).drop()
