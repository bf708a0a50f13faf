"""The one shape that a picture is about."""

from dataclasses import dataclass

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Decoding, Reading
from shapeyard.errors import ShapeyardError, UnusableShapeError
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.report.text import counted, shape_name, shown


@dataclass(frozen=True)
class Named:
    name: str
    silhouette: Silhouette


def read_one(
    path: str, item: str | None, reading: Reading, trained_on: Decoding | None = None
) -> Named:
    """``item`` picks among the shapes of a file, or the files of an archive."""
    with open_dataset([path], reading, labelled=False, trained_on=trained_on) as dataset:
        if not dataset.entries:
            cause = dataset.skipped[0].cause if dataset.skipped else "holds no shape"
            raise UnusableShapeError(f"{path}: {cause}")
        keys = [
            entry.item or entry.source.removeprefix(path).lstrip("/") for entry in dataset.entries
        ]
        wanted = [e for e, key in zip(dataset.entries, keys, strict=True) if item in (None, key)]
        if len(wanted) != 1:
            found = counted(len(wanted), "shape") + (f" with item {item}" if item else "")
            hint = f"pass --item, such as {shown(keys[0])}" if keys[0] else "leave out --item"
            if wanted and item:
                hint = "name a single file"
            raise ShapeyardError(f"{path} holds {found}; {hint}")
        (entry,), (payload,) = wanted, dataset.payloads(wanted)
    try:
        return Named(shape_name(entry.source, entry.item), decode(payload, dataset.decoding))
    except UnusableShapeError as error:
        raise UnusableShapeError(f"{entry.source}: {error}") from None
