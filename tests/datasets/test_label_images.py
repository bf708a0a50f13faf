import numpy as np
import pytest
import tifffile
from PIL import Image

from shapeyard.datasets.pixels import regions
from tests.datasets.making import encoded, only, outcomes, placed, write

RANDOM = np.random.default_rng(0)
CENTRES = np.indices((3, 4)).reshape(2, -1).T * 20 + 25 + RANDOM.uniform(-4, 4, (12, 2))
DISTANCES = np.hypot(*(np.indices((90, 110))[:, None] - CENTRES.T[..., None, None]))
#: Twelve cells that fill the image, and the same as a clump on a ground.
SHEET = DISTANCES.argmin(axis=0) + 1
CLUMP = SHEET * (DISTANCES.min(axis=0) < 17)
COLOURS = RANDOM.integers(30, 250, (256, 3), np.uint8)
ON_BLACK = np.vstack([[0, 0, 0], COLOURS[1:]]).astype("u1")


def indexed(palette):
    image = Image.fromarray(CLUMP.astype("u1")).convert("P")
    image.putpalette(np.asarray(palette, "u1").tobytes())
    return image


def on(ground, labels, kind):
    return np.where(CLUMP > 0, labels, ground).astype(kind)


SAVED = {
    "from 40001.png": on(0, CLUMP + 40000, "u2"),
    "from 101.png": on(0, CLUMP + 100, "u1"),
    "up to 255.png": on(0, CLUMP + 243, "u1"),
    "stretched.png": on(0, CLUMP * 255 // 12, "u1"),
    "stretched 16.png": on(0, CLUMP * 65535 // 12, "u2"),
    "on white.png": on(255, CLUMP, "u1"),
    "on 1.png": on(1, CLUMP + 1, "u1"),
    "huge ids.npy": on(0, CLUMP * 10**12 + 7, "u8"),
    "on -1.npy": on(-1, CLUMP, "i4"),
    "from 0 on -1.npy": CLUMP - 1,
    "on nan.npy": on(np.nan, CLUMP, "f4"),
    "fractions.npy": CLUMP / 12,
    "colours.png": ON_BLACK[CLUMP],
    "a coloured ground.png": COLOURS[CLUMP],
    "cycled colours.png": ON_BLACK[on(0, (CLUMP - 1) % 6 + 1, "u1")],
    "transparent ground.png": np.dstack([COLOURS[CLUMP], on(0, 255, "u1")]),
    "a lookup table.png": indexed(COLOURS),
    "just its colours.png": indexed(COLOURS[:13]),
    "a grey palette.png": indexed(COLOURS[:, [0, 0, 0]]),
    "all shown white.png": indexed([[0] * 3] + [[255] * 3] * 255),
    "inverted.tif": CLUMP.astype("u1"),
}


def cells_in(folder, **reading):
    found = outcomes(folder, labelled=True, **reading).values()
    return sorted(placed(each, CLUMP.shape).tobytes() for each in found)


def cells_of(labels):
    return sorted((labels == value).tobytes() for value in range(1, 13))


@pytest.mark.parametrize("name", SAVED)
def test_touching_cells_are_shapes_however_they_are_numbered_or_displayed(tmp_path, name):
    if name.endswith(".npy"):
        np.save(tmp_path / name, SAVED[name])
    elif name.endswith(".tif"):
        tifffile.imwrite(tmp_path / name, SAVED[name], photometric="miniswhite")
    else:
        write(tmp_path, {name: encoded(SAVED[name])})
    assert cells_in(tmp_path) == cells_of(CLUMP)


@pytest.mark.parametrize("instances", ["auto", "yes"])
@pytest.mark.parametrize("pixels", [SHEET.astype("u2"), SHEET.astype("u1") * 20, COLOURS[SHEET]])
def test_a_sheet_of_cells_has_no_ground(tmp_path, pixels, instances):
    write(tmp_path, {"a.png": encoded(pixels)})
    assert cells_in(tmp_path, instances=instances) == cells_of(SHEET)


def test_two_touching_cells_in_arbitrary_tones_need_the_option(tmp_path):
    near = DISTANCES[:2]
    pixels = np.where(near.min(axis=0) < 14, 127 + 128 * near.argmin(axis=0), 0).astype("u1")
    write(tmp_path, {"a.png": encoded(pixels)})
    assert "pass --instances yes" in only(tmp_path)
    assert len(outcomes(tmp_path, instances="yes")) == 2
    assert np.array_equal(only(tmp_path, instances="no").mask, pixels > 0)


@pytest.mark.parametrize(
    "tones", [DISTANCES[5] // 5, *(np.indices(CLUMP.shape)[1] // [[[4]], [[12]]] - 1)]
)
def test_one_object_in_bands_of_grey_is_no_label_image(tmp_path, tones):
    disc = DISTANCES[5] < 24
    write(tmp_path, {"a.png": encoded(np.where(disc, 240 - 6 * tones, 0).astype("u1"))})
    assert np.array_equal(only(tmp_path).mask, disc)


def test_regions_that_are_scattered_over_a_large_image_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(regions, "_MAX_BOX_PIXELS", 10 * CLUMP.size)
    write(tmp_path, {"a.png": encoded(np.tile(CLUMP, (2, 2)).astype("u1"))})
    assert "bounding boxes are over the limit" in only(tmp_path)


@pytest.mark.parametrize("kind", ["rods", "one large cell", "opaque rgba"])
def test_other_label_images_are_never_silently_one_shape(tmp_path, kind):
    rows, columns = np.indices((140, 140))
    labels = np.zeros((140, 140), "u1")
    for n in range(5):
        if kind == "rods":
            labels[np.hypot((rows - 50 - 9 * n) / 45, (columns - 30 - 8 * n) / 5) < 1] = n + 1
        else:
            centre = 70 + 70j + (n > 0) * (50 if kind == "opaque rgba" else 42) * 1j**n
            labels[abs(rows + 1j * columns - centre) < (12 if n else 34)] = n + 1
    pixels = np.dstack([COLOURS[labels], labels * 0 + 255]) if "rgba" in kind else labels * 51
    found = list(outcomes(write(tmp_path, {"a.png": encoded(pixels)})).values())
    assert len(found) == 5 or "pass --instances yes" in found[0]
