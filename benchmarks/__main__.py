"""Run some of the benchmarks, and print their tables. Leave the machine alone meanwhile."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

SPEED = ["kernels", "network", "interfaces", "scans", "released"]
OTHERS = [
    "accuracy",
    "robustness",
    "outlines",
    "contour_paper",
    "thresholds",
    "scale",
    "routes",
    "schedule",
    "million",
    "soak",
]
OTHERS += ["exploring", "exploring_steps", "exploring_scale"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {SPEED + OTHERS}; by default {SPEED}")
parser.add_argument("--keep", type=Path, help="a folder that keeps the generated sets")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - {*SPEED, *OTHERS}:
    parser.error(f"no such part: {', '.join(unknown)}")
with tempfile.TemporaryDirectory() as temporary:
    folder = arguments.keep or Path(temporary)
    folder.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts or SPEED:
        import_module(f"benchmarks.{part}").main(folder)
