import base64
import json
import zipfile

import numpy as np
import pytest
import roifile
import shapefile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.errors import DatasetError
from tests.datasets.making import (
    FLAG,
    HOOK,
    area_of,
    encoded,
    is_hook,
    labels_of,
    only,
    outcomes,
    placed,
    write,
)

RING = (HOOK * 10 + 20).tolist()
SQUARE = np.array([(0, 0), (4, 0), (4, 4), (0, 4), (0, 0)])


def by_item(path, **options):
    return {item: each for (_, item), each in outcomes(path, labelled=True, **options).items()}


def labelme(*shapes):
    keys = ("label", "shape_type", "points", "group_id", "mask")
    shapes = [dict(zip(keys, each, strict=False)) for each in shapes]
    size = {"imageHeight": 100, "imageWidth": 200}
    return json.dumps({"shapes": shapes, "imagePath": "..\\photos\\a.jpg", **size})


def test_labelme_gives_its_regions_and_names_what_is_none(tmp_path):
    text = labelme(
        ("hook", "polygon", RING),
        ("pair", "polygon", SQUARE.tolist(), 7),
        ("box", "rectangle", [[9, 9], [3, 5]]),
        ("pair", "polygon", (SQUARE + 6).tolist(), 7),
        ("disc", "circle", [[50, 50], [53, 54]]),
        ("tip", "point", [[1, 1]], 7),
        ("vein", "linestrip", RING),
        ("__ignore__", "polygon", RING),
        ("flag", "mask", [[5, 3], [40, 30]], None, base64.b64encode(encoded(FLAG)).decode()),
    )
    write(write(tmp_path, "photos/a.jpg photos/b.jpg"), {"marks/a.json": text})
    assert list(labels_of(tmp_path).values()) == ["hook", "pair", "box", "disc", "flag"]
    found = by_item(tmp_path)
    assert is_hook(found["1"], 1200, upside_down=True)
    assert [area_of(found[n]) for n in "235"] == pytest.approx([32, 24, 25 * np.pi], rel=0.01)
    assert [found[n].split(",")[0] for n in "67"] == ["it is a point", "it is a line"]
    assert "__ignore__" in found["8"]
    assert np.array_equal(placed(found["9"], (31, 41))[3:, 5:], FLAG)
    assert (found["2"].mask[0].any(), found["1"].mask[0].any()) == (True, False)


def yolo_line(kind, points=RING, size=(200, 100)):
    return f"{kind} {' '.join(map(str, (np.array(points) / size).ravel()))}"


def yolo_set(folder, lines, names="names:\n  0: no\n  1: '007'\n", layout="{}/train", **image):
    photo = encoded(np.zeros((100, 200), "u1"), "JPEG", **image)
    files = {f"{layout.format('images')}/a.jpg": photo, f"{layout.format('labels')}/a.txt": lines}
    return write(folder, files | {"data.yaml": f"train: images/train\n{names}"})


@pytest.mark.parametrize("layout", ["{}/train", "train/{}", "{}"])
@pytest.mark.parametrize("names", ["names:\n  0: no\n  1: '007'\n", "nc: 2\r\nnames: [no, 007]"])
def test_yolo_gives_outlines_in_pixels_however_it_is_named(tmp_path, layout, names):
    lines = f"{yolo_line(1)}\r\n\r\n{yolo_line(0)} 0.93\r\n0 0.5 0.5 0.1 0.1\r\n"
    yolo_set(tmp_path, lines, names, layout)
    for path in (tmp_path, tmp_path / "data.yaml", next(tmp_path.rglob("a.txt"))):
        assert list(labels_of(path).values()) == ["007", "no"]
        first, second, box = outcomes(path).values()
        assert is_hook(first, 1200, upside_down=True)
        assert np.array_equal(first.mask, second.mask)
        assert "bounding box" in box


@given(st.integers(8, 300), st.integers(8, 300), st.booleans())
def test_yolo_shares_are_of_the_image_as_it_is_shown(tmp_path_factory, width, height, turned):
    folder = yolo_set(tmp_path_factory.mktemp("yolo"), yolo_line(0, HOOK, (width, height)))
    exif = Image.Exif()
    exif[0x0112] = 6 if turned else 1
    pixels = np.zeros((width, height) if turned else (height, width), "u1")
    write(folder, {"images/train/a.jpg": encoded(pixels, "JPEG", exif=exif)})
    assert is_hook(only(folder), upside_down=True)


