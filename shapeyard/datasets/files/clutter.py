"""Files that are no part of a dataset: the system's, and Shapeyard's own results."""

from collections import defaultdict

from shapeyard.datasets.files.file import File
from shapeyard.datasets.files.suffixes import SHAPE_SUFFIXES

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "__pycache__", "$recycle.bin"}
#: What `run` writes. The marks are the names that nobody else would choose.
_RESULT_MARKS = {"shapes.h5", "model.h5", "skipped.csv"}
_RESULTS = _RESULT_MARKS | {
    "predictions.csv",
    "corrections.csv",
    "report.html",
    "review.html",
    "summary.json",
}
#: What `export` writes.
_COORDINATES = {
    f"{stem}.{suffix}"
    for stem in ("outlines", "prototypes")
    for suffix in ("csv", "tps", "geojson")
}
_EXPORT_MARKS = {"chain-codes.txt", "prototypes.txt"}
_EXPORTS = _EXPORT_MARKS | _COORDINATES | {"measures.csv"}


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def has_loose_shapes(files: list[File]) -> bool:
    return any(file.suffix in SHAPE_SUFFIXES and _base(file) not in _EXPORTS for file in files)


def without_outputs(files: list[File]) -> list[File]:
    """Drop an earlier job's results without listing them as skipped, so they change nothing."""
    found: dict[str, dict[str, File]] = defaultdict(dict)
    for file in files:
        folder, _, base = file.name.rpartition("/")
        if base in _RESULTS or base in _EXPORTS:
            found[folder][base] = file
    unwanted: set[str] = set()
    for named in found.values():
        if named.keys() & _RESULT_MARKS:
            unwanted |= {named[base].name for base in named.keys() & _RESULTS}
        exports = [named[base] for base in named.keys() & _EXPORTS]
        # One exported file alone is a dataset. Beside other shapes, it would repeat them.
        if any(map(_is_export, exports)) and (len(exports) > 1 or has_loose_shapes(files)):
            unwanted |= {file.name for file in exports}
    return [
        file for file in files if file.name not in unwanted and not file.name.endswith(".graphml")
    ]


def _is_export(file: File) -> bool:
    if _base(file) not in _COORDINATES:
        return _base(file) in _EXPORT_MARKS
    try:
        return b"y_axis" in file.head(4096)
    except OSError, ValueError:
        return False


def _base(file: File) -> str:
    return file.name.rpartition("/")[2]
