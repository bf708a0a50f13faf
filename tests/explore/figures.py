"""Small sets of synthetic figures on disk, and jobs on them in the test's own process."""

import csv
from functools import cache

from PIL import Image

from shapeyard.datasets import synthetic
from shapeyard.storage.summary import Summary
from tests.commands import table
from tests.jobs import run_here, two_folds

KINDS = ("person", "starfish", "lizard")
figure_mask = cache(synthetic.figure_mask)


def write_figures(folder, pattern, seeds, kinds=KINDS):
    """Write each kind with each seed, under a name of {kind}, {seed} or a running {number}."""
    truth = {}
    for number, (seed, kind) in enumerate((seed, kind) for seed in seeds for kind in kinds):
        name = pattern.format(kind=kind, seed=seed, number=number)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(figure_mask(kind, seed)).save(folder / name)
        truth[name] = kind
    return truth


def write_rows(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


class Result:
    """Runs a job with the quickest method, and reads its files."""

    def __init__(self, dataset, out, **options):
        quick = {} if "model" in options else {"methods": "combined"}
        with two_folds():
            self.job = run_here(dataset, out, **quick | options)
        self.folder, self.shapes, self.model = out, out / "shapes.h5", out / "model.h5"
        self.summary, self.rows = Summary.of(out), table(out / "predictions.csv")
        self.notes = " ".join(self.summary.notes)

    def column(self, heading):
        """By source, with the item where there is one."""
        return {"#".join(filter(None, (r["source"], r["item"]))): r[heading] for r in self.rows}
