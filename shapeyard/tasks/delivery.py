"""Putting a job's result into the user's folder."""

import filecmp
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from shapeyard.errors import ShapeyardError
from shapeyard.storage.atomic import remove_leftovers, replacing, sync
from shapeyard.storage.summary import Summary
from shapeyard.tasks.job import Job
from shapeyard.tasks.submission import naming_a_full_disk

RESULT_FILES = frozenset(
    {"shapes.h5", "model.h5", "predictions.csv", "skipped.csv", "report.html", "summary.json"}
)


def refuse_to_overwrite(out: Path, names: Iterable[str] = RESULT_FILES) -> None:
    for name in sorted(names):
        if (out / name).exists():
            raise ShapeyardError(
                f"{out} already holds a result ({name}); choose another --out, or pass --overwrite"
            )


def deliver(job: Job, out: Path, *, overwrite: bool, copy: Callable[[Path, Path], object]) -> None:
    """Copy the result files of a job that is done. Doing it again changes nothing."""
    results = {path.name: path for path in job.result.glob("[!.]*")}
    if not results:
        raise ShapeyardError(f"the result is missing from {job.result}; submit the job again")
    try:
        new = [name for name, path in results.items() if not _same(path, out / name)]
        stale, model = RESULT_FILES - results.keys(), out / "model.h5"
        used = Summary.of(job.result).model_sha256 if model.name in stale else None
        if used and model.is_file() and sha256_of(model) == used:
            stale -= {model.name}  # The job labelled its set with it.
        if not overwrite:
            refuse_to_overwrite(out, [*new, *stale])
        with naming_a_full_disk():
            out.mkdir(parents=True, exist_ok=True)
            for name in new:
                remove_leftovers(out / name)
                with replacing(out / name) as temporary:
                    copy(results[name], temporary)
        for name in stale:
            (out / name).unlink(missing_ok=True)
        sync(out)
    except OSError as error:
        raise ShapeyardError(f"cannot put the result into {out}: {error.strerror}") from error


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _same(result: Path, delivered: Path) -> bool:
    return delivered.exists() and filecmp.cmp(result, delivered, shallow=False)
