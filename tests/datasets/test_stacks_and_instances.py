import numpy as np
import pytest
import tifffile
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Decoding
from shapeyard.datasets.payload import pack_pixels
from shapeyard.errors import DatasetError, UnusableShapeError
from tests.datasets.making import FLAG, encoded, labels_of, only, outcomes, placed, write

STACK = np.stack([FLAG, FLAG[::-1], FLAG[:, ::-1], FLAG[::-1, ::-1], np.roll(FLAG, 1, 0)])


def masks_in(path, **options):
    return {item: each.mask for (_, item), each in outcomes(path, **options).items()}


@pytest.mark.parametrize("kind", ["bool", "u1", "u2", "f8", "lzw"])
def test_each_page_of_a_tiff_is_a_shape(tmp_path, kind):
    if kind == "lzw":
        first, *rest = map(Image.fromarray, STACK)
        first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    else:
        tifffile.imwrite(tmp_path / "a.tif", STACK.astype(kind))
    masks = masks_in(tmp_path / "a.tif")
    assert list(masks) == ["1", "2", "3", "4", "5"]
    assert np.array_equal(list(masks.values()), STACK)


def test_a_thumbnail_is_no_page_and_lost_pages_are_reported(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(FLAG[::2, ::2].astype("u1"), subfiletype=1)
        writer.write(FLAG.astype("u1"))
    assert np.array_equal(only(tmp_path / "a.tif").mask, FLAG)
    tifffile.imwrite(tmp_path / "b.tif", STACK.astype("u1"))
    write(tmp_path, {"b.tif": (tmp_path / "b.tif").read_bytes()[:3000]})
    *whole, lost = outcomes(tmp_path / "b.tif").values()
    assert np.array_equal([each.mask for each in whole], STACK[:2])
    assert "truncated TIFF" in lost


@pytest.mark.parametrize(
    "stack",
    [
        STACK,
        STACK.astype(">f4"),
        np.asfortranarray(STACK),
        STACK[..., None],
        STACK[:, None],
        np.repeat(STACK[..., None], 3, axis=-1),
    ],
)
def test_each_slice_of_an_array_is_a_shape(tmp_path, stack):
    np.save(tmp_path / "a.npy", stack)
    np.savez_compressed(tmp_path / "b.npz", stack)
    for name in ("a.npy", "b.npz"):
        masks = masks_in(tmp_path / name)
        assert list(masks) == ["0", "1", "2", "3", "4"]
        assert np.array_equal(list(masks.values()), STACK)


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"masks": STACK, "labels": list("aabbc"), "ids": range(5)}, "aabbc"),
        ({"x": STACK, "y": np.array([[1.0], [1], [2], [2], [3]])}, "11223"),
        ({"arr_0": STACK, "arr_1": np.array(list("aabbc"), "S")}, "aabbc"),
        ({"x_train": STACK[:2], "y_train": [1, 2], "x_test": STACK[:2], "y_test": [3, 4]}, "3412"),
        ({"x_train": STACK[:2], "y_train": [1, 2], "x_test": STACK[:2]}, "--12"),
        ({"x": STACK, "y": np.eye(3)[[0, 0, 1, 2, 1]]}, "00121"),
        ({"masks": STACK, "scores": [0.5, 0.5, 0.9, 0.9, 1.0]}, "-----"),
        ({"images": ~STACK, "masks": STACK, "labels": list("aabbc")}, "aabbc"),
        ({"cat": STACK[:2], "dog": STACK[2:]}, ["cat"] * 2 + ["dog"] * 3),
        ({"a1": FLAG, "a2": FLAG, "b1": FLAG}, "aab"),
        ({"train": STACK[:2], "test": STACK[2:]}, "-----"),
    ],
)
def test_stacks_take_their_labels_from_the_arrays_beside_them(tmp_path, arrays, expected):
    np.savez(tmp_path / "set.npz", **arrays)
    (tmp_path / "loose").mkdir()
    for name, array in arrays.items():
        np.save(tmp_path / "loose" / name, array)
    for path in ("set.npz", "loose"):
        assert [label or "-" for label in labels_of(tmp_path / path).values()] == list(expected)


@pytest.mark.parametrize(
    "table",
    [
        "label\na\na\nb\nb\nc\n",
        "a\na\nb\nb\nc\n",
        "index,label\n4,c\n0,a\n1,a\n2,b\n3,b\n",
        "source,item,label\n" + "".join(f"s.npy,{n},{c}\n" for n, c in enumerate("aabbc")),
    ],
)
def test_a_table_can_label_the_slices_of_a_stack(tmp_path, table):
    np.save(write(tmp_path, {"labels.csv": table}) / "s.npy", STACK)
    assert "".join(labels_of(tmp_path).values()) == "aabbc"


@pytest.mark.parametrize("table", ["id,label\n1,a\n2,a\n3,b\n4,b\n5,c\n", "label\na\nb\n"])
def test_a_table_that_would_shift_a_stacks_labels_is_refused(tmp_path, table):
    np.save(write(tmp_path, {"labels.csv": table}) / "s.npy", STACK)
    with pytest.raises(DatasetError, match="do not pair up with the items 0 to 4"):
        labels_of(tmp_path)


