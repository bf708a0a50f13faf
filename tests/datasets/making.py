"""Small datasets made on the spot, and what comes out of reading them."""

import io

import numpy as np
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Reading
from shapeyard.datasets.pixels.grid import bounding_box
from shapeyard.errors import UnusableShapeError


def drawn(text, scale=1):
    rows = [[mark == "#" for mark in row] for row in text.split()]
    return np.kron(np.array(rows), np.ones((scale, scale), bool))


#: Unlike itself under every turn and mirroring.
FLAG = drawn(
    """
    .........
    .#####...
    .#..####.
    .#####...
    .##......
    .##......
    .........
    """,
    scale=4,
)


def encoded(pixels, kind="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


PNG = encoded(FLAG)


def write(folder, files):
    """From names to contents, or from bare names, which all get one image."""
    names = files.split() if isinstance(files, str) else files
    for name in names:
        content = files[name] if isinstance(files, dict) else PNG
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def labels_of(*paths, **reading):
    with open_dataset(paths, Reading(**reading)) as dataset:
        return {
            f"{entry.source}:{entry.item}" if entry.item else entry.source: entry.label
            for entry in dataset.entries
        }


def outcomes(*paths, labelled=False, trained_on=None, **reading):
    """By source and item, each silhouette or the cause of its being skipped."""
    options = {"labelled": labelled, "trained_on": trained_on}
    with open_dataset(paths, Reading(**reading), **options) as dataset:
        found = {}
        for entry, payload in zip(dataset.entries, dataset.payloads(dataset.entries), strict=True):
            try:
                found[entry.source, entry.item] = decode(payload, dataset.decoding)
            except UnusableShapeError as error:
                found[entry.source, entry.item] = str(error)
        return found | {(each.source, each.item): each.cause for each in dataset.skipped}


def only(path, **options):
    (outcome,) = outcomes(path, **options).values()
    return outcome


def placed(silhouette, shape):
    """The mask in its original image."""
    assert not isinstance(silhouette, str), silhouette
    canvas = np.zeros(shape, bool)
    (top, left), (height, width) = silhouette.origin, silhouette.mask.shape
    canvas[top : top + height, left : left + width] = silhouette.mask
    return canvas


#: The x and y of an outline that is unlike its mirror image, and its mask with y up.
HOOK = np.array([(0, 0), (5, 0), (5, 1), (2, 1), (2, 3), (3, 3), (3, 4), (0, 4)], float)
HOOK_MASK = drawn("###.. ##... ##... #####", scale=20)
HOOK_AREA = 12


def overlap(one, other):
    """The intersection over the union of two masks, each stretched to fill one square."""
    first, second = (
        np.asarray(Image.fromarray(mask[bounding_box(mask)]).resize((200, 200)))
        for mask in (one, other)
    )
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def area_of(silhouette):
    assert not isinstance(silhouette, str), silhouette
    return silhouette.mask.sum() * silhouette.placement.pixel_size**2


def sampled(silhouette, x, y):
    """Whether points, in the coordinates of its file, lie on a shape that came as an outline."""
    at = silhouette.placement
    rows, columns = np.rint([(y - at.y) / at.y_step, (x - at.x) / at.x_step]).astype(int) + 1
    mask = np.pad(silhouette.mask, 1)
    return mask[rows.clip(0, len(mask) - 1), columns.clip(0, mask.shape[1] - 1)]


def is_hook(silhouette, area=HOOK_AREA, *, upside_down=False):
    expected = HOOK_MASK[::-1] if upside_down else HOOK_MASK
    return abs(area_of(silhouette) / area - 1) < 0.01 and overlap(silhouette.mask, expected) > 0.97
