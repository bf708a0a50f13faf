"""The commands and the code that the manual shows, run in the order in which it shows them.

Blocks marked `sh` or `python` run here. Those marked `bash` install the project, need containers
or further hosts, or are the benchmarks. The README's commands and `up` start as a user's do, and
the others are forked.
"""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.rig import ROOT, program
from tests.commands import shapeyard
from tests.forked_commands import forked_shapeyard

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-W", "error::UserWarning", "-c"]}


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shapeyard("demo", cwd=folder)
    for figure in folder.glob("shapeyard-demo/synthetic-figures/*/*[4-9].png"):
        figure.unlink()  # Most pages train on the sample, which is quicker with 8 shapes a class.
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_a_pages_commands_and_code_run(page, after_the_demo, data, tmp_path):
    folder = shutil.copytree(after_the_demo, tmp_path / "work")
    programs = [Path(sys.executable).parent, Path(program("redis-server")).parent, os.defpath]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SHAPEYARD_")} | {
        "PATH": os.pathsep.join(map(str, programs)),
        "XDG_STATE_HOME": str(tmp_path),
        "SHAPEYARD_DATA": str(data),
        "PYTHON_CPU_COUNT": "1",  # The other tests keep the cores busy.
    }
    options = {"cwd": folder, "env": environment, "text": True}
    with ExitStack() as stack:
        if page.name != "README.md":
            environment["PATH"] = (
                stack.enter_context(forked_shapeyard()) + ":" + environment["PATH"]
            )
        for language, code in blocks(page):
            if code.startswith("shapeyard up"):  # It stays in a terminal of its own.
                up = subprocess.Popen(
                    [sys.executable, "-m", *code.split()], stderr=subprocess.PIPE, **options
                )
                stack.enter_context(up)
                stack.callback(up.terminate)
                assert any(line.startswith("Ready") for line in up.stderr)
                continue
            command = [*INTERPRETERS[language], code]
            done = subprocess.run(command, capture_output=True, check=False, **options)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
