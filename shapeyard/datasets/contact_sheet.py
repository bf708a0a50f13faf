"""A picture of a dataset's masks as they were read, a class to a row."""

from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from shapeyard.datasets.dataset import Dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.entry import Entry
from shapeyard.datasets.files.file import natural_key
from shapeyard.datasets.inspection import cuts_of
from shapeyard.datasets.objects.naming import entries_of
from shapeyard.datasets.sampling import for_at_most, spread
from shapeyard.errors import UnusableShapeError
from shapeyard.ragged import Array

_COLUMNS, _MAX_CLASSES = 12, 100
_CELL, _GAP, _CAPTION = 72, 6, 190
#: A set of few classes fills this many rows.
_LEAST_ROWS = 8
#: After this long, the remaining tiles stay empty.
_SECONDS = 60
#: Of a set of sheets, this many are cut.
_SHEETS = 200
_PAPER, _GROUND, _INK, _FAILED = (255, 255, 255), (226, 232, 240), (15, 23, 42), (220, 38, 38)


def contact_sheet(dataset: Dataset) -> Image.Image:
    """Draw shapes dark on grey whatever their polarity, so that a misread one stands out."""
    classes: dict[str | None, list[Entry]] = defaultdict(list)
    cut_out = _objects(dataset) if dataset.decoding.splits_images else {}
    for entry in cut_out or dataset.entries:
        classes[entry.label].append(entry)
    labels = sorted(classes, key=lambda label: natural_key(label or ""))[:_MAX_CLASSES]
    captions: dict[int, str] = {}
    places: dict[Entry, tuple[int, int]] = {}
    rows = 0
    for label in labels:
        chosen = spread(classes[label], _COLUMNS * max(1, _LEAST_ROWS // len(labels)))
        captions[rows] = (
            f"{' '.join((label or '(no label)').split())[:24]}\n{len(classes[label]):,}"
        )
        places |= {each: divmod(rows * _COLUMNS + n, _COLUMNS) for n, each in enumerate(chosen)}
        rows += -(-len(chosen) // _COLUMNS)
    if len(classes) > len(labels):
        captions[rows], rows = f"and {len(classes) - len(labels):,} more classes", rows + 1

    pitch = _CELL + _GAP
    sheet = Image.new("RGB", (_CAPTION + _COLUMNS * pitch, _GAP + rows * pitch), _PAPER)
    pen, font = ImageDraw.Draw(sheet), _font()
    for row, caption in captions.items():
        pen.multiline_text((_GAP, row * pitch + _CELL // 3), caption, _INK, font)
    entries = sorted(places, key=lambda entry: (entry.file, entry.position))
    for entry in for_at_most(_SECONDS, entries):
        row, column = places[entry]
        left, top = _CAPTION + column * pitch, _GAP + row * pitch
        try:
            tile = cut_out.get(entry) or _whole(dataset, entry)
        except UnusableShapeError:
            pen.text((left + _GAP, top + _CELL // 3), "skipped", _FAILED, font)
        else:
            sheet.paste(tile, (left + (_CELL - tile.width) // 2, top + (_CELL - tile.height) // 2))
    return sheet


def _objects(dataset: Dataset) -> dict[Entry, Image.Image]:
    """Return a tile for each object of a sample of the images."""
    tiles: dict[Entry, Image.Image] = {}
    for entry, found in for_at_most(_SECONDS, cuts_of(dataset, spread(dataset.entries, _SHEETS))):
        if not isinstance(found, str):
            shapes = spread(found.shapes, _COLUMNS * _LEAST_ROWS)
            masks = (shape.silhouette.mask for shape in shapes)
            tiles.update(zip(entries_of(entry, shapes), map(_tile, masks), strict=True))
    return tiles


def _whole(dataset: Dataset, entry: Entry) -> Image.Image:
    (payload,) = dataset.payloads([entry])
    return _tile(decode(payload, dataset.decoding).mask)


def _tile(mask: Array) -> Image.Image:
    size = [max(1, round(side * _CELL / max(mask.shape))) for side in mask.shape]
    coverage = Image.fromarray(mask).convert("L").resize((size[1], size[0]), Image.Resampling.BOX)
    return ImageOps.colorize(coverage, _GROUND, _INK)


def _font() -> ImageFont.FreeTypeFont:
    """Return Matplotlib's font, without importing that. Pillow's has Latin letters only."""
    spec = find_spec("matplotlib")
    assert spec
    assert spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 13)
