import io
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import Decoding
from tests.datasets.making import encoded, labels_of, only, outcomes, overlap, write


@pytest.mark.parametrize(
    ("name", "classes", "size", "polarity", "example"),
    [
        ("kimia216", 18, 12, "dark", ("Bone01.png", "Bone")),
        ("kimia99", 9, 11, "dark", ("f16occ1.png", "airplane")),
        ("MPEG7dataset.zip", 70, 20, "light", ("original/device3-12.gif", "device3")),
        ("tetrapod120.zip", 6, 20, "light", ("Tetrapod120/deer04.png", "deer")),
        ("leaves33", 33, 10, "light", ("images/1.jpg", "Acer_Opalus")),
        ("nist-digits.zip", 10, 300, "light", ("1/1_0063.png", "1")),
        ("letter-chains", 26, 360, None, ("G", "G")),
    ],
)
def test_each_set_loads_with_its_labels(data, name, classes, size, polarity, example):
    with open_dataset([data / name]) as dataset:
        assert list(Counter(entry.label for entry in dataset.entries).values()) == [size] * classes
        assert example in {(entry.source, entry.label) for entry in dataset.entries}
        assert dataset.polarity == polarity
        assert len(dataset.skipped) == (6 if name.startswith("MPEG") else 0)


def grey_images(archive):
    with zipfile.ZipFile(archive) as members:
        for name in members.namelist():
            if name[-5].isdigit():
                yield name, np.asarray(Image.open(io.BytesIO(members.read(name))).convert("L"))


@pytest.mark.parametrize("name", ["MPEG7dataset.zip", "nist-digits.zip", "tetrapod120.zip"])
def test_every_mask_is_the_white_of_its_image_but_for_the_inverted_rat(data, name):
    found = outcomes(data / name, labelled=True)
    for source, grey in grey_images(data / name):
        expected = grey < 128 if source.endswith("rat-09.gif") else grey >= 128
        assert np.array_equal(found[source, ""].mask, expected), source


def test_all_digits_come_out_right_when_every_second_one_is_inverted(data, tmp_path):
    digits = {name: grey > 0 for name, grey in grey_images(data / "nist-digits.zip")}
    files = {name: encoded(ink ^ bool(n % 2)) for n, (name, ink) in enumerate(digits.items())}
    with zipfile.ZipFile(tmp_path / "mixed.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    found = outcomes(tmp_path / "mixed.zip", labelled=True)
    assert [name for name, ink in digits.items() if (found[name, ""].mask != ink).any()] == []


def test_a_model_remembers_the_polarity_for_a_thick_digit_on_its_own(data, tmp_path):
    with open_dataset([data / "nist-digits.zip"]) as dataset:
        remembered = Decoding.model_validate_json(dataset.decoding.model_dump_json())
    ink = dict(grey_images(data / "nist-digits.zip"))["1/1_0223.png"] > 0
    write(tmp_path, {"one.png": encoded(ink)})
    assert np.array_equal(only(tmp_path / "one.png", trained_on=remembered).mask, ink)


def test_the_letter_chains_count_clockwise_from_north_west(data):
    with open_dataset([data / "letter-chains"]) as dataset:
        assert dataset.decoding.chain_numbering == "nw-cw"


@pytest.mark.parametrize("instances", ["auto", "yes", "no"])
def test_each_pngsuite_file_gives_a_shape_or_a_reason(data, instances):
    found = outcomes(data / "pngsuite.zip", labelled=True, instances=instances)
    assert len({source for source, _ in found if source.endswith(".png")}) == 161
    for (source, _), outcome in found.items():
        if isinstance(outcome, str):
            assert outcome.startswith(("blank", "a note", "it looks like a label")), source
        else:
            assert (outcome.mask.dtype, outcome.mask.ndim) == (bool, 2)
            assert outcome.mask.any()


@pytest.mark.parametrize(("name", "count"), [("hearts", 240), ("cells", 650)])
def test_outlines_are_the_shapes_of_their_masks(data, name, count):
    with open_dataset([data / f"{name}-outlines.zip"]) as dataset:
        assert (len(dataset.entries), dataset.skipped) == (count, [])
        masks, entries = outcomes(data / f"{name}.zip", labelled=True), dataset.entries[::20]
        for entry, payload in zip(entries, dataset.payloads(entries), strict=True):
            expected = masks[entry.source.replace(".txt", ".png"), ""].mask
            assert overlap(decode(payload, dataset.decoding).mask, expected) > 0.85


def test_labelme_and_its_voc_export_hold_the_same_twelve_objects(data):
    drawn, painted = (labels_of(data / "annotations" / name) for name in ("labelme", "labelme-voc"))
    assert Counter(drawn.values()) == Counter(painted.values())
    assert len(drawn) == 12


def test_the_traced_regions_and_the_pottery_are_read(data):
    assert len(labels_of(data / "annotations/imagej")) == 4
    wares = Counter(labels_of(data / "annotations/tps", label_column="ware").values())
    assert (wares.total(), wares["Capulí"]) == (30, 10)
