import io
import os
import shutil
import tarfile
import zipfile
from itertools import permutations

import numpy as np
import pytest

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.files import archives
from shapeyard.errors import DatasetError
from tests.datasets.making import FLAG, PNG, encoded, labels_of, outcomes, write

SET = {"cat/2.png": "cat", "cat/10.png": "cat", "猫/1.png": "猫"}
CLUTTER = ".DS_Store cat/._2.png __MACOSX/cat/2.png cat/Thumbs.db .ipynb_checkpoints/1.png"


@pytest.mark.parametrize("kind", [None, "zip", "tar", "gztar", "bztar", "xztar", "zstdtar"])
def test_a_folder_and_its_archives_read_alike_in_natural_order(tmp_path, kind):
    path = write(write(tmp_path / "set", list(SET)), CLUTTER)
    if kind:
        path = shutil.make_archive(tmp_path / "packed", kind, path)
    assert list(labels_of(path).items()) == list(SET.items())
    assert [np.array_equal(each.mask, FLAG) for each in outcomes(path).values()] == [True] * 3


def test_named_files_and_folders_are_one_set(tmp_path):
    write(tmp_path, [*SET, "dog/1.png"])
    assert labels_of(*(tmp_path / name for name in reversed(SET))) == SET
    assert labels_of(tmp_path / "猫", tmp_path / "cat", tmp_path / "cat/2.png") == SET


def test_a_text_file_may_list_the_files_and_their_labels(tmp_path):
    write(tmp_path, [*SET, "dog/1.png"])
    table = "path,label\ncat/2.png,a\ndog/1.png,b\n"
    write(tmp_path, {"list.txt": "\n".join(SET), "list.csv": table})
    assert labels_of(tmp_path / "list.txt") == SET
    assert labels_of(tmp_path / "list.csv") == {"cat/2.png": "a", "dog/1.png": "b"}


def test_archives_in_a_folder_are_opened_unless_shapes_lie_beside_them(tmp_path):
    write(tmp_path / "loose", "1.png")
    for name in ("cat", "dog"):
        shutil.make_archive(tmp_path / "set" / name, "zip", tmp_path / "loose")
    assert labels_of(tmp_path / "set") == {"cat.zip/1.png": "cat", "dog.zip/1.png": "dog"}
    assert labels_of(write(tmp_path / "set", "2.png")) == {"2.png": None}


def test_zip_names_from_windows_and_macos_read_right(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("cat\\1.png", PNG)
        archive.writestr("@@@/1.png", PNG)
    unflagged = (tmp_path / "set.zip").read_bytes().replace(b"@@@", "猫".encode())
    write(tmp_path, {"set.zip": unflagged})
    assert labels_of(tmp_path / "set.zip") == {"cat/1.png": "cat", "猫/1.png": "猫"}


def test_zip_names_in_a_code_page_are_refused_rather_than_garbled(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("@@/1.png", PNG)
    legacy = (tmp_path / "set.zip").read_bytes().replace(b"@@", "猫".encode("shift-jis"))
    with pytest.raises(DatasetError, match="names in it are not UTF-8; unpack it"):
        labels_of(write(tmp_path, {"set.zip": legacy}) / "set.zip")


def test_a_list_may_count_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(write(tmp_path, list(SET)), {"lists/all.txt": "\n".join(SET)}))
    assert labels_of("lists/all.txt") == SET


def test_a_list_of_photographs_and_masks_gives_the_masks(tmp_path):
    table = "image,mask,label\nimages/1.jpg,masks/1.png,a\nimages/2.jpg,masks/2.png,b\n"
    write(write(tmp_path, "images/1.jpg images/2.jpg masks/1.png masks/2.png"), {"t.csv": table})
    assert labels_of(tmp_path / "t.csv") == {"masks/1.png": "a", "masks/2.png": "b"}


def test_jpegs_give_way_only_if_nearly_all_have_lossless_twins(tmp_path):
    write(tmp_path, "a/1.jpg a/1.png b/1.jpg b/1.png")
    assert labels_of(tmp_path) == {"a/1.png": "a", "b/1.png": "b"}
    assert len(labels_of(write(tmp_path, "a/2.jpg b/2.jpg"))) == 6


@pytest.mark.parametrize(
    "note", [{"README.txt": "Leaves collected\n1 box\n2 boxes\n"}, {"log.txt": "Taken 20210304\n"}]
)
def test_a_note_gives_neither_labels_nor_a_chain(tmp_path, note):
    write(write(tmp_path, "1.png 2.png"), note)
    assert labels_of(tmp_path) == {"1.png": None, "2.png": None}


def test_a_name_that_is_not_utf8_is_still_text(tmp_path):
    write(tmp_path, [os.fsdecode(b"caf\xe9/1.png"), "tea/1.png"])
    assert labels_of(tmp_path) == {"caf\\xe9/1.png": "caf\\xe9", "tea/1.png": "tea"}


def test_archive_members_are_never_written_or_read_outside(tmp_path):
    write(tmp_path, "outside.png")
    (tmp_path / "in").mkdir()
    with tarfile.open(tmp_path / "in/set.tar", "w") as archive:
        for name in ("../up.png", f"{tmp_path}/absolute.png"):
            member = tarfile.TarInfo(name)
            member.size = len(PNG)
            archive.addfile(member, io.BytesIO(PNG))
        link = tarfile.TarInfo("link.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside.png")
        archive.addfile(link)
    found = outcomes(tmp_path / "in/set.tar", labelled=True, labels_from="none")
    assert np.array_equal(found["up.png", ""].mask, FLAG)
    assert found["link.png", ""] == "a link to something outside the archive"
    assert {path.name for path in tmp_path.rglob("*")} == {"outside.png", "in", "set.tar"}


def test_hard_links_in_a_tar_are_files(tmp_path):
    write(tmp_path / "set", "1.png")
    os.link(tmp_path / "set/1.png", tmp_path / "set/2.png")
    found = outcomes(shutil.make_archive(tmp_path / "set", "tar", tmp_path / "set"))
    assert [np.array_equal(each.mask, FLAG) for each in found.values()] == [True, True]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_that_expands_too_far_or_is_cut_short_is_refused(tmp_path, monkeypatch, kind):
    write(tmp_path / "set", {"1.png": PNG, "2.bmp": bytes(2**22)})
    path = tmp_path / shutil.make_archive(tmp_path / "set", kind, tmp_path / "set")
    monkeypatch.setattr(archives, "MAX_EXPANDED_BYTES", 2**20)
    with pytest.raises(DatasetError, match="expands past the limit"):
        labels_of(path)
    monkeypatch.undo()
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(DatasetError, match="damaged archive"):
        labels_of(path)


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, "set/cat/1.png elsewhere/1.png")
    (tmp_path / "set/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/cat/again").symlink_to(tmp_path / "set")
    (tmp_path / "set/cat/gone.png").symlink_to(tmp_path / "nothing")
    os.mkfifo(tmp_path / "set/cat/pipe.png")
    with open_dataset([tmp_path / "set"]) as dataset:
        assert [entry.source for entry in dataset.entries] == ["cat/1.png", "dog/1.png"]
        assert [each.cause for each in dataset.skipped] == [
            "a link to nothing",
            "not a regular file",
        ]


