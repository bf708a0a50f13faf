"""`shapeyard evaluate`."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from shapeyard.cli.options import METHOD_NAMES, Corrections, Json, Split
from shapeyard.cli.progress import progress_bar
from shapeyard.cli.settings import with_settings
from shapeyard.cli.summary import print_findings
from shapeyard.datasets.options import Reading
from shapeyard.errors import ShapeyardError
from shapeyard.learning.methods import BUILT_IN
from shapeyard.parameters import Extraction, Learning
from shapeyard.storage.summary import Summary
from shapeyard.tasks.plan import DEFAULT_FOLDS, OWN_SPLIT_OR_FOLDS
from shapeyard.tasks.submission import request_from

_SKIPS_SHOWN = 10
_FACTS = {"classes", "shapes", "skipped", "duplicates", "optimistic"}


@with_settings
def evaluate(
    dataset: Annotated[
        list[str], typer.Argument(help="Folders, archives, files, shapes.h5, or s3:// URLs.")
    ],
    reading: Reading,
    extraction: Extraction,
    learning: Learning,
    method: Annotated[str, typer.Option(help=f"One of {METHOD_NAMES}.")] = next(iter(BUILT_IN)),
    protocol: Annotated[
        str,
        typer.Option(
            help="loo, folds:K, or split:N (10 rounds of N training shapes a class). "
            "auto scores the set's own test part, and is folds:5 where it has none."
        ),
    ] = OWN_SPLIT_OR_FOLDS,
    corrections: Corrections = None,
    split: Split = "auto",
    per_class: Annotated[
        int | None, typer.Option(min=1, help="Keep each class's first N shapes.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure one method's accuracy under a published protocol.

    Example: shapeyard evaluate masks/ --method skeleton-paths --protocol loo
    """
    from shapeyard.workers.local import run

    request = request_from(
        dataset,
        reading=reading,
        extraction=extraction,
        learning=learning,
        methods=[method],
        protocol=protocol,
        per_class=per_class,
        corrections=corrections,
        split=split,
    )
    with TemporaryDirectory(prefix="shapeyard-") as folder:
        with progress_bar() as progress:
            run(request, Path(folder), progress=progress)
        summary = Summary.of(Path(folder))
        skips = (Path(folder) / "skipped.csv").read_text(encoding="utf-8").splitlines()[1:]
    for skip in skips[:_SKIPS_SHOWN]:
        print(f"skipped: {skip}", file=sys.stderr)
    if not summary.scores:
        raise ShapeyardError("accuracy cannot be measured. " + " ".join(summary.notes[-2:]))
    if not as_json:
        print_findings(summary)
        return
    if protocol == OWN_SPLIT_OR_FOLDS:
        protocol = DEFAULT_FOLDS if summary.kind == "evaluate" else str(summary.protocol)
    score = summary.scores[method]
    facts = summary.model_dump(mode="json", include=_FACTS)
    facts |= {"method": method, "protocol": protocol, "notes": score.notes + summary.notes}
    print(json.dumps(score.model_dump(exclude_none=True) | facts))
