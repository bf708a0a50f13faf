"""The wheel, installed as a user would install it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from PIL import Image

from shapeyard.datasets.synthetic import figure_mask
from tests.cluster.rig import ROOT, program

# Root could write to a read-only folder, so it gives up that right.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
#: Taken before the tests get a cache of their own, into which uv would download everything again.
_WITH_UVS_CACHE = dict(os.environ)
_IMPORT_EVERYTHING = """
import importlib, pkgutil, shapeyard
from shapeyard.cli.app import main
for module in pkgutil.walk_packages(shapeyard.__path__, "shapeyard."):
    if module.name not in ("shapeyard.__main__", "shapeyard.workers.app"):  # These start work.
        importlib.import_module(module.name)
"""


def uv(*arguments):
    subprocess.run([program("uv"), "--quiet", *arguments], env=_WITH_UVS_CACHE, check=True)


def lend_bytecode(venv):
    """Compiling the libraries would take half of the test. Python ignores a copy that is stale."""
    ours = Path(sysconfig.get_path("purelib"))
    theirs = venv / ours.relative_to(sys.prefix)
    for cache in ours.glob("**/__pycache__"):
        copy = theirs / cache.relative_to(ours)
        if copy.parent.is_dir() and not copy.is_relative_to(theirs / "shapeyard"):
            shutil.copytree(cache, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)


def test_the_wheel_is_whole_and_works_with_nowhere_to_write_but_the_working_folder(tmp_path):
    locked, work = tmp_path / "locked", tmp_path / "work"
    (locked / "home").mkdir(parents=True)
    work.mkdir()
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    sources = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "shapeyard").rglob("*.*")
        if path.parent.name != "__pycache__"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert "shapeyard/py.typed" in sources <= set(archive.namelist())
    uv("venv", "-p", sys.executable, locked / "venv")
    uv("pip", "install", wheel, "-p", locked / "venv")
    lend_bytecode(locked / "venv")
    Image.fromarray(figure_mask("horse", 1)).save(work / "horse.png")

    def run(name, *arguments):
        command = [*UNPRIVILEGED, locked / "venv/bin" / name, *arguments]
        environment = {"HOME": str(locked / "home"), "PATH": os.defpath}
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()

    def set_folders(mode):
        """The files are links into uv's cache, and keep their modes."""
        subprocess.run(
            ["find", locked, "-type", "d", "-exec", "chmod", mode, "{}", "+"], check=True
        )

    set_folders("a-w")
    try:
        assert subprocess.call([*UNPRIVILEGED, "touch", locked / "home" / "probe"])
        run("shapeyard", "--version")
        # In one process, since nothing is cached here. `show` compiles kernels.
        run(
            "python", "-c", _IMPORT_EVERYTHING + "main()", "show", "horse.png", "--out", "horse.svg"
        )
    finally:
        set_folders("u+w")
    assert "<svg" in (work / "horse.svg").read_text(encoding="utf-8")
