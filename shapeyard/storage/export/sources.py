"""The stored files that an export is made from."""

from collections.abc import Iterator
from pathlib import Path

from shapeyard.errors import StoredFileError
from shapeyard.storage.header import open_checked
from shapeyard.storage.shapes import ShapeFile

_FILES = ("shapes.h5", "model.h5")
_BATCH = 4096


def result_files(result: Path) -> tuple[Path | None, Path | None]:
    """Return the shapes file and the model file that a folder holds, or that a file is."""
    if result.is_dir():
        shapes, model = (path if path.exists() else None for path in map(result.joinpath, _FILES))
        if not (shapes or model):
            raise StoredFileError(f"{result} holds no job's result; make one with `shapeyard run`")
        return shapes, model
    try:
        open_checked(result, "shapes").close()
    except StoredFileError:
        if result.name == _FILES[0]:
            raise
        return None, result
    return result, None


def batches(shapes: ShapeFile) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, len(shapes), _BATCH))
