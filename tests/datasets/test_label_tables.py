import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.entry import ObjectRow
from shapeyard.datasets.options import Reading
from shapeyard.errors import DatasetError
from tests.datasets.making import HOOK, is_hook, labels_of, only, outcomes, write
from tests.datasets.spreadsheets import ods, xlsx

IMAGES = "images/01.png images/02.png images/03.png images/04.png"
CLEAN = "file,label\n01.png,oak\n02.png,érable\n03.png,oak\n04.png,007\n"
LABELS = ["oak", "érable", "oak", "007"]
ROWS = CLEAN.partition("\n")[2]


def columns(header, pattern):
    rows = (pattern.format(n=n, label=label, down=4 - n) for n, label in enumerate(LABELS, 1))
    return "\n".join([header, *rows])


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n,\n\n"),
    "a title": "Leaf labels, spring 2024\nExported by Ann\n\n" + CLEAN,
    "a footer": CLEAN + "\nTotal,4\n",
    "no header": ROWS,
    "another language": "Datei;Art\n" + ROWS.replace(",", ";"),
    "letter case": "FILE,Label\n" + ROWS.replace("png", "PNG"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "quotes and spaces": columns('"file", "label"', '"0{n}.png", " {label} "'),
    "no suffix": CLEAN.replace(".png", ""),
    "another suffix": CLEAN.replace(".png", ".jpg"),
    "zeros dropped": columns("id,species", "{n},{label}"),
    "ids as floats": columns("id,species", "{n}.0,{label}"),
    "folders": columns("path,class", "./images/0{n}.png,{label}"),
    "windows paths": columns("path,class", "C:\\old\\images\\0{n}.png,{label}"),
    "label first": columns("Species Name,Image ID", "{label},{n}"),
    "a pandas index": columns(",id,label", "{down},{n},{label}"),
    "r's row names": columns('"file","label"', '"{n}","0{n}.png","{label}"'),
    "class ids and names": "file,class_id,class_name\n1,0,oak\n2,1,érable\n3,0,oak\n4,2,007\n",
    "many measurements": columns("id,species" + ",m" * 192, "{n},{label}" + ",{down}" * 192),
    "decimal commas": columns("id;area;species", "{n};{n},5;{label}"),
    "other words": columns("file,site,label,notes", "0{n}.png,s{down},{label},fine"),
    "repeated rows": CLEAN + ROWS,
    "rows for absent files": "file,label\n99.png,elm\n" + ROWS,
    "another encoding in an unused column": columns("id,label,by", "{n},{label},@")
    .encode()
    .replace(b"@", b"\xe9"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_labels(tmp_path, form):
    write(write(tmp_path, IMAGES), {"sheet 1.csv": SAVED[form]})
    assert list(labels_of(tmp_path).values()) == LABELS


@given(
    st.lists(
        st.text("ab 0,;|\t\"'=<é猫", min_size=1).map(str.strip).filter(bool), min_size=4, max_size=4
    ),
    st.sampled_from(",;\t|"),
)
def test_any_labels_survive_any_separator(tmp_path_factory, labels, delimiter):
    text = io.StringIO()
    rows = [("file", "label"), *zip(IMAGES.split(), labels, strict=True)]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    folder = write(write(tmp_path_factory.mktemp("set"), IMAGES), {"t.csv": text.getvalue()})
    assert list(labels_of(folder).values()) == labels


def test_a_kaggle_download_is_a_partly_labelled_set(tmp_path):
    tables = {
        "train.csv": "id,species,margin1\n1,oak,0.5\n2,elm,0\n3,NA,0.1\n",
        "test.csv": "id,margin1,margin2\n4,0.25,0\n",
        "sample_submission.csv": "id,species\n4,oak\n",
    }
    write(write(tmp_path, IMAGES), tables)
    assert list(labels_of(tmp_path).values()) == ["oak", "elm", None, None]


def test_numeric_labels_are_not_taken_for_numeric_names(tmp_path):
    write(write(tmp_path, "0.png 1.png 2.png 3.png"), {"t.txt": "1 0\n0 1\n1 2\n0 3\n"})
    assert list(labels_of(tmp_path).values()) == ["1", "0", "1", "0"]


@pytest.mark.parametrize(
    "tables",
    [
        {"train.csv": "id,label\n1,a\n2,b\n", "test.csv": "id,label\n1,c\n"},
        {"train/labels.csv": "id,label\n1,a\n2,b\n", "test/labels.csv": "id,label\n1,c\n"},
        {"all.csv": "id,label\ntrain/1,a\ntrain/2,b\ntest/1,c\ntrain/3,d\n"},
    ],
)
def test_equal_names_in_train_and_test_are_told_apart(tmp_path, tables):
    write(write(tmp_path, "train/1.png train/2.png test/1.png test/2.png test/3.png"), tables)
    assert list(labels_of(tmp_path).values()) == ["c", None, None, "a", "b"]


def test_a_table_of_labels_beats_folders_and_a_table_of_anything_else_does_not(tmp_path):
    write(tmp_path, "a/1.png a/2.png b/3.png")
    write(tmp_path, {"meta.csv": "file,site,area\n1,x,0.5\n2,y,0.1\n3,x,0.2\n"})
    assert list(labels_of(tmp_path).values()) == ["a", "a", "b"]
    write(tmp_path, {"fixed.csv": "file,label\n1,p\n2,q\n3,q\n"})
    assert list(labels_of(tmp_path).values()) == ["p", "q", "q"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN + "01.png,elm\n", "line 6: images/01.png is 'elm' here but 'oak'"),
        (CLEAN.encode("cp1252"), "line 3: the text is not UTF-8"),
        (CLEAN.replace(",oak", ',"oak', 1), "is a quote unclosed"),
        ("file,site,sex\n1,x,f\n2,x,m\n3,y,f\n4,y,m\n", "column site or sex .* --label-column"),
        ("file,class,species\n1,x,f\n2,x,m\n3,y,f\n4,y,m\n", "--label-column"),
        ("1,2,a\n2,1,a\n3,4,b\n4,3,b\n", "--name-column"),
    ],
)
def test_an_ambiguous_table_stops_with_the_cause(tmp_path, table, message):
    write(write(tmp_path, IMAGES), {"t.csv": table})
    with pytest.raises(DatasetError, match=message):
        labels_of(tmp_path)


