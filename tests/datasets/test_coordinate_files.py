import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.formats.numbers import number_reader
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError
from tests.datasets.making import HOOK, area_of, is_hook, labels_of, only, outcomes, write

POINTS = np.add(HOOK, (10.25, -2.5))


def rows(pattern, points=POINTS, **fields):
    return "".join(
        pattern.format(x=x, y=y, n=n, **fields) + "\n" for n, (x, y) in enumerate(points, 1)
    )


def commas(text):
    return text.replace(".", ",")


CLEAN = rows("{x} {y}")
SAVED = {
    "spaces": CLEAN,
    "aligned": rows("{x:12.3f}{y:12.3f}"),
    "tabs": rows("{x}\t{y}"),
    "commas": rows("{x},{y}"),
    "commas and spaces": rows("{x}, {y}"),
    "numpy": "# x y\n" + rows("{x:.18e} {y:.18e}"),
    "decimal commas": commas(rows("{x};{y}")),
    "decimal commas and spaces": commas(CLEAN),
    "decimal commas and tabs": commas("X\tY\n" + rows("{x}\t{y}")),
    "quoted decimal commas": "x,y\n" + commas(rows('"{x}","{y}"')),
    "thousands": "x;y\n" + rows("{x:,.2f};{y:,.2f}", POINTS + 1234567),
    "a header": "X,Y\n" + rows("{x},{y}"),
    "a row of units": "x,y\nmm,mm\n" + rows("{x},{y}"),
    "y first": "y,x\n" + rows("{y},{x}"),
    "units": "X (mm);Y (mm)\n" + rows("{x};{y}"),
    "other headings": "V1,V2\n" + rows("{x},{y}"),
    "a pandas index": ",x,y\n" + rows("{n},{x},{y}"),
    "pandas without names": "0,1\n" + rows("{x},{y}", POINTS + 90),
    "r's row names": '"x" "y"\n' + rows('"{n}" {x} {y}'),
    "r's rows of a subset": '"x" "y"\n' + rows('"6{n}" {x} {y}'),
    "a counter": rows("{n} {x} {y}"),
    "a constant z": rows("{x} {y} 0"),
    "a title and a count": "Leaf 7, spring 2024\n\n8\n" + CLEAN,
    "a footer": "x,y\n" + rows("{x},{y}") + "\nTraced by Ann\n",
    "empty rows": "x,y\n,\n" + rows("{x},{y}").replace("\n", "\n\n"),
    "empty cells": rows("{x};{y};;"),
    "excel's separator line": "sep=;\nx;y\n" + rows("{x};{y}"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": ("x,y\n" + rows("{x},{y}")).encode("utf-8-sig"),
    "utf-16": rows("{x}\t{y}").encode("utf-16"),
    "a true minus": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_of_one_outline_reads_as_people_save_it(tmp_path, form):
    assert is_hook(only(write(tmp_path, {"a.txt": SAVED[form]})))


@given(
    st.lists(st.decimals(-(10**7), 10**7, places=2), min_size=1, max_size=9),
    st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]),
)
def test_numbers_read_in_any_locale(numbers, marks):
    texts = [f"{n:,}".translate({ord(","): marks[0], ord("."): marks[1]}) for n in numbers]
    assert list(map(number_reader(texts), texts)) == list(map(float, numbers))


@given(st.text('0123456789 ,.;-e\t"xy#\n', max_size=40), st.integers(0, 8))
def test_any_text_among_the_points_gives_a_shape_or_a_cause(tmp_path_factory, text, place):
    lines = CLEAN.splitlines(keepends=True)
    content = "".join([*lines[:place], text, *lines[place:]])
    found = outcomes(write(tmp_path_factory.mktemp("xy"), {"a.txt": content})).values()
    assert found
    assert all(isinstance(each, str) or each.mask.any() for each in found)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x y\n" + CLEAN.replace("12.25 0.5", "12.25"), "line 6 does not hold one x and one y"),
        ("x y\n" + CLEAN.replace("12.25 0.5", "12.25 O.5"), "line 6 does not hold one x and one y"),
        ("x y\n" + CLEAN.replace("10.25", "#DIV/0!", 1), "line 2 does not hold one x and one y"),
        (CLEAN + "second leaf\n" + CLEAN, "line 9 holds no x and y"),
        ("x,y\n" + commas(rows("{x},{y}")), "line 2 does not hold one x and one y"),
        ("x;y\n" + rows("{x:,.0f};{y:,.0f}", HOOK + 997), "could have decimals or thousands"),
        ("area,length\n3.1,4\n5.5,2\n4.2,7\n", "columns x and y"),
        ("label,x,y\n" + rows("oak,{x},{y}", [*POINTS, *POINTS + 20]), "add a column id"),
        (rows("{x} {y} {x} {y}"), "columns x and y"),
    ],
)
def test_a_file_that_could_be_misread_is_skipped_with_its_cause(tmp_path, text, cause):
    assert cause in only(write(tmp_path, {"a.txt": text}))


