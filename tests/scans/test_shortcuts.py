import numpy as np
import pytest
from scipy import ndimage

from shapeyard.geometry.silhouette import Silhouette
from shapeyard.learning.descriptors import Descriptor, Descriptors, extract
from shapeyard.parameters import Extraction
from shapeyard.report.shortcuts import shortcuts
from tests.geometry import known


def roughened(mask):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 0.9, mask.shape), 1)
    labels, _ = ndimage.label(ndimage.gaussian_filter(mask * 1.0, 3) + noise > 0.5)
    return np.pad(labels == labels[len(mask) // 2, len(mask.T) // 2], 1)


CHANGES = {
    None: lambda mask: mask,
    "Resolution": lambda mask: ndimage.zoom(mask * 1.0, 2, order=1) > 0.5,
    "Raggedness": roughened,
    "Touching the frame": lambda mask: mask[:, 12:],
    "The number of pieces": lambda mask: mask & (np.arange(len(mask.T)) != len(mask.T) // 2),
}


@pytest.mark.parametrize("subject", CHANGES)
def test_what_follows_the_classes_but_is_no_shape_is_named(subject):
    random, needs = np.random.default_rng(0), {Descriptor.MEASURES}

    def drawn(figure):
        return known.rasterised(figure * random.uniform(0.85, 1.15), random.uniform(0, 180))

    masks = [drawn(known.star(5, 60)) for _ in range(12)]
    masks += [CHANGES[subject](drawn(known.ellipse(110, 60))) for _ in range(12)]
    shapes = [extract(Silhouette(mask), Extraction(), needs) for mask in masks]
    table, labels = Descriptors.of(shapes, Extraction(), needs), np.repeat([0, 1], 12)
    found = list(shortcuts(table, labels, np.array([b"star", b"oval"])))
    assert [note.partition(" follows")[0] for note in found] == ([subject] if subject else [])
    assert not list(shortcuts(table, np.arange(24) % 2, np.array([b"even", b"odd"])))
