"""The default job on ever larger sets."""

from pathlib import Path

from benchmarks import sets
from benchmarks.measuring import duration, heading, row, shapeyard
from shapeyard.learning.methods import BUILT_IN

SIZES = ((10_000, 10), (100_000, 10), (100_000, 1000))


def main(folder: Path) -> None:
    heading(
        "`run --groups origin` on two cores",
        *(
            "shapes",
            "classes",
            "time",
            "peak memory",
            "result",
            *BUILT_IN,
            "`classify` of one image",
        ),
    )
    for shapes, classes in SIZES:
        dataset, out = sets.distorted_set(folder, shapes, classes), folder / f"{shapes}-{classes}"
        job = shapeyard("run", dataset, "--groups", "origin", "--out", out, "--overwrite", "--json")
        one = shapeyard("classify", out / "model.h5", sets.KIMIA / "Bone01.png")
        size = sum(path.stat().st_size for path in out.iterdir())
        costs = duration(job.seconds), f"{job.peak_mb:,.0f} MB", f"{size / 1e6:,.0f} MB"
        accuracies = (f"{job.document['scores'][method]['accuracy']:.1%}" for method in BUILT_IN)
        row(f"{shapes:,}", f"{classes:,}", *costs, *accuracies, duration(one.seconds))
