"""Starting a job: `run` on this machine, `submit` on the cluster."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from shapeyard.cli.jobs import connect
from shapeyard.cli.options import METHOD_NAMES, Corrections, Json, Overwrite, ResultFolder, Split
from shapeyard.cli.progress import progress_bar
from shapeyard.cli.settings import with_settings
from shapeyard.datasets.options import Reading
from shapeyard.parameters import Extraction, Learning
from shapeyard.tasks.submission import request_from

Dataset = Annotated[
    list[str],
    typer.Argument(
        help="Folders, archives, files, shapes.h5, or s3:// URLs.", metavar="DATASET..."
    ),
]
Model = Annotated[
    Path | None, typer.Option(help="Label the set with this model.h5, and test it on any labels.")
]
Methods = Annotated[
    list[str] | None,
    typer.Option(
        help=f"Any of {METHOD_NAMES}; comma-separated or repeated. "
        "By default all are trained, and --model uses its best."
    ),
]
Morphotypes = Annotated[
    int | None,
    typer.Option(
        help="Cut a set without labels into this many groups; by default the data decide."
    ),
]


@with_settings
def run(
    dataset: Dataset,
    out: ResultFolder,
    reading: Reading,
    extraction: Extraction,
    learning: Learning,
    model: Model = None,
    methods: Methods = None,
    corrections: Corrections = None,
    split: Split = "auto",
    morphotypes: Morphotypes = None,
    processes: Annotated[
        int | None, typer.Option(min=1, help="How many cores to use; all by default.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train and test a model, explore shapes that have no labels, or apply a --model.

    It runs on this machine's cores. After an interruption, the same command goes on.

    Example: shapeyard run leaves/ --out result
    """
    from shapeyard.cli.summary import print_summary
    from shapeyard.workers import local

    request = request_from(
        dataset, reading=reading, extraction=extraction, learning=learning, model=model,
        methods=methods, corrections=corrections, split=split, morphotypes=morphotypes,
    )  # fmt: skip
    try:
        with progress_bar() as progress:
            local.run(request, out, processes=processes, overwrite=overwrite, progress=progress)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise
    print_summary(out, as_json)


@with_settings
def submit(
    dataset: Dataset,
    reading: Reading,
    extraction: Extraction,
    learning: Learning,
    model: Model = None,
    methods: Methods = None,
    corrections: Corrections = None,
    split: Split = "auto",
    morphotypes: Morphotypes = None,
    as_json: Json = False,
) -> None:
    """Start the same job as `run` on the cluster, and print its id.

    Example: JOB=$(shapeyard submit leaves/)
    """
    with progress_bar() as progress:
        job_id = connect().submit(
            dataset, reading=reading, extraction=extraction, learning=learning, model=model,
            methods=methods, corrections=corrections, split=split, morphotypes=morphotypes,
            progress=progress,
        )  # fmt: skip
    print(json.dumps({"id": job_id}) if as_json else job_id)