def long_table(header, pattern, names=("a1", "a2", "b1"), labels=("oak", "oak", "ash")):
    shapes = zip(names, labels, strict=True)
    return header + "".join(rows(pattern, id=name, label=label) for name, label in shapes)


def test_a_few_corners_from_left_to_right_are_an_outline(tmp_path):
    shape = only(write(tmp_path, {"a.txt": "0 0\n1 2\n3 2\n4 0\n"}))
    assert area_of(shape) == pytest.approx(6, rel=0.01)


def sorted_by(text, column):
    header, *lines = text.splitlines()
    return "\n".join([header, *sorted(lines, key=lambda line: line.split(",")[column])])


NUMBERED = long_table("id,species,point,x,y\n", "{id},{label},{n},{x},{y}")
LONG = {
    "clean": long_table("id,label,x,y\n", "{id},{label},{x},{y}"),
    "as excel saves it": commas(long_table("X;Y;Specimen;Class\r\n", "{x};{y};{id};{label}\r")),
    "a row counter": long_table(",name,x,y,species\n", "{n},{id},{x},{y},{label}"),
    "a flag for each point": long_table("id,label,x,y,seen\n", "{id},{label},{x},{y},{n:1.0e}"),
    "a slip in one row": NUMBERED.replace("a2,oak,3", "a2,Oak,3"),
    "names in first rows only": re.sub(r"\w+,\w+(?=,[2-8],)", ",", NUMBERED),
    "labels in first rows only": re.sub(r"\w+(?=,[2-8],)", "", NUMBERED),
    "sorted by point": sorted_by(NUMBERED, 2),
    "sorted by x": sorted_by(NUMBERED, 3),
    "other headings": long_table("Probe;x;y\n", "{label}{id[1]};{x};{y}"),
    "no header": long_table("", "{label}{id[1]} {x} {y}"),
    "ids that start again": long_table("id,species,x,y\n", "{id[1]},{label},{x},{y}"),
}


@pytest.mark.parametrize("form", LONG)
def test_a_long_table_holds_a_shape_for_each_id(tmp_path, form):
    write(tmp_path, {"all.csv": LONG[form]})
    assert list(labels_of(tmp_path).values()) == ["oak", "oak", "ash"]
    assert [is_hook(each) for each in outcomes(tmp_path).values()] == [True] * 3


def test_ids_may_start_again_under_any_other_column(tmp_path):
    write(tmp_path, {"a.csv": long_table("id,site,x,y\n", "{id[1]},{label},{x},{y}")})
    assert [item for _, item in outcomes(tmp_path)] == ["oak/1", "oak/2", "ash/1"]


def test_any_column_may_give_the_ids_the_labels_or_the_groups(tmp_path):
    write(tmp_path, {"all.csv": long_table("tag,site,x,y\n", "{id},{label},{x},{y}")})
    reading = Reading(name_column="tag", label_column="Site", groups="tag")
    with open_dataset([tmp_path], reading) as dataset:
        found = [(each.item, each.label, each.group) for each in dataset.entries]
    assert found == [("a1", "oak", "a1"), ("a2", "oak", "a2"), ("b1", "ash", "b1")]


def test_a_table_labels_outlines_by_id_or_by_file(tmp_path):
    table = "id,label\n3,ash\n1,oak\n2,elm\n"
    write(
        tmp_path / "long", {"a.csv": long_table("id,x,y\n", "{id},{x},{y}", "123"), "b.csv": table}
    )
    write(tmp_path / "each", {"1.txt": CLEAN, "2.csv": CLEAN, "3.xy": CLEAN, "b.csv": table})
    for folder in tmp_path.iterdir():
        assert list(labels_of(folder).values()) == ["oak", "elm", "ash"]


@pytest.mark.parametrize(
    "table",
    [
        "file,x,y,label\n" + rows("{n}.png,{x},{y},c{n:1.0e}"),
        "id,lat,lon,species\n" + rows("{n},{y},{x},oak"),
        rows("{n} 1"),
    ],
)
def test_a_table_with_a_row_for_each_image_is_no_outline(tmp_path, table):
    write(write(tmp_path, [f"{n}.png" for n in range(1, 9)]), {"labels.txt": table})
    found = labels_of(tmp_path)
    assert list(found) == [f"{n}.png" for n in range(1, 9)]
    assert all(found.values())