def test_a_name_that_fits_two_files_stops(tmp_path):
    write(write(tmp_path, "x/1.png y/1.png"), {"t.csv": "file,label\n1.png,a\n"})
    with pytest.raises(DatasetError, match=r"could be x/1\.png or y/1\.png"):
        labels_of(tmp_path)


def test_columns_can_be_named_or_numbered(tmp_path):
    write(write(tmp_path, IMAGES), {"t.csv": "a,b,site,sex\n1,2,x,f\n2,1,x,m\n3,4,y,f\n4,3,y,m\n"})
    assert "".join(labels_of(tmp_path, name_column="B", label_column="4").values()) == "mfmf"


@pytest.mark.parametrize(
    ("table", "reading", "message"),
    [
        (None, {}, "No such file"),
        ("", {}, "no table has a column that names these files"),
        ("file,label\nx.png,a\n", {}, "no column"),
        (CLEAN, {"label_column": "kind"}, "no column 'kind'.*file, label"),
        (CLEAN, {"name_column": "path"}, "no column 'path'.*file, label"),
        (CLEAN, {"groups": "writer"}, "no column 'writer' for --groups"),
    ],
)
def test_a_named_table_or_column_that_is_of_no_use_is_an_error(tmp_path, table, reading, message):
    write(write(tmp_path, IMAGES), {} if table is None else {"t.csv": table})
    with pytest.raises(DatasetError, match=message):
        labels_of(tmp_path / "images", labels=tmp_path / "t.csv", **reading)


