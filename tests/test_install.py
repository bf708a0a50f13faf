"""The wheel, installed as a user would install it."""

import json
import os
import subprocess
import sys
import zipfile

from tests.cluster.rig import ROOT, program

# Root could write to a read-only folder, so it gives up that right.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)


def test_the_wheel_runs_the_demo_with_nowhere_to_write_but_the_working_folder(tmp_path):
    uv, locked, work = program("uv"), tmp_path / "locked", tmp_path / "work"
    (locked / "home").mkdir(parents=True)
    work.mkdir()
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "shapeyard/py.typed" in archive.namelist()
    subprocess.run([uv, "venv", "--quiet", "-p", sys.executable, locked / "venv"], check=True)
    # Copies, since links would pass the read-only modes on to uv's cache.
    install = ["install", "--quiet", "--link-mode=copy", wheel]
    subprocess.run([uv, "pip", *install, "-p", locked / "venv"], check=True)

    subprocess.run(["chmod", "-R", "a-w", locked], check=True)
    try:
        assert subprocess.call([*UNPRIVILEGED, "touch", locked / "home" / "probe"])
        # With nowhere to cache them, each process of the pool would compile the kernels again.
        one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        demo = subprocess.run(
            [*one_core, *UNPRIVILEGED, locked / "venv/bin/shapeyard", "demo", "--json"],
            cwd=work,
            env={"HOME": str(locked / "home"), "PATH": os.defpath},
            capture_output=True,
            text=True,
            check=False,
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", locked], check=True)
    assert demo.returncode == 0, demo.stderr
    assert "synthetic" in demo.stderr
    assert json.loads(demo.stdout)["scores"]["combined"]["accuracy"] > 0.9
    assert "<svg" in (work / "shapeyard-demo/report.html").read_text(encoding="utf-8")
