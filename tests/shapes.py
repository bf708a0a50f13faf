"""Masks for tests."""

import csv

import numpy as np
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from shapeyard.datasets.synthetic import FIGURES, figure_mask
from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.descriptors import Descriptor, Descriptors, extract
from shapeyard.learning.training import Training
from shapeyard.parameters import Extraction, Learning


def drawn(picture):
    return np.array([[mark == "#" for mark in line] for line in picture.split()])


def disc(radius):
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return rows**2 + columns**2 <= radius**2


def hook(seed):
    """Like a 6 with an open loop, so that no turn makes it its mirror image."""
    random = np.random.default_rng(seed)
    width, height, stroke = random.integers([24, 50, 5], [34, 66, 9])
    mask = np.zeros((height, width), bool)
    mask[:, :stroke] = mask[-stroke:] = mask[-height // 3 :, -stroke:] = True
    return np.pad(mask, 2)


def figures(per_class, classes=3, first=0):
    kinds = list(FIGURES)[:classes]
    labels = [kind for kind in kinds for _ in range(per_class)]
    masks = [figure_mask(kind, first + n) for kind in kinds for n in range(per_class)]
    return masks, np.array(labels)


@st.composite
def masks(draw, largest=40):
    """From pixel noise to smooth blobs, never blank."""
    size = draw(st.integers(1, largest)), draw(st.integers(1, largest))
    noise = np.random.default_rng(draw(st.integers(0, 2**32 - 1))).random(size)
    field = ndimage.gaussian_filter(noise, draw(st.sampled_from([0, 0.7, 1.5, 3])))
    return field >= np.quantile(field, draw(st.floats(0, 0.9)))


def table_of(masks, needs=tuple(Descriptor)):
    extraction = Extraction()
    return Descriptors.of(
        [extract(Silhouette(m), extraction, needs) for m in masks], extraction, needs
    )


def training_of(table, labels, rows=None, groups=None, **learning):
    classes, numbers = np.unique(labels, return_inverse=True)
    every = np.arange(len(numbers))
    rows, groups = (every if each is None else np.asarray(each) for each in (rows, groups))
    return Training(table, numbers, groups, rows, len(classes), Learning(**learning))


def left_out(kind, training):
    """The leave-one-out accuracy, and the trial."""
    trial = kind.leave_one_out(training, training.rows)
    found = trial.predictions
    assert sorted(found.rows) == training.rows.tolist()
    return np.mean(found.answers.labels[:, 0] == training.labels[found.rows]), trial


def write_set(folder, masks, **columns):
    folder.mkdir()
    names = [f"{number}.png" for number in range(len(masks))]
    for name, mask in zip(names, masks, strict=True):
        Image.fromarray(mask).save(folder / name)
    if columns:
        with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
            rows = zip(names, *columns.values(), strict=True)
            csv.writer(file).writerows([("file", *columns), *rows])
    return folder


def turned_copy(mask, degrees, zoom=1):
    image = Image.fromarray(np.pad(mask, 2)).convert("L")
    size = round(image.width * zoom), round(image.height * zoom)
    image = image.resize(size, Image.Resampling.BILINEAR)
    return np.asarray(image.rotate(degrees, Image.Resampling.BILINEAR, expand=True)) > 127