@pytest.mark.parametrize("out", ["", "result/"])
def test_earlier_output_in_the_dataset_changes_nothing(tmp_path, out):
    before = outcomes(write(tmp_path, list(SET)), labelled=True).keys()
    names = "shapes.h5 model.h5 skipped.csv report.html summary.json skeletons/1-a.graphml"
    files = dict.fromkeys([*names.split(), "predictions.csv"], "source,label\ncat/2.png,dog\n")
    files["chain-codes.txt"] = "cat 00664422\n"
    write(tmp_path, {out + name: text for name, text in files.items()})
    assert outcomes(tmp_path, labelled=True).keys() == before
    assert labels_of(tmp_path) == SET


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no files"),
        ({"a1.png": b"", "b1.png": b"text"}, r"no usable shape \(2 skipped\); a1.png: empty file"),
        ({"notes.txt": "hello"}, "notes.txt: text that gave no labels"),
    ],
)
def test_a_set_with_nothing_usable_fails_at_once(tmp_path, files, message):
    with pytest.raises(DatasetError, match=message):
        labels_of(write(tmp_path, files))


def test_inputs_to_classify_keep_their_names_and_fail_one_by_one(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, "b/oak1.png b/elm1.png a.png"))
    with open_dataset(["./b/", "missing.png", "a.png"], labelled=False) as dataset:
        found = [(entry.source, entry.label) for entry in dataset.entries]
        assert found == [("./b/elm1.png", None), ("./b/oak1.png", None), ("a.png", None)]
        assert [(each.source, each.cause) for each in dataset.skipped] == [
            ("missing.png", "no such file")
        ]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_members_with_one_name_are_all_read(tmp_path, kind):
    members = [
        ("a/1.png", FLAG),
        ("b/1.png", FLAG),
        ("a/1.png", FLAG.T),
        ("./a\\1.png", FLAG[::-1]),
    ]
    path = tmp_path / f"set.{kind}"
    with (zipfile.ZipFile if kind == "zip" else tarfile.open)(path, "w") as archive:
        for name, mask in members:
            if kind == "zip":
                archive.writestr(name, encoded(mask))
            else:
                archive.add(write(tmp_path, {"1.png": encoded(mask)}) / "1.png", name)
    assert labels_of(path) == {"a/1.png": "a", "a/1.png#2": "a", "a/1.png#3": "a", "b/1.png": "b"}
    assert np.array_equal(outcomes(path, labelled=True)["a/1.png#2", ""].mask, FLAG.T)


def test_folders_that_link_to_each_other_give_each_file_once(tmp_path):
    write(tmp_path, [f"{name}/1.png" for name in "abcdefg"])
    for one, other in permutations("abcdefg", 2):
        (tmp_path / one / f"to-{other}").symlink_to(tmp_path / other)
    expected = {f"{name}/1.png": name for name in "abcdefg"}
    assert labels_of(tmp_path) == labels_of(*tmp_path.iterdir()) == expected
    assert len(outcomes(tmp_path / "a")) == 7


CHAINS = "a 0000666644442222\nb 0000006644444422\n"


@pytest.mark.parametrize("change", ["rewritten", "same time", "replaced", "removed"])
@pytest.mark.parametrize("name", ["chains", "a.png", "a.npy", "a.zip"])
def test_a_file_that_changes_after_it_was_listed_is_noticed(tmp_path, name, change):
    write(tmp_path, {"chains": CHAINS, "a.png": PNG})
    np.save(tmp_path / "a.npy", [FLAG] * 5)
    shutil.make_archive(tmp_path / "a", "zip", write(tmp_path / "loose", "1.png"))
    path = tmp_path / name
    before, content = path.stat(), path.read_bytes()[::-1]
    with open_dataset([path]) as dataset, open_dataset([path], labelled=False) as inputs:
        if change in ("replaced", "removed"):
            path.unlink()
        if change != "removed":
            path.write_bytes(content)
        if change == "same time":
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        with pytest.raises(DatasetError, match="changed while the dataset was read"):
            list(dataset.payloads(dataset.entries))
        assert all(b"changed while" in each for each in inputs.payloads(inputs.entries))
