"""The public sets, and large ones made by distorting their shapes."""

import io
import os
import zipfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.ragged import Array

DATA = Path(os.environ.get("SHAPEYARD_DATA", Path(__file__).parents[2] / "shared" / "data"))
KIMIA, MPEG7, LEAVES = DATA / "kimia216", DATA / "MPEG7dataset.zip", DATA / "leaves33"
DIGITS, LETTERS = DATA / "nist-digits.zip", DATA / "letter-chains"


@cache
def silhouettes(path: Path) -> tuple[list[Silhouette], Array]:
    with open_dataset([path]) as dataset:
        shapes = [decode(each, dataset.decoding) for each in dataset.payloads(dataset.entries)]
        return shapes, np.array([entry.label for entry in dataset.entries])


def masks(path: Path) -> tuple[list[Array], Array]:
    shapes, labels = silhouettes(path)
    return [shape.mask for shape in shapes], labels


def unpacked_mpeg7(folder: Path) -> Path:
    with zipfile.ZipFile(MPEG7) as archive:
        archive.extractall(folder / "MPEG-7")
    return folder / "MPEG-7"


def turned(mask: Array, random: np.random.Generator) -> Array:
    """Turned by any angle, and rescaled by 0.6 to 1.6."""
    image = Image.fromarray(np.pad(mask, 2).astype(np.uint8) * 255)
    zoom = np.exp(random.uniform(np.log(0.6), np.log(1.6)))
    size = round(image.width * zoom), round(image.height * zoom)
    image = image.resize(size, Image.Resampling.BILINEAR)
    image = image.rotate(random.uniform(0, 360), Image.Resampling.BILINEAR, expand=True)
    return np.asarray(image) > 127


def distorted_set(folder: Path, shapes: int, classes: int, writers: range = range(300)) -> Path:
    """A zip of small masks, with a table whose column `origin` names the source of each.

    Ten classes are the digits. More are the letters and digits, two to a mask: 1,000 classes need
    more kinds of shape than any public set has. Writer k is the k-th shape of each kind.
    """
    path = folder / f"distorted-{shapes}-{classes}-{writers.start}-{writers.stop}.zip"
    if path.exists():
        return path
    table, partial_path = ["file,label,origin"], path.with_suffix(".part")
    with ProcessPoolExecutor() as pool, zipfile.ZipFile(partial_path, "w") as archive:
        made = pool.map(partial(_distorted, classes, writers), range(shapes), chunksize=500)
        for number, (png, label, origin) in enumerate(made):
            archive.writestr(f"{number}.png", png)
            table.append(f"{number}.png,{label},{origin}")
        archive.writestr("labels.csv", "\n".join(table))
    return partial_path.rename(path)


def class_of(number: int, classes: int) -> str:
    return f"class{number % classes}"


@cache
def _sources(classes: int) -> list[list[Array]]:
    """The masks of each kind."""
    sets = [masks(DIGITS)] if classes <= 10 else [masks(DIGITS), masks(LETTERS)]
    return [
        [shapes[at] for at in np.flatnonzero(labels == label)[:300]]
        for shapes, labels in sets
        for label in np.unique(labels)
    ]


def _distorted(classes: int, writers: range, number: int) -> tuple[bytes, str, int]:
    kinds, random = _sources(classes), np.random.default_rng([writers.start, number])
    label, writer = number % classes, writers[random.integers(len(writers))]
    parts = [label] if classes <= 10 else divmod(label, len(kinds))
    # The same `writer` for both parts, so that no source shape lies in two groups.
    image = Image.fromarray(_joined([kinds[part][writer] for part in parts]).astype(np.uint8) * 255)
    width, height = image.size
    corners = np.array([(0, 0), (0, height), (width, height), (width, 0)])
    corners = corners + random.normal(0, 0.04 * min(width, height), (4, 2))
    size = tuple(round(side * random.uniform(0.9, 1.2)) for side in image.size)
    image = image.transform(size, Image.Transform.QUAD, corners.ravel(), Image.Resampling.BILINEAR)
    png = io.BytesIO()
    Image.fromarray(np.asarray(image) > 127).save(png, "PNG")
    return png.getvalue(), class_of(number, classes), writer


def _joined(parts: list[Array]) -> Array:
    """Side by side and overlapping a little, as in joined-up writing."""
    canvas = np.zeros((max(map(len, parts)), sum(part.shape[1] for part in parts)), bool)
    left = 0
    for part in parts:
        top = (len(canvas) - len(part)) // 2
        canvas[top : top + len(part), left : left + part.shape[1]] |= part
        left += part.shape[1] * 3 // 4
    return np.pad(canvas, 8)
