import hashlib

import pytest

from shapeyard.datasets.dataset import open_dataset
from shapeyard.errors import DatasetError
from tests.datasets.making import labels_of, write

# "name=label", where "name=" has no label and a bare name is skipped.
LAYOUTS = {
    "trailing digits": "bird01=bird bird02=bird Cat1=Cat Cat10=Cat",
    "digits in classes": "device0-1=device0 device0-2=device0 device3-1=device3 device3-2=device3",
    "aircraft": "f15_1=f15 f15_2=f15 f16_1=f16 f16_2=f16 b52_1=b52 b52_2=b52",
    "words with separators": "sea_snake-1=sea_snake sea_snake-2=sea_snake a-b_01=a-b a-b_02=a-b",
    "numeric classes": "007_1=007 007_2=007 7_1=7 7_2=7",
    "dots": "cat.0=cat cat.1=cat dog.0=dog dog.1=dog",
    "windows renaming": "cat~(1)=cat cat~(2)=cat dog~(1)=dog dog~(2)=dog",
    "a common ending": "oak1_mask=oak oak2_mask=oak elm1_mask=elm elm2_mask=elm",
    "the number first": "001_oak=oak 002_oak=oak 003_elm=elm 004_elm=elm",
    "near misses": "oak=oak oak1=oak oak2=oak oak2b=oak elm1=elm elm2=elm elm2~(1)=elm",
    "any script": "猫1=猫 猫2=猫 кот1=кот кот2=кот e\u0301le1=éle éle2=éle",
    "one of each": "bird1=bird cat1=cat",
    "a class of one": "a1=a a2=a a3=a b1=b b2=b b3=b c1=c",
    "stray figures": "a-1=a a-2=a a-3=a b-1=b b-2=b b-3=b results Figure_1",
    "classes named like figures": "fig1=fig fig2=fig oak1=oak oak2=oak mask1=mask mask2=mask",
    "unnamed among named": "oak1=oak oak2=oak elm1=elm elm2=elm IMG_0001= IMG_0002= 17=",
    "serial numbers": "1= 2= 3=",
    "one prefix": "leaf_001= leaf_002= leaf_003=",
    "cameras": "IMG_001= IMG_002= DSC_001= DSC_002=",
    "dates": "20240101_1= 20240101_2= 20240102_1= 20240102_2=",
    "splits in names": "train_1= train_2= test_1= test_2=",
    "plain words": "circle= square= star=",
    "class folders": "cat/1=cat cat/2=cat dog/1=dog 007/1=007 =1+1/1==1+1",
    "numbered classes": "label_0/1=label_0 label_1/1=label_1",
    "numbered classes in names": "shape1_1=shape1 shape1_2=shape1 shape2_1=shape2 shape2_2=shape2",
    "short words": "to/1=to no/1=no new/1=new",
    "a wrapper": "set/v2/cat/1=cat set/v2/dog/1=dog",
    "splits": "train/cat/1=cat train/dog/1=dog test/cat/2=cat val/dog/3=dog",
    "splits by other names": "seg_train/seg_train/a/1=a seg_train/seg_train/b/1=b seg_test/a/2=a",
    "splits within classes": "cat/train/1=cat cat/test/2=cat dog/train/1=dog dog/test/2=dog",
    "an unlabelled test folder": "train/cat/1=cat train/dog/1=dog test/1= test/mystery=",
    "keras's unknown folder": "train/cat/1=cat train/dog/1=dog test/unknown/1=",
    "an unlabelled folder": "cat/1=cat dog/1=dog unlabelled/1= unlabelled/box/2=",
    "a labelled folder": "labelled/cat/1=cat labelled/dog/1=dog to_label/1=",
    "a train that is a vehicle": "bus/1=bus car/1=car train/1=train",
    "a train and one other class": "car/1=car train/1=train",
    "a train within train": "train/car/1=car train/train/1=train test/train/2=train",
    "names within splits": "train/oak1=oak train/elm1=elm test/oak2=oak test/elm2=elm",
    "names in train, numbers in test": "train/a1=a train/a2=a train/b1=b train/b2=b test/1=",
    "a figure beside folders": "cat/1=cat cat/2=cat dog/1=dog dog/2=dog overview",
    "a folder of figures": "a/1=a a/2=a a/3=a b/1=b b/2=b b/3=b figures/tree",
    "figures beside names": "a1=a a2=a a3=a b1=b b2=b b3=b docs/pipeline plots/loss1",
    "loose shapes beside folders": "cat/1=cat dog/1=dog 5= 6=",
    "a deeper folder in one class": "cat/1=cat cat/more/2=cat dog/1=dog",
    "specimen folders": "cup/cup1/0=cup cup/cup2/0=cup cow/cow1/0=cow",
    "writers in names": "A/w1_1=A A/w1_2=A A/w2_1=A A/w2_2=A B/w1_1=B B/w2_1=B",
    "folders that names confirm": "ann/A/A1=A ann/B/B1=B bob/A/A2=A bob/B/B2=B",
    "one folder": "leaves/1= leaves/2=",
    "masks beside photographs": "images/a/1 images/b/1 masks/a/1=a masks/b/1=b",
    "a photograph without a mask": "images/a1 images/a2 images/b1 masks/a1=a masks/b1=b",
    "masks with an ending": "images/a1 images/b1 masks/a1-seg=a masks/b1-seg=b",
    "masks among photographs": "a/1 a/1_mask=a b/img_1 b/mask_1=b",
    "photographs by split": "train_images/a1 train_images/b1 train_masks/a1=a train_masks/b1=b",
    "pascal voc": "JPEGImages/a1 JPEGImages/b1 SegmentationObject/a1=a SegmentationObject/b1=b",
    "masks as a class": "mask/1=mask object/1=object vase/1=vase",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_labels_come_from_folders_and_names(tmp_path, layout):
    names, expected = [], {}
    for word in LAYOUTS[layout].split():
        cut = word.find("=", word.find("/") + 1)
        names.append((word if cut < 0 else word[:cut]).replace("~", " ") + ".png")
        if cut >= 0:
            expected[names[-1]] = word[cut + 1 :] or None
    assert labels_of(write(tmp_path, names)) == expected


def pngs(stems):
    return [f"{stem}.png" for stem in stems.split()]


@pytest.mark.parametrize(
    ("stems", "advice"),
    [
        ("batch1/oak1 batch1/elm1 batch2/oak2 batch2/elm2", "--labels-from folders"),
        ("ann/A/1 ann/B/1 bob/A/1 bob/B/1", "--label-pattern"),
        ("oak_1_1 oak_1_2 oak_2_1 oak_2_2 elm_1_1 elm_1_2 elm_2_1 elm_2_2", "'elm_1' or 'elm'"),
        ("cow1 cow2 dog1 dog2 fox1 hare mullets skyhawk phantom", "--labels TABLE"),
    ],
)
def test_ambiguous_labels_stop_and_say_what_to_pass(tmp_path, stems, advice):
    with pytest.raises(DatasetError, match=advice):
        labels_of(write(tmp_path, pngs(stems)))


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ({"labels_from": "folders"}, ["b1", "b1", "b2", "b2"]),
        ({"labels_from": "names"}, ["elm", "oak", "elm", "oak"]),
        ({"labels_from": "none"}, [None] * 4),
        ({"label_pattern": r"^([a-z]+)\d$"}, ["elm", "oak", "elm", "oak"]),
        ({"label_pattern": r"^([^/]+)/"}, ["b1", "b1", "b2", "b2"]),
        ({"label_pattern": r"(o)(?P<label>a)"}, [None, "a", None, "a"]),
        ({"label_pattern": r"\d"}, ["1", "1", "2", "2"]),
    ],
)
def test_the_user_settles_it(tmp_path, reading, expected):
    write(tmp_path, pngs("b1/oak1 b1/elm1 b2/oak2 b2/elm2"))
    assert list(labels_of(tmp_path, **reading).values()) == expected