def test_yolo_without_its_image_or_with_keypoints_is_refused(tmp_path):
    yolo_set(tmp_path, yolo_line(0), "names: [a]\nkpt_shape: [4, 2]\n")
    assert "keypoints" in only(tmp_path / "labels")
    with pytest.raises(DatasetError, match="not valid YAML"):
        labels_of(yolo_set(tmp_path, yolo_line(0), "names:\n\t0: a"))
    (yolo_set(tmp_path, yolo_line(0)) / "images/train/a.jpg").unlink()
    assert "this image is not under images/" in only(tmp_path)


def roi(kind, name, **fields):
    region = roifile.ImagejRoi.frompoints(np.array(RING, int), name=name)
    region.roitype = roifile.ROI_TYPE[kind]
    if kind in ("RECT", "OVAL"):
        region = roifile.ImagejRoi(roitype=region.roitype, name=name, bottom=30, right=20)
    for field, value in fields.items():
        setattr(region, field, value)
    return region


def test_imagej_regions_are_read_alone_or_zipped_beside_their_image(tmp_path):
    path = np.array([0, 0, 0, 1, 9, 0, 1, 9, 9, 1, 0, 9, 4, 0, 1, 1, 2, 4, 7, 7, 1, 4], "f4")
    regions = [
        *(roi(kind, kind) for kind in ("POLYGON", "FREEHAND", "TRACED", "RECT", "OVAL")),
        roi("RECT", "round", rounded_rect_arc_size=10),
        roi("RECT", "holed", multi_coordinates=path, shape_roi_size=len(path)),
        *(roi(kind, kind) for kind in ("POINT", "POLYLINE")),
    ]
    roifile.roiwrite(write(tmp_path, "a.png") / "RoiSet.zip", regions)
    found = by_item(tmp_path, labels_from="none")
    assert all(is_hook(found[k], 1200, upside_down=True) for k in ("POLYGON", "FREEHAND", "TRACED"))
    areas = [area_of(found[name]) for name in ("RECT", "OVAL", "round", "holed")]
    assert areas == pytest.approx([600, 150 * np.pi, 500 + 25 * np.pi, 81 - 12], rel=0.01)
    assert [found[k].split(",")[0] for k in ("POINT", "POLYLINE")] == [
        "it is a point",
        "it is a line",
    ]
    regions[0].tofile(tmp_path / "one.roi")
    assert is_hook(only(tmp_path / "one.roi"), 1200, upside_down=True)


def test_imagej_regions_take_labels_from_folders_names_or_groups(tmp_path):
    for name in ("a", "b"):
        (tmp_path / "set" / name).mkdir(parents=True)
        regions = [roi("POLYGON", f"000{n}-0040") for n in (1, 2)]
        roifile.roiwrite(tmp_path / "set" / name / "RoiSet.zip", regions)
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in tmp_path.glob("set/*/*"):
            archive.write(path, path.relative_to(tmp_path))
    assert [
        *labels_of(tmp_path / "set").values(),
        *labels_of(tmp_path / "set.zip").values(),
    ] == list("aabb") * 2
    roifile.roiwrite(tmp_path / "n.zip", [roi("POLYGON", n) for n in ("oak-1", "oak-2", "ash-1")])
    assert list(labels_of(tmp_path / "n.zip").values()) == ["oak", "oak", "ash"]
    roifile.roiwrite(tmp_path / "g.zip", [roi("POLYGON", f"r{n}", group=n) for n in (1, 2)])
    assert list(labels_of(tmp_path / "g.zip").values()) == ["1", "2"]


def feature(coordinates, kind="Polygon", **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features, **members):
    document = {"type": "FeatureCollection", "features": features, **members}
    return json.dumps(document, default=np.ndarray.tolist)


@pytest.mark.parametrize("bare", [False, True])
def test_qupath_gives_classes_holes_and_parts_with_y_down(tmp_path, bare):
    def annotation(*geometry, **classification):
        return feature(*geometry, objectType="annotation", classification=classification or None)

    text = collection(
        annotation([RING], name="Tumor"),
        annotation([[SQUARE, SQUARE / 2 + 1], [SQUARE + 9]], "MultiPolygon", names=["A", "B"]),
        annotation([RING]),
        annotation(RING, "LineString", name="Tumor"),
    )
    write(tmp_path, {"a.geojson": json.dumps(json.loads(text)["features"]) if bare else text})
    assert list(labels_of(tmp_path).values()) == ["Tumor", "A: B", None]
    found = by_item(tmp_path)
    assert is_hook(found["1"], 1200, upside_down=True)
    assert area_of(found["2"]) == pytest.approx(28, rel=0.01)
    assert "it is a line" in found["4"]


