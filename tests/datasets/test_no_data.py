import numpy as np
import pytest

from shapeyard.datasets.in_memory import silhouette_of
from shapeyard.datasets.options import Decoding
from tests.datasets.making import FLAG, only

MASK = np.pad(FLAG, 20)
ROWS, COLUMNS = np.indices(MASK.shape)
FIELDS = {
    "one side": COLUMNS < 64,
    "all sides": np.pad(np.ones((58, 66), bool), 5),
    "round": np.hypot(ROWS - 34, COLUMNS - 38) < 32,
}


def read(tmp_path, pixels, **reading):
    np.save(tmp_path / "a.npy", pixels)
    return only(tmp_path, **reading)


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize(
    ("kind", "shape", "void"),
    [
        *[("i1", 1, -1), ("f4", 1, -1), ("i2", 255, -1), ("i2", 7, -9999), ("i4", 1, -9)],
        *[("u1", 1, 255), ("i2", 1, 255), ("f4", 1, 255), ("f8", 40, np.nan)],
    ],
)
def test_missing_data_round_a_mask_is_ground(tmp_path, field, kind, shape, void):
    pixels = np.where(FIELDS[field], MASK * shape, void).astype(kind)
    assert np.array_equal(read(tmp_path, pixels).mask, MASK)
    assert np.array_equal(silhouette_of(pixels, Decoding()).mask, MASK)


@pytest.mark.parametrize("field", ["one side", "all sides"])
def test_a_dark_shape_is_not_joined_to_the_missing_data(tmp_path, field):
    pixels = np.where(FIELDS[field], np.where(MASK, 10, 200), np.nan)
    assert np.array_equal(read(tmp_path, pixels).mask, MASK)


@pytest.mark.parametrize("void", [np.nan, -1, -9999])
def test_a_clipped_area_that_shows_no_shape_on_a_ground_is_the_shape(tmp_path, void):
    heights = np.random.default_rng(0).uniform(0, 900, MASK.shape)
    for values in (heights, np.where(COLUMNS < 34, 3, 7)):
        assert np.array_equal(read(tmp_path, np.where(MASK, values, void)).mask, MASK)


def test_two_values_in_a_clipped_area_that_may_be_a_mask_need_the_option(tmp_path):
    pixels = np.where(FIELDS["round"], np.where(MASK, 1, 2), np.nan)
    assert "pass --foreground" in read(tmp_path, pixels)
    assert np.array_equal(read(tmp_path, pixels, foreground="dark").mask, MASK)


@pytest.mark.parametrize(
    "array",
    [
        np.ma.masked_array(np.random.default_rng(0).uniform(0, 9, MASK.shape), ~MASK),
        np.ma.masked_array(np.ones(MASK.shape, bool), ~MASK),
        np.ma.masked_array(np.where(FIELDS["all sides"], MASK, 1), ~FIELDS["all sides"]),
        np.ma.masked_equal(np.where(FIELDS["one side"], MASK, 77), 77),
        np.ma.masked_array(MASK, False),
    ],
)
def test_what_a_masked_array_hides_is_no_data(array):
    assert np.array_equal(silhouette_of(array, Decoding()).mask, MASK)
