"""`shapeyard demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from shapeyard.cli.options import Json
from shapeyard.cli.progress import progress_bar
from shapeyard.cli.summary import print_summary
from shapeyard.storage.summary import Summary
from shapeyard.tasks.submission import request_from

_SAMPLE = "synthetic-figures"


def demo(
    out: Annotated[Path, typer.Option(help="Where the sample and the result go.")] = Path(
        "shapeyard-demo"
    ),
    as_json: Json = False,
) -> None:
    """Run the whole job on a generated sample, with nothing to set up.

    Example: shapeyard demo
    """
    from shapeyard.datasets.synthetic import write_sample
    from shapeyard.datasets.synthetic_scan import write_scan
    from shapeyard.workers.local import run

    sample = write_sample(out / _SAMPLE)
    write_scan(out / "scan.jpg")
    print(f"The sample in {sample} is synthetic: its accuracy proves little.", file=sys.stderr)
    only_a_demo_is_there = (out / "summary.json").exists() and Summary.of(out).name == _SAMPLE
    with progress_bar() as progress:
        run(request_from(sample), out, overwrite=only_a_demo_is_there, progress=progress)
    print_summary(out, as_json)
