"""Compare one job's results from two systems. `scripts/wine.sh` calls this.

python -m benchmarks.systems FOLDER FOLDER

The names, the labels and the chain codes must be the same, and the numbers as close as
docs/results.md says that they are between processor types.
"""

import sys
from pathlib import Path

import numpy as np

from tests.commands import table
from tests.results import arrays_in

TOLERANCES = {"paths/values": 0.0, "chain_codes/values": 0.0, "features": 3e-4, "confidence": 1e-4}


def numbers_and_texts(result: Path) -> tuple[dict[str, np.ndarray], list[list[str]]]:
    rows = table(result / "predictions.csv")
    confidence = np.array([float(row["confidence"]) for row in rows])
    texts = [[row[name] for name in row if name == "source" or "label" in name] for row in rows]
    return arrays_in(result / "shapes.h5") | {"confidence": confidence}, texts


if __name__ == "__main__":
    (ours, our_texts), (theirs, their_texts) = (numbers_and_texts(Path(f)) for f in sys.argv[1:])
    differing = sum(a != b for a, b in zip(our_texts, their_texts, strict=True))
    print(f"names and labels: {differing} of {len(our_texts)} rows differ")
    agree = not differing
    for name, tolerance in TOLERANCES.items():
        difference = np.abs(ours[name].astype(float) - theirs[name]).max()
        print(f"{name}: within {difference:.2g}, and {tolerance:g} is allowed")
        agree &= bool(round(difference, 12) <= tolerance)
    sys.exit(not agree)
