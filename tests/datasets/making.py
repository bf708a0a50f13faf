"""Small datasets made on the spot, and what comes out of reading them."""

import io

import numpy as np
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Reading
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