@pytest.mark.parametrize(
    "table", ["file,Writer\n1,ann\n2,bob\n3,\n", "file,label,writer\n1,a,ann\n2,a,bob\n3,b,\n"]
)
def test_groups_come_from_a_column_wherever_the_labels_come_from(tmp_path, table):
    write(write(tmp_path, "a/1.png a/2.png b/3.png"), {"t.csv": table})
    with open_dataset([tmp_path], Reading(groups="writer")) as dataset:
        found = [(entry.label, entry.group) for entry in dataset.entries]
        assert found == [("a", "ann"), ("a", "bob"), ("b", None)]
        assert dataset.skipped == []


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("id,label\n1,0.0\n2,1.0\n3,1\n4,\n", ["0", "1", "1", None]),
        ("id,label\n1,oak\n2,oak\n3,Oak.\n4,\uff4f\uff41\uff4b\n", ["oak"] * 4),
        (
            "id,genus,species\n1,Salix,alba\n2,Abies,alba\n3,Abies,Abies alba\n4,Abies,NA\n",
            ["Salix alba", "Abies alba", "Abies alba", None],
        ),
        ("id,part\n1,train\n2,train\n3,val\n4,test\n", [None] * 4),
        ("id,day\n1,2024-01-02\n2,2024-01-02\n3,5/1/2024\n4,5/1/2024\n", [None] * 4),
        ("source,item,label,confidence,familiarity\n1,,a,1,1\n2,,b,1,1\n", [None] * 4),
    ],
)
def test_a_label_is_what_the_table_means(tmp_path, table, expected):
    write(write(tmp_path, IMAGES), {"t.csv": table})
    assert list(labels_of(tmp_path).values()) == expected


def test_a_lone_column_of_measurements_gives_no_labels(tmp_path):
    write(tmp_path, [f"{n}.png" for n in range(8)])
    write(tmp_path, {"t.csv": "file,area\n" + "".join(f"{n}.png,10{n}\n" for n in range(8))})
    assert set(labels_of(tmp_path).values()) == {None}


def test_a_row_that_names_a_photograph_labels_its_mask(tmp_path):
    write(tmp_path, "images/img_1.jpg images/img_2.jpg masks/1_mask.png masks/2_mask.png")
    write(tmp_path, {"t.csv": "file,label\nimages/img_1.jpg,a\nimages/img_2.jpg,b\n"})
    assert labels_of(tmp_path) == {"masks/1_mask.png": "a", "masks/2_mask.png": "b"}


def test_a_table_about_a_few_files_does_not_silence_class_folders(tmp_path):
    write(write(tmp_path, "a/1.png a/2.png b/3.png b/4.png"), {"t.csv": "file,label\n1.png,b\n"})
    with pytest.raises(DatasetError, match=r"only 1 of 4 shapes.*--labels-from folders"):
        labels_of(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (columns("file,length,species", "0{n}.png,3,5,{label}"), "line 2: the row has more cells"),
        (columns("file,label", "0{n}.png,Acer, {label}"), "line 2: the row has more cells"),
        (columns("file,label,species", "0{n}.png,tag{n},{label}"), "column label or species"),
        (columns("file,class,genus", "0{n}.png,Insecta,{label}"), "column class or genus"),
    ],
)
def test_a_table_that_would_give_the_wrong_classes_stops(tmp_path, text, message):
    write(write(tmp_path, IMAGES), {"labels.csv": text})
    with pytest.raises(DatasetError, match=message):
        labels_of(tmp_path)


@pytest.mark.parametrize(
    ("given", "read"),
    [("oak ? ash -", ["oak", None, "ash", None]), ("a ? 7 -", ["a", "?", "7", "-"])],
)
def test_a_question_mark_or_a_dash_is_a_class_only_among_characters(tmp_path, given, read):
    rows = (f"0{number}.png,{label}" for number, label in enumerate(given.split(), 1))
    write(write(tmp_path, IMAGES), {"labels.csv": "\n".join(["file,label", *rows])})
    assert list(labels_of(tmp_path).values()) == read


@pytest.mark.parametrize(
    ("sizes", "classes"),
    [
        ({"AaBb": 9, "aabb": 3, "Aabb": 3}, 3),
        ({"ℝ": 9, "R": 1}, 2),
        ({"Oak": 5, "oak": 5}, 2),
        ({"oak": 12, "Oak": 2, "OAK": 1}, 1),
        ({"McIntosh": 9, "Mcintosh": 1}, 1),
        ({"red oak": 3, "red  oak": 3}, 1),
    ],
)
def test_only_a_rare_slip_of_case_is_forgiven(tmp_path, sizes, classes):
    labels = [label for label, size in sizes.items() for _ in range(size)]
    table = "file,label\n" + "".join(f"{n}.png,{label}\n" for n, label in enumerate(labels))
    write(write(tmp_path, [f"{n}.png" for n in range(len(labels))]), {"t.csv": table})
    assert set(labels_of(tmp_path).values()) == set(list(sizes)[:classes])