@pytest.mark.parametrize("west", [10, 179.998])
def test_degrees_do_not_squash_a_shape(tmp_path, west):
    ring = (HOOK - (0, 2)) * (0.002, 0.001) + (west, 60)
    ring[:, 0] = (ring[:, 0] + 180) % 360 - 180
    shape = only(write(tmp_path, {"a.json": collection(feature([ring]))}))
    assert is_hook(shape, 12e-6)
    assert shape.mask.shape[1] / shape.mask.shape[0] == pytest.approx(5 / 4, rel=0.02)


def test_a_collection_is_the_union_of_its_polygons(tmp_path):
    holed = [(SQUARE + 200).tolist(), (SQUARE / 2 + 201).tolist()]
    parts = [
        {"type": "Polygon", "coordinates": holed},
        {"type": "MultiPolygon", "coordinates": []},
        {"type": "MultiPolygon", "coordinates": [[], [(SQUARE + 203).tolist()]]},
    ]
    write(tmp_path, {"a.geojson": json.dumps({"type": "GeometryCollection", "geometries": parts})})
    assert area_of(only(tmp_path / "a.geojson")) == pytest.approx(12 + 16 - 1, rel=0.02)


def test_other_coordinates_are_planar(tmp_path):
    projected = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}}
    for name, text, reading in (
        ("far", collection(feature([np.add(HOOK, (0, 91))])), {}),
        ("named", collection(feature([np.add(HOOK, (0, 60))]), **projected), {}),
        ("asked", collection(feature([np.add(HOOK, (0, 60))])), {"coordinates": "planar"}),
    ):
        assert is_hook(only(write(tmp_path / name, {"a.geojson": text}), **reading))


def test_any_property_may_give_the_labels_or_join_a_table(tmp_path):
    lakes = [
        feature([RING], code=f"L{n}", depth=n % 2, info={"use": "ab"[n > 1]}) for n in range(3)
    ]
    write(tmp_path, {"set/a.geojson": collection(*lakes), "t.csv": "code,label\nL2,x\nL0,y\n"})
    with open_dataset([tmp_path / "set"]) as dataset:
        assert "one of: code, depth, info.use" in dataset.notes[-1]
    for reading, expected in (
        ({"label_column": "depth"}, ["0", "1", "0"]),
        ({"label_column": "info.use"}, ["a", "a", "b"]),
        ({"labels": tmp_path / "t.csv", "name_column": "code"}, ["y", None, "x"]),
    ):
        assert list(labels_of(tmp_path / "set", **reading).values()) == expected
    with pytest.raises(DatasetError, match=r"no property 'kind'.*code, depth"):
        labels_of(tmp_path / "set", label_column="kind")


@given(st.recursive(st.none() | st.integers(0, 9) | st.text("a", max_size=1), st.lists))
def test_a_damaged_feature_spoils_no_other(tmp_path_factory, coordinates):
    text = collection(feature(coordinates), feature([HOOK + 200]))
    found = by_item(write(tmp_path_factory.mktemp("map"), {"a.geojson": text}))
    assert len(found) == 2
    assert is_hook(found["2"])


def test_a_stray_outline_does_not_replace_a_set_of_images(tmp_path):
    write(write(tmp_path, "a/1.png b/1.png"), {"site.geojson": collection(feature([RING]))})
    assert "--shapes-from outlines" in outcomes(tmp_path, labelled=True)["site.geojson", ""]


METRES = 'PROJCS["UTM",GEOGCS["WGS 84",UNIT["Degree",0.017]],UNIT["Meter",1.0]]'


def test_a_shapefile_is_read_with_its_attributes_and_its_projection(tmp_path):
    with shapefile.Writer(tmp_path / "lakes", encoding="cp1252") as writer:
        writer.field("class", "C")
        writer.poly([(np.add(HOOK, (0, 58)))[::-1].tolist()])
        writer.poly([SQUARE[::-1].tolist(), (SQUARE / 2 + 1).tolist(), (SQUARE[::-1] + 9).tolist()])
        writer.null()
        for name in ("étang", "mare", ""):
            writer.record(name)
    with pytest.raises(DatasetError, match="give a shapefile its"):
        labels_of(tmp_path)
    write(tmp_path, {"lakes.cpg": "1252", "lakes.prj": METRES})
    for path in (tmp_path, tmp_path / "lakes.shp"):
        assert list(labels_of(path).values()) == ["étang", "mare"]
        hook, holed, nothing = outcomes(path).values()
        assert (is_hook(hook), hook.placement.unit) == (True, "m")
        assert area_of(holed) == pytest.approx(28, rel=0.01)
        assert "no geometry" in nothing
    write(tmp_path, {"lakes.prj": 'GEOGCS["GCS_WGS_1984",UNIT["Degree",0.017]]'})
    assert is_hook(by_item(tmp_path)["0"], 6)
