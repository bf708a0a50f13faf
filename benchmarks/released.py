"""The default jobs beside those of release 0.1.0, which is taken from this clone's history."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

from benchmarks import sets
from benchmarks.measuring import Run, duration, heading, row, run

RELEASE = "8d4f55d"
ROOT = Path(__file__).parents[1]


def main(folder: Path) -> None:
    archive = subprocess.check_output(
        ["git", "archive", "--format=zip", RELEASE, "shapeyard"], cwd=ROOT
    )
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        files.extractall(folder / "release")
    trees = {folder / "by-release": folder / "release", folder / "by-clone": ROOT}
    for out, tree in trees.items():
        _shapeyard(tree, "demo", "--out", out / "demo")  # This compiles the kernels.

    heading("Two cores", "work", "0.1.0", "this version", "times faster", "share of the size")

    def compare(work: str, name: str, dataset: Path, model: str | None = None) -> None:
        seconds, sizes = [], []
        for out, tree in trees.items():
            options = ["--model", out / model] if model else ["--groups", "origin"]
            job = _shapeyard(tree, "run", dataset, *options, "--out", out / name, "--overwrite")
            seconds.append(job.seconds)
            sizes.append(sum(path.stat().st_size for path in (out / name).iterdir()))
        costs = (f"{duration(t)}, {n / 1e6:,.0f} MB" for t, n in zip(seconds, sizes, strict=True))
        row(work, *costs, f"{seconds[0] / seconds[1]:.2f}", f"{sizes[1] / sizes[0]:.2f}")

    for shapes in (3000, 10_000):
        dataset = sets.distorted_set(folder, shapes, 10, range(150))
        compare(f"training, {shapes:,} shapes", str(shapes), dataset)
    dataset = sets.distorted_set(folder, 20_000, 10, range(150, 300))
    compare("`--model`, 20,000 shapes", "labelled", dataset, model="3000/model.h5")


def _shapeyard(tree: Path, *arguments: object) -> Run:
    return run(sys.executable, "-P", "-m", "shapeyard", *arguments, PYTHONPATH=str(tree))
