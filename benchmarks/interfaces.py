"""Each feature through each interface, on a small and a large input, with its peak memory."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks import cluster, sets
from benchmarks.measuring import Run, duration, heading, row, run, shapeyard

_ONE_IMAGE = sets.KIMIA / "Bone01.png"
_IMAGES = "sorted(map(str, pathlib.Path(sys.argv[1]).rglob(sys.argv[2])))"
_LABELS = "[re.sub(r'-?[0-9]+$', '', pathlib.Path(each).stem) for each in files]"
#: What a script does with `files`, `labels` and the job's `result`.
_SCRIPTS = {
    **{
        f"`{name}`: fit one half, predict the other": (
            f"shapeyard.{name}().fit(files[::2], labels[::2]).predict(files[1::2])"
        )
        for name in ("ShapeClassifier", "SkeletonPathClassifier", "PrototypeClassifier")
    },
    "`ShapeFeatures`": "shapeyard.ShapeFeatures().transform(files)",
    "`open_shapes`, every shape": "list(shapeyard.open_shapes(result / 'shapes.h5'))",
}


def main(folder: Path) -> None:
    inputs = {sets.KIMIA: "*.png", sets.unpacked_mpeg7(folder): "*-*.gif"}
    results = {dataset: folder / f"result-{dataset.name}" for dataset in inputs}
    heading("Whole processes on two cores, the best of two", "work", "Kimia-216", "MPEG-7")

    def both(name: str, work: Callable[[Path], Run]) -> None:
        row(name, *(_cost(work(dataset), work(dataset)) for dataset in inputs))

    for name, arguments in _commands(folder).items():
        both(name, lambda d, of=arguments: shapeyard(*of(d, results[d])))
    for name, work in _SCRIPTS.items():
        script = (
            f"import pathlib, re, sys, shapeyard; files = {_IMAGES}; labels = {_LABELS}; "
            f"result = pathlib.Path(sys.argv[3]); {work}"
        )
        both(name, lambda d, s=script: run(sys.executable, "-c", s, d, inputs[d], results[d]))
    with cluster.running(folder, 2) as running:
        out = folder / "fetched"
        both("`submit`, `wait` and `fetch`", lambda d: cluster.through(running, out, d))
        both(
            "the same with `--model`",
            lambda d: cluster.through(running, out, d, "--model", results[d] / "model.h5"),
        )
        _single_commands(folder, results[sets.KIMIA] / "model.h5")


def _commands(folder: Path) -> dict[str, Callable[[Path, Path], list[object]]]:
    """The arguments of each, given a dataset and the folder of its result."""
    out, picture = ["--out", folder / "out", "--overwrite"], ["--out", folder / "picture.png"]
    leave_one_out = ["--protocol", "loo", "--method", "skeleton-paths"]
    return {
        "`inspect`": lambda d, r: ["inspect", d],
        "`run`, with the report": lambda d, r: ["run", d, "--out", r, "--overwrite"],
        "`run --model`": lambda d, r: ["run", d, "--model", r / "model.h5", *out],
        "`evaluate`, 5 folds": lambda d, r: ["evaluate", d],
        "`evaluate`, skeleton paths, leave one out": lambda d, r: ["evaluate", d, *leave_one_out],
        "`classify`, the whole set": lambda d, r: ["classify", r / "model.h5", d],
        "`classify`, one image": lambda d, r: ["classify", r / "model.h5", _ONE_IMAGE],
        "`similar`, one image": lambda d, r: ["similar", r / "model.h5", _ONE_IMAGE],
        "`explain`, one image": lambda d, r: ["explain", r / "model.h5", _ONE_IMAGE, *picture],
        "`export`": lambda d, r: ["export", r, "--out", folder / "exported", "--overwrite"],
    }


def _single_commands(folder: Path, model: Path) -> None:
    huge, noise = folder / "huge.png", folder / "noise.png"
    Image.open(_ONE_IMAGE).convert("1", dither=Image.Dither.NONE).resize((10_000,) * 2).save(huge)
    Image.fromarray(np.random.default_rng(0).random((2000, 2000)) < 0.5).save(noise)
    heading("Other commands, the best of two", "work", "time and peak memory")
    for name, arguments in {
        "`--help`": ["--help"],
        "`status`": ["status"],
        "`show`": ["show", _ONE_IMAGE, "--out", folder / "picture.png"],
        "`classify`, a mask of 10,000 × 10,000": ["classify", model, huge],
        "`classify`, noise of 2,000 × 2,000": ["classify", model, noise],
    }.items():
        row(name, _cost(shapeyard(*arguments), shapeyard(*arguments)))
    with TemporaryDirectory() as empty:
        for name in ("`demo`, compiling the kernels, once", "`demo` again, once"):
            row(name, _cost(shapeyard("demo", "--out", folder / "demo", NUMBA_CACHE_DIR=empty)))


def _cost(*runs: Run) -> str:
    best = min(runs, key=lambda each: each.seconds)
    return f"{duration(best.seconds)}, {best.peak_mb:,.0f} MB"