def test_images_with_outlines_of_the_same_names_need_the_option(tmp_path):
    write(write(tmp_path, "1.png 2.png 3.png"), {f"{n}.txt": CLEAN for n in (1, 2, 3)})
    with pytest.raises(DatasetError, match="--shapes-from images or --shapes-from outlines"):
        labels_of(tmp_path)
    assert list(labels_of(tmp_path, shapes_from="outlines")) == ["1.txt", "2.txt", "3.txt"]
    assert list(labels_of(tmp_path, shapes_from="images")) == ["1.png", "2.png", "3.png"]
    assert len(labels_of(tmp_path, shapes_from="all")) == 6


def test_headings_give_the_unit_and_the_axes(tmp_path):
    write(tmp_path, {"a.csv": "x [µm],y [µm]\n" + rows("{x},{y}")})
    assert only(tmp_path).placement.unit == "um"
    write(tmp_path, {"a.csv": "row,col\n" + rows("{y},{x}")})
    assert is_hook(only(tmp_path), upside_down=True)
    assert is_hook(only(tmp_path, y_axis="up"))


def specimen(points=POINTS, head="LM=0\nOUTLINES=1", tail="ID=0", pattern="{x} {y}"):
    return f"{head}\nPOINTS={len(points)}\n{rows(pattern, points)}{tail}\n"


DENSE = np.vstack(
    [
        np.linspace(a, b, 8, endpoint=False)
        for a, b in zip(POINTS, np.roll(POINTS, -1, 0), strict=True)
    ]
)
TPS = {
    "an outline": specimen(),
    "with landmarks": specimen(head="LM=2\n1 2\n3 4\nOUTLINES=1"),
    "small letters and spaces": specimen().lower().replace("=", " = "),
    "windows and decimal commas": commas(specimen()).replace("\n", "\r\n"),
    "a closed curve": specimen(DENSE, "LM=0\nCURVES=1"),
    "curves end to end": specimen(DENSE[:30], "LM=0\nCURVES=2", specimen(DENSE[:29:-1], "")),
    "with an open curve": specimen(DENSE, "LM=0\nCURVES=2", specimen(DENSE[:20] / 3, "")),
    "a scale": specimen(POINTS * 40, tail="SCALE=0,025"),
}


@pytest.mark.parametrize("form", TPS)
def test_tps_outlines_and_closed_curves_are_shapes(tmp_path, form):
    assert is_hook(only(write(tmp_path, {"a.TPS": TPS[form]})))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"LM=8\n{CLEAN}ID=1\n", "landmarks alone"),
        (specimen(DENSE[:30], "LM=0\nCURVES=1", "ID=1"), "curves are open"),
        (specimen(tail="ID=1").replace("POINTS=8", "POINTS=9"), "POINTS=9, but 16 numbers"),
        (specimen(tail="ID=1\nSCALE=big"), "SCALE=big"),
        (specimen(head="LM3=0\nCURVES=1", tail="ID=1"), "three dimensions"),
    ],
)
def test_a_bad_specimen_is_named_and_the_others_go_on(tmp_path, text, cause):
    found = outcomes(write(tmp_path, {"a.tps": text + specimen(tail="ID=2")}))
    assert cause in found[(tmp_path / "a.tps").as_posix(), "1"]
    assert is_hook(found[(tmp_path / "a.tps").as_posix(), "2"])


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 500)), min_size=2, max_size=4))
def test_each_specimen_has_its_own_size_and_scale(tmp_path_factory, sizes):
    text = "".join(specimen(HOOK * size, tail=f"SCALE={scale}e-2") for size, scale in sizes)
    found = outcomes(write(tmp_path_factory.mktemp("tps"), {"a.tps": text})).values()
    expected = [12 * (size * scale / 100) ** 2 for size, scale in sizes]
    assert list(map(area_of, found)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "table",
    [
        "photo,label\n2,ash\n1,oak\n",
        "ID,label\n1,ash\n0,oak\n",
        "image,label\nC:\\pots\\1.jpg,oak\n2.JPG,ash\n",
        "label\noak\nash\n",
    ],
)
def test_a_table_names_specimens_by_image_by_id_or_in_order(tmp_path, table):
    text = specimen(tail="IMAGE=1.jpg\nID=0") + specimen(tail="IMAGE=2.jpg\nID=1")
    write(write(tmp_path, "1.jpg 2.jpg"), {"a.tps": text, "t.csv": table})
    assert labels_of(tmp_path) == {"a.tps:0": "oak", "a.tps:1": "ash"}
