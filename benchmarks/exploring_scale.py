"""How the job for a set without labels grows from 10,000 to 100,000 shapes."""

import csv
import os
from pathlib import Path

from sklearn.metrics import adjusted_mutual_info_score

from benchmarks import sets
from benchmarks.measuring import heading, row, shapeyard

CLASSES = 100


def main(folder: Path) -> None:
    columns = "CPU seconds", "largest process, MB", "review.html, MB", "morphotypes", "AMI"
    heading(f"No labels, {CLASSES} kinds of shape", "shapes", *columns)
    for shapes in (10_000, 100_000):
        dataset, out = sets.distorted_set(folder, shapes, CLASSES), folder / f"explored-{shapes}"
        before = sum(os.times()[2:4])
        run = shapeyard(
            "run", dataset, "--labels-from", "none", "--out", out, "--overwrite", "--json"
        )
        seconds = sum(os.times()[2:4]) - before
        with (out / "predictions.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        kinds = [sets.class_of(int(Path(each["source"]).stem), CLASSES) for each in rows]
        score = adjusted_mutual_info_score(kinds, [each["morphotype"] for each in rows])
        page = (out / "review.html").stat().st_size / 1e6
        found = run.document["morphotypes"]
        row(
            f"{shapes:,}",
            f"{seconds:.0f}",
            f"{run.peak_mb:,.0f}",
            f"{page:.1f}",
            found,
            f"{score:.2f}",
        )