@pytest.mark.parametrize(("suffix", "saved"), [("xlsx", xlsx), ("ods", ods)])
def test_labels_come_from_every_sheet_that_names_the_files(tmp_path, suffix, saved):
    sheets = {
        "notes": [["Collected in spring"]],
        "first": [["Leaves"], ["id", "species", "area"], [1, "oak", 2.5], [2, "érable", 3]],
        "second": [["file", "label"], ["03.png", 7], ["04.png", "007"]],
    }
    write(write(tmp_path, IMAGES), {f"t.{suffix}": saved(sheets)})
    expected = ["oak", "érable", "7", "007"]
    assert list(labels_of(tmp_path).values()) == expected
    assert (
        list(labels_of(tmp_path / "images", labels=tmp_path / f"t.{suffix}").values()) == expected
    )


def test_a_merged_cell_labels_all_its_rows(tmp_path):
    rows = [["id", "label"], [1, "oak"], [2], [3], [4]]
    write(write(tmp_path, IMAGES), {"t.xlsx": xlsx({"s": rows}, merged="B2:B4")})
    assert list(labels_of(tmp_path).values()) == ["oak", "oak", "oak", None]


def test_a_spreadsheet_may_hold_coordinates_and_a_damaged_one_is_named(tmp_path):
    write(tmp_path, {"a.xlsx": xlsx({"s": [["x", "y"], *HOOK.tolist()]}), "b.xlsx": "text"})
    assert is_hook(only(tmp_path / "a.xlsx"))
    assert "unreadable" in only(tmp_path / "b.xlsx")


@pytest.mark.parametrize(
    "table",
    [
        "filename, oak, y, Unlabeled\n01, 1, 0, 0\n02, 0, 1, 0\n03, 1, 0, 0\n04, 0, 0, 1",
        "image;area;oak;y\n1;2,5;1,0;0,0\n2;3,5;0,0;1,0\n3;1,5;1,0;0,0\n4;2,5;0,0;0,0\n",
        "id,label_oak,label_y\n1,True,False\n2,False,True\n3,True,False\n",
        "file,oak,y,dry\n1,x,,x\n2,,x,x\n3,x,,\n4,,,\n",
    ],
)
def test_a_table_may_have_a_column_for_each_class(tmp_path, table):
    write(write(tmp_path, IMAGES), {"t.csv": table})
    assert list(labels_of(tmp_path).values()) == ["oak", "y", "oak", None]


def test_a_row_with_two_classes_stops(tmp_path):
    table = "file,a,b\n" + "".join(f"{n},{n % 2},{int(n % 2 == 0 or n == 5)}\n" for n in range(9))
    write(write(tmp_path, [f"{n}.png" for n in range(9)]), {"t.csv": table})
    with pytest.raises(DatasetError, match="line 7: both a and b are marked"):
        labels_of(tmp_path)


def test_rows_with_items_wait_for_the_objects_of_a_picture(tmp_path):
    table = "file,item,label\n01.png,1,oak\n01.png,2,ash\n02.png,3,oak\n03.png,,elm\n"
    with open_dataset([write(write(tmp_path, IMAGES), {"t.csv": table})]) as dataset:
        assert [(entry.label, entry.objects) for entry in dataset.entries[:3]] == [
            (None, (ObjectRow("1", "oak"), ObjectRow("2", "ash"))),
            (None, (ObjectRow("3", "oak"),)),
            ("elm", ()),
        ]
    write(tmp_path, {"t.csv": columns("index,file,label", "{down},0{n}.png,{label}")})
    assert list(labels_of(tmp_path).values()) == LABELS


def test_a_folders_own_table_is_no_input_to_classify(tmp_path):
    write(write(tmp_path, IMAGES), {"labels.csv": CLEAN, "README.txt": "Leaves", "x.txt": "5 6 7"})
    assert [source[-5:] for source, _ in outcomes(tmp_path)][4:] == ["x.txt"]
    assert "gave no labels" in only(tmp_path / "labels.csv")
