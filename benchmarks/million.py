"""A million small masks, labelled through Celery with a model of 5,000."""

import csv
from pathlib import Path

from benchmarks import cluster, schedule, sets
from benchmarks.measuring import duration, heading, row, shapeyard

SHAPES = 1_000_000


def main(folder: Path) -> None:
    trained, out = folder / "trained", folder / "labelled"
    training_set = sets.distorted_set(folder, 5000, 10, writers=range(150))
    shapeyard("run", training_set, "--groups", "origin", "--out", trained, "--overwrite")
    heading(
        "`submit --model MODEL`, `wait` and `fetch` with two workers",
        *("shapes", "time", "peak memory", "result", "accuracy"),
    )
    dataset = sets.distorted_set(folder, SHAPES, 10, writers=range(150, 300))
    with cluster.running(folder, 2) as running:
        job, record = schedule.recorded(running, out, dataset, "--model", trained / "model.h5")
    stored = sum(path.stat().st_size for path in out.iterdir())
    with (out / "predictions.csv").open(encoding="utf-8", newline="") as file:
        right = sum(
            line["label"] == sets.class_of(int(Path(line["source"]).stem), 10)
            for line in csv.DictReader(file)
        )
    costs = duration(job.seconds), f"{job.peak_mb:,.0f} MB", f"{stored / 1e6:,.0f} MB"
    row(f"{SHAPES:,}", *costs, f"{right / SHAPES:.2%}")
    schedule.report(record, {2: job.seconds})
