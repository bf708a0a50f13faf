import json
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import points_in_poly

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.payload import Form, pack
from tests.datasets.making import PNG, drawn, only, outcomes, placed, write

SQUARE = [[2, 1, 6, 1, 6, 4, 2, 4]]


def drawn_from(segmentation, shape):
    payload = pack(Form.COCO, json.dumps([*shape, segmentation]).encode())
    return placed(decode(payload, Decoding()), shape)


def coco(*segmentations):
    annotations = [
        {"id": 10 + n, "image_id": n // 2, "category_id": n % 2, "segmentation": each}
        for n, each in enumerate(segmentations)
    ]
    images = [{"id": n, "file_name": f"{n}.png", "height": 8, "width": 9} for n in (0, 1)]
    categories = [{"id": 0, "name": "oak"}, {"id": 1, "name": "elm"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


def test_annotations_are_shapes_and_their_photographs_are_not(tmp_path):
    write(tmp_path, {"a.json": coco(SQUARE, SQUARE, SQUARE, []), "0.png": PNG, "1.png": PNG})
    with open_dataset([tmp_path]) as dataset:
        assert [(each.source, each.item, each.label) for each in dataset.entries] == [
            ("a.json", "10", "oak"),
            ("a.json", "11", "elm"),
            ("a.json", "12", "oak"),
        ]
        first, second, third = (entry.image for entry in dataset.entries)
        assert first == second != third
        assert [(each.item, each.cause) for each in dataset.skipped] == [
            ("13", "the annotation has no segmentation")
        ]


def test_polygons_join_and_are_cut_at_the_frame():
    expected = drawn("........ ..####.. ..####.. ..###### ......##")
    assert np.array_equal(
        drawn_from([*SQUARE, [5, 3, 99, 3, 99, 99, 6, 99, 6, 4, 5, 4]], (5, 8)), expected
    )


@given(st.integers(0, 10_000), st.integers(3, 12))
def test_a_polygon_covers_the_pixel_centres_inside_it(seed, corners):
    polygon = np.random.default_rng(seed).uniform(-5, 45, (corners, 2))
    centres = np.indices((40, 30))[::-1].reshape(2, -1).T + 0.5
    expected = points_in_poly(centres, polygon).reshape(40, 30)
    expected[0, 0] = True  # so that it is never blank
    dot = [0, 0, 1, 0, 1, 1, 0, 1]
    assert np.array_equal(drawn_from([polygon.ravel().tolist(), dot], (40, 30)), expected)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2)).filter(np.any))
def test_run_lengths_give_back_their_mask(mask):
    counts = [len(list(run)) for _, run in groupby([False, *mask.T.ravel()])]
    counts[0] -= 1
    assert np.array_equal(drawn_from({"size": mask.shape, "counts": counts}, mask.shape), mask)


def test_the_string_form_of_run_lengths_matches_pycocotools():
    rows, columns = np.indices((50, 60))
    disc = (rows - 20) ** 2 + (columns - 35) ** 2 < 40
    assert np.array_equal(
        drawn_from({"size": [50, 60], "counts": "m]13]14M2N2O0O2O0001N101N2N3Lck0"}, (50, 60)), disc
    )


@pytest.mark.parametrize(
    ("segmentation", "cause"),
    [
        ({"size": [8, 9], "counts": [3, 4]}, "do not add up"),
        ({"size": [10**5, 10**5], "counts": [0, 10**10]}, "over the limit"),
        ({"size": [8, 9], "counts": "é"}, "not in COCO's string form"),
        ({"size": [8, 9], "counts": [72]}, "blank"),
        ([[1, 1, 5, 5]], "blank"),
        ([[1, 1, 5]], "damaged segmentation"),
        ([[1, 1, 5, 5, float("nan"), 2]], "not a number"),
    ],
)
def test_a_bad_segmentation_is_named_and_the_others_go_on(tmp_path, segmentation, cause):
    bad, good = outcomes(write(tmp_path, {"a.json": coco(segmentation, SQUARE)})).values()
    assert cause in bad
    assert good.mask.sum() == 12


@pytest.mark.parametrize(
    ("text", "cause"), [('{"a": 1}', "without COCO"), (coco(SQUARE)[:-9], "line 1")]
)
def test_other_json_is_skipped(tmp_path, text, cause):
    assert cause in only(write(tmp_path, {"a.json": text}))


def test_a_crowd_is_no_shape(tmp_path):
    document = json.loads(coco(SQUARE, SQUARE))
    document["annotations"][1]["iscrowd"] = 1
    one, crowd = outcomes(write(tmp_path, {"a.json": json.dumps(document)})).values()
    assert (one.mask.sum(), crowd[:7]) == (12, "a crowd")


def test_the_work_on_many_large_polygons_is_bounded():
    triangle = [0, 0, 3000, 0, 3000, 3000]
    assert drawn_from([triangle] * 200, (3000, 3000)).sum() == 3000 * 3001 / 2
    with pytest.raises(ValueError, match="over the limit of 10,000,000 crossings"):
        drawn_from([triangle] * 2000, (3000, 3000))
