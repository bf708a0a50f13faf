"""The commands and the code that the manual shows, run in the order in which it shows them.

Blocks marked `sh` or `python` run here. Those marked `bash` install the project, need containers
or further hosts, or are the benchmarks. The README's blocks start as a user's do. On other pages
commands are forked, and code runs in the test's process.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path
from unittest.mock import patch

import pytest

from shapeyard.datasets import synthetic
from tests.cluster.rig import ROOT, Command, program, until
from tests.commands import shapeyard, units_in_this_process
from tests.faulty_child import CONTROL
from tests.forked_commands import forked_shapeyard

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-W", "error::UserWarning", "-c"]}


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def write_few(folder, write_sample=synthetic.write_sample):
    """Of the demo's sample, the figures that the manual names and enough to train on."""
    for figure in list(write_sample(folder, per_class=12).glob("*/*.png")):
        if not re.fullmatch(r"(bird|hand|horse)-(1|3|1\d)", figure.stem):
            figure.unlink()
    for kind in list(folder.iterdir()):
        if not any(kind.iterdir()):
            kind.rmdir()
    return folder


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory):
    """`make demo` runs it at its full size."""
    folder = tmp_path_factory.mktemp("manual")
    with patch.object(synthetic, "write_sample", write_few):
        shapeyard("demo", cwd=folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    return folder


def start_up(code, output, stack):
    """`shapeyard up` stays in a terminal of its own."""
    up = Command(code.split()[1:], dict(os.environ), output)
    stack.callback(up.wait)
    stack.callback(up.signal_group, signal.SIGINT)
    until(lambda: "Ready" in up.stderr or up.exit_code is not None)
    assert up.exit_code is None, up.stderr


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_a_pages_commands_and_code_run(page, after_the_demo, data, tmp_path):
    programs = [Path(sys.executable).parent, Path(program("redis-server")).parent, os.defpath]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SHAPEYARD_")} | {
        "XDG_STATE_HOME": str(tmp_path),
        "SHAPEYARD_DATA": str(data.resolve()),
        "PYTHON_CPU_COUNT": "1",  # The other tests keep the cores busy.
        CONTROL: str(tmp_path),
    }
    with ExitStack() as stack:
        if page != README:
            programs.insert(0, stack.enter_context(forked_shapeyard()))
        environment["PATH"] = os.pathsep.join(map(str, programs))
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        stack.enter_context(chdir(shutil.copytree(after_the_demo, tmp_path / "work")))
        for language, code in blocks(page):
            if code.startswith("shapeyard up"):
                start_up(code, tmp_path / "up", stack)
            elif language == "python" and page != README:
                with units_in_this_process():
                    exec(code, {"__name__": "__main__"})
            else:
                command = [*INTERPRETERS[language], code]
                done = subprocess.run(command, capture_output=True, text=True, check=False)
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
