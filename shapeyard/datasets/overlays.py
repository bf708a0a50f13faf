"""A folder of a dataset's images, each with the outlines of its shapes drawn on it."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from PIL.PngImagePlugin import PngInfo

from shapeyard.datasets.dataset import Dataset
from shapeyard.datasets.decode import cut_raster, raster_in
from shapeyard.datasets.entry import Content, Entry
from shapeyard.datasets.objects.overlay import overlay
from shapeyard.datasets.pixels.image_file import PICTURE_MARK
from shapeyard.datasets.sampling import spread
from shapeyard.errors import ShapeyardError, UnusableShapeError

_LONGEST_NAME = 50


def write_overlays(dataset: Dataset, folder: Path, sample: int, overwrite: bool) -> int:
    """Draw at most ``sample`` of a set's images into a folder, and return how many that were."""
    entries = spread([e for e in dataset.entries if e.content is Content.PIXELS], sample)
    paths = [folder / name for name in _names(entries)]
    if not overwrite and (taken := next(filter(Path.exists, paths), None)):
        raise ShapeyardError(f"{taken} exists; choose another --overlay, or pass --overwrite")
    mark, drawn = PngInfo(), 0
    mark.add_text("Software", PICTURE_MARK)  # So that it is never read as a scan itself.
    for path, payload in zip(paths, dataset.payloads(entries), strict=True):
        try:
            if not (raster := raster_in(payload)):
                continue
            picture = overlay(raster, cut_raster(raster, dataset.decoding).shapes)
        except UnusableShapeError:
            continue  # The inspection itself lists the cause.
        try:
            folder.mkdir(parents=True, exist_ok=True)
            picture.save(path, compress_level=1, pnginfo=mark)
        except OSError as error:
            raise ShapeyardError(f"cannot write {path}: {error.strerror}") from None
        drawn += 1
    return drawn


def _names(entries: list[Entry]) -> Iterator[str]:
    """Yield a plain file name for each entry. They differ even where case does not count."""
    used = set()
    for entry in entries:
        source = PurePosixPath(entry.source)
        words = "-".join([*source.parent.parts, source.stem, entry.item])
        name = stem = re.sub(r"[^\w-]+", "-", words)[-_LONGEST_NAME:].strip("-")
        copy = 1
        while name.casefold() in used:
            copy += 1
            name = f"{stem}-{copy}"
        used.add(name.casefold())
        # The ending keeps an overlay from replacing the very image that it shows.
        yield f"{name}-overlay.png"