def test_a_pattern_that_finds_nothing_is_an_error(tmp_path):
    with pytest.raises(DatasetError, match="finds a label in no file"):
        labels_of(write(tmp_path, "a1.png"), label_pattern="(z)")


def test_hashes_are_no_labels(tmp_path):
    names = [hashlib.md5(bytes([n])).hexdigest() + ".png" for n in range(60)]
    assert labels_of(write(tmp_path, names)) == dict.fromkeys(names)


def test_words_that_differ_only_in_case_are_one_class_and_letters_are_not(tmp_path):
    write(tmp_path, pngs("Oak1 oak2 oak3 A1 A2 a3 a4"))
    with open_dataset([tmp_path]) as dataset:
        assert [entry.label for entry in dataset.entries] == ["A", "A", "a", "a", *["oak"] * 3]
        assert any("one class: Oak as oak" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "sizes",
    [
        {"oak": 6, "ash": 6, "fig": 2},
        {"vase": 6, "sheet": 1, "logo": 1, "plots": 2},
        {"original": 2, "new": 2, "worn": 2},
        {"original": 2, "new": 2},
        {"data": 2, "image": 2, "text": 2},
        {"AaBb": 9, "aabb": 1, "ℝ": 2, "R": 2, "?": 1},
    ],
)
@pytest.mark.parametrize("source", ["auto", "folders"])
@pytest.mark.parametrize("parent", ["", "train/"])
def test_folders_are_classes_whatever_their_names(tmp_path, sizes, source, parent):
    expected = {f"{parent}{name}/{n}.png": name for name in sizes for n in range(sizes[name])}
    expected |= {f"test/{name}/9.png": name for name in sizes if parent}
    assert labels_of(write(tmp_path, list(expected)), labels_from=source) == expected


@pytest.mark.parametrize(
    "names", ["train test", "images masks", "photo label vase", "a query docs"]
)
def test_folders_that_the_user_calls_classes_are_taken_literally(tmp_path, names):
    expected = {f"{name}/tree.png": name for name in names.split()}
    assert labels_of(write(tmp_path, list(expected)), labels_from="folders") == expected


def test_folders_that_may_be_classes_or_photographs_stop(tmp_path):
    with pytest.raises(DatasetError, match="pass --labels-from folders"):
        labels_of(write(tmp_path, "photo/1.png label/1.png vase/1.png"))


def test_a_class_may_be_spelled_otherwise_in_another_split(tmp_path):
    write(tmp_path, "train/oak/1.png train/ash/1.png test/Oak/1.png val/oak/1.png")
    assert sorted(labels_of(tmp_path).values()) == ["ash", "oak", "oak", "oak"]
