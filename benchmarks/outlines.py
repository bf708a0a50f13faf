"""Accuracy from outlines as coordinates, beside that from the same shapes as masks."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean, stdev

from benchmarks.sets import DATA

SEEDS = 3


def accuracy(name: str, seed: int) -> float:
    """Return the percentage that five-fold cross-validation gets right."""
    command = [sys.executable, "-m", "shapeyard", "evaluate", DATA / name, "--json"]
    done = subprocess.run([*command, "--seed", str(seed)], capture_output=True, check=True)
    return 100 * float(json.loads(done.stdout)["accuracy"])


def main(folder: Path) -> None:
    for name in ("hearts", "cells"):
        masks = [accuracy(f"{name}.zip", seed) for seed in range(SEEDS)]
        outlines = [accuracy(f"{name}-outlines.zip", seed) for seed in range(SEEDS)]
        gains = [new - old for new, old in zip(outlines, masks, strict=True)]
        print(
            f"{name}: masks {mean(masks):.1f}%, outlines {mean(outlines):.1f}%; the difference is "
            f"{mean(gains):+.1f} points, with a deviation of {stdev(gains):.1f} over {SEEDS} seeds",
            flush=True,
        )