def test_unusable_arrays_are_named_and_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([FLAG, None], object))
    np.save(tmp_path / "points.npy", np.ones((50, 2)))
    np.save(tmp_path / "short.npy", STACK)
    write(tmp_path, {"short.npy": (tmp_path / "short.npy").read_bytes()[:-9], "text.npz": "no"})
    pickled, points, short, text = outcomes(tmp_path).values()
    assert "pickled" in pickled
    assert "points" in points
    assert "truncated" in short
    assert "not a zip" in text


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.eye(5, 784), "y": range(5)}, "an image in each row"),
        ({"x": np.eye(1000, 64)}, "an image in each row"),
        ({"masks": np.moveaxis(STACK, 0, -1)}, "count its shapes last"),
        ({"masks": STACK, "boxes": np.eye(5, 4)}, "a row for each shape"),
    ],
)
def test_an_array_in_another_layout_is_not_read_as_a_picture(tmp_path, arrays, cause):
    np.savez(tmp_path / "set.npz", **arrays)
    (fault,) = (each for each in outcomes(tmp_path / "set.npz").values() if isinstance(each, str))
    assert cause in fault


def test_the_void_band_of_pascal_voc_is_no_shape(tmp_path):
    pixels = np.hstack([FLAG * 1, FLAG * 2]).astype("u1")
    image = Image.fromarray(np.where(np.roll(pixels, 1, 0) > pixels, 255, pixels))
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[0] * 756, 224, 224, 192])
    found = outcomes(write(tmp_path, {"a.png": encoded(image)}))
    assert [item for _, item in found] == ["1", "2"]
    for value, each in enumerate(found.values(), 1):
        assert np.array_equal(placed(each, pixels.shape), pixels == value)


def label_image(values, kind):
    pixels = np.zeros((40, 120), kind)
    for place, value in enumerate(values):
        pixels[6:34, 38 * place : 38 * place + 36][STACK[place]] = value
    return pixels


@pytest.mark.parametrize(
    ("values", "kind", "name"),
    [
        ((1, 2, 3), "u1", "a.png"),
        ((80, 160, 255), "u1", "a.png"),
        ((7, 300, 65535), "u2", "a.png"),
        ((1, 2, 70000), "u4", "a.tif"),
        ((1, 2, 3), "f8", "a.tif"),
        ((1, 5, 9), "i8", "a.npy"),
    ],
)
def test_a_label_image_gives_a_shape_for_each_value_where_it_lies(tmp_path, values, kind, name):
    pixels = label_image(values, kind)
    writers = {"png": lambda path, each: Image.fromarray(each).save(path), "npy": np.save}
    writers.get(name[-3:], tifffile.imwrite)(tmp_path / name, pixels)
    found = outcomes(tmp_path, labelled=True)
    assert list(found) == [(name, str(value)) for value in values]
    for value, silhouette in zip(values, found.values(), strict=True):
        assert np.array_equal(placed(silhouette, pixels.shape), pixels == value)
    assert np.array_equal(only(tmp_path, instances="no").mask, pixels > 0)


def test_a_coloured_palette_numbers_instances_by_index(tmp_path):
    image = Image.fromarray(label_image((1, 2, 3), "u1")).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    assert list(masks_in(write(tmp_path, {"a.png": encoded(image)}))) == ["1", "2", "3"]


def test_instances_that_touch_take_their_files_class_and_share_its_image(tmp_path):
    touching = FLAG * np.where(np.arange(28) < 16, 1, 2).astype("u1")[:, None]
    write(tmp_path, {"a/1.png": encoded(touching), "b/1.png": encoded(FLAG.astype("u1"))})
    with open_dataset([tmp_path]) as dataset:
        first, second, third = dataset.entries
    assert [(each.item, each.label) for each in dataset.entries] == [
        ("1", "a"),
        ("2", "a"),
        ("1", "b"),
    ]
    assert first.image == second.image != third.image


def test_a_table_can_label_each_instance(tmp_path):
    table = "image,instance,class\na.png,1,x\na.png,2,y\nb.png,1,z\n"
    pixels = encoded(label_image((1, 2), "u1"))
    write(tmp_path, {"a.png": pixels, "b.png": pixels, "cells.csv": table})
    assert list(labels_of(tmp_path).values()) == ["x", "y", "z", None]


def test_parts_of_one_object_are_not_instances(tmp_path):
    two_tones = FLAG * np.where(np.arange(28) < 14, 255, 120).astype("u1")[:, None]
    enlarged = np.kron(Image.fromarray(FLAG).convert("L").reduce(3), np.ones((6, 6), "u1"))
    for pixels in (two_tones, enlarged, label_image((250, 255), "u1")):
        assert list(masks_in(write(tmp_path, {"a.png": encoded(pixels)}))) == [""]


def test_a_label_image_that_the_sample_missed_is_not_thresholded():
    with pytest.raises(UnusableShapeError, match="label image of 3 shapes; pass --instances"):
        decode(pack_pixels(label_image((1, 2, 3), "u1")), Decoding())
