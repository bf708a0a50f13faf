import numpy as np
import pytest
from PIL import Image

from tests.datasets.making import FLAG, encoded, labels_of, outcomes, placed, write

#: Three objects. The first two touch and are leaves, and the third is a seed.
OBJECTS = np.zeros((28, 110), "u1")
OBJECTS[:, :36][FLAG] = 1
OBJECTS[:, 24:60][FLAG] = 2
OBJECTS[:, 70:106][FLAG] = 3
CLASSES = np.array([0, 1, 1, 2], "u1")[OBJECTS]
COLOURS = np.array([(0, 0, 0), (40, 200, 60), (230, 160, 30), (9, 9, 200)], "u1")
PHOTO = np.random.default_rng(0).integers(0, 60, OBJECTS.shape, np.uint8) + 60 * CLASSES
LABELMAP = (
    "# label:color_rgb:parts:actions\r\nbackground:0,0,0::\r\nleaf:40,200,60::\r\nseed:230,160,30::"
)


def indexed(values):
    image = Image.fromarray(values).convert("P")
    image.putpalette(COLOURS.tobytes())
    return image


@pytest.mark.parametrize(
    ("saved", "legend"),
    [
        (COLOURS.take, {"labelmap.txt": LABELMAP}),
        (indexed, {"labelmap.txt": LABELMAP}),
        (indexed, {"class_names.txt": "_background_\nleaf\nseed\n"}),
        (np.asarray, {"labelmap.txt": LABELMAP}),
    ],
)
def test_voc_gives_each_object_once_with_its_class(tmp_path, saved, legend):
    def mask(values):
        return encoded(COLOURS[values] if saved == COLOURS.take else saved(values))

    files = {"SegmentationObject/a.png": mask(OBJECTS), "SegmentationClass/a.png": mask(CLASSES)}
    files |= {"JPEGImages/a.jpg": encoded(PHOTO, "JPEG"), "ImageSets/Segmentation/all.txt": "a\n"}
    write(tmp_path, files | legend)
    assert sorted(labels_of(tmp_path).values()) == ["leaf", "leaf", "seed"]
    for labelled in (True, False):
        found = outcomes(tmp_path, labelled=labelled).values()
        masks = {placed(each, OBJECTS.shape).tobytes() for each in found}
        assert masks == {(value == OBJECTS).tobytes() for value in (1, 2, 3)}
    # Without the objects, the leaves that touch are one piece.
    assert list(labels_of(tmp_path / "SegmentationClass").values()) == ["leaf", "seed"]


@pytest.mark.parametrize(
    ("legend", "pixels"),
    [
        ({"_classes.csv": "Pixel Value, Class\n0, background\n1, leaf\n2, seed\n"}, CLASSES),
        ({"_classes.csv": "Class;Pixel value\r\nleaf;100\r\nseed;200\r\n"}, CLASSES * 100),
        (
            {"class_dict.csv": "name,r,g,b\nVoid,0,0,0\nleaf,40,200,60\nseed,230,160,30"},
            COLOURS[CLASSES],
        ),
        ({"_classes.csv": "Pixel Value,Class\n0.0,Hintergrund\n1.0,leaf\n2.0,seed"}, CLASSES),
        ({"label_colors.txt": "40 200 60\tleaf\n230 160 30\tseed\n"}, COLOURS[CLASSES]),
    ],
)
def test_a_legend_says_that_pixel_values_are_classes(tmp_path, legend, pixels):
    files = {"1_mask.png": encoded(np.hstack([pixels, pixels])), "1.jpg": encoded(PHOTO, "JPEG")}
    write(tmp_path / "train", files | legend)
    assert list(labels_of(tmp_path).values()) == ["leaf", "seed", "leaf", "seed"]
    assert sorted(labels_of(tmp_path, instances="no").values()) == ["leaf", "seed"]
    write(tmp_path / "train", {"2_mask.png": encoded(OBJECTS * 7)})
    assert "does not name" in outcomes(tmp_path, labelled=True)["train/2_mask.png", ""]


def test_values_without_a_legend_are_classes_when_asked(tmp_path):
    write(tmp_path, {f"{n}.png": encoded(FLAG * np.uint8(n % 2 + 1)) for n in range(3)})
    assert list(labels_of(tmp_path, labels_from="values").values()) == ["1", "2", "1"]
    write(tmp_path, {"classes.txt": "background\nleaf\nseed\n"})
    assert list(labels_of(tmp_path, labels_from="values").values()) == ["leaf", "seed", "leaf"]


@pytest.mark.parametrize(
    ("results", "count"),
    [
        ({"well_cp_masks.png": OBJECTS, "well_flows.tif": PHOTO, "well_outlines.png": PHOTO}, 3),
        ({"masks/well_cp_masks.tif": OBJECTS}, 3),
        ({"well_stardist.png": OBJECTS}, 3),
        ({"well_Object Identities.tif": OBJECTS, "well_Probabilities.tif": PHOTO}, 3),
        ({"well_Simple Segmentation.png": 1 + (OBJECTS > 0).astype("u1")}, 2),
    ],
)
def test_masks_are_read_and_the_micrographs_beside_them_are_not(tmp_path, results, count):
    for folder in ("control", "treated"):
        for name, pixels in (results | {"well.tif": PHOTO}).items():
            write(tmp_path / folder, {name: encoded(pixels, "PNG" if "png" in name else "TIFF")})
    assert list(labels_of(tmp_path).values()) == ["control"] * count + ["treated"] * count
    assert len(outcomes(tmp_path)) == 2 * count


def test_ilastik_predictions_are_the_classes_of_its_objects(tmp_path):
    masks = {
        "a_Object Identities.png": OBJECTS,
        "a_Object Predictions.png": CLASSES,
        "a.png": PHOTO,
    }
    write(tmp_path, {name: encoded(pixels) for name, pixels in masks.items()})
    assert list(labels_of(tmp_path).values()) == ["1", "1", "2"]


def test_a_table_may_name_the_micrographs_of_masks(tmp_path):
    files = {f"{name}_cp_masks.png": encoded(OBJECTS) for name in ("A1", "B1")}
    write(tmp_path, files | {"plate.csv": "file,label\nA1.tif,x\nB1.tif,y\n"})
    assert "".join(labels_of(tmp_path).values()) == "xxxyyy"
