import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeyard.datasets.dataset import open_dataset
from shapeyard.datasets.decode import decode
from shapeyard.datasets.options import COMPASS, Decoding
from shapeyard.datasets.pixels.grid import bounding_box
from shapeyard.errors import DatasetError
from shapeyard.geometry.contour import trace
from tests.datasets.making import FLAG, drawn, labels_of, only, outcomes, write

WEDGE = drawn("#..... ##.... ####.. ######", scale=3)
CODES = [trace(mask).codes[0] for mask in (FLAG, WEDGE, WEDGE[:, ::-1])]
LABELS = ["A", "7", "é"]


def lines(pattern, gap="", labels=LABELS, codes=CODES):
    chains = (gap.join(map(str, code)) for code in codes)
    return "".join(pattern.format(*row) + "\n" for row in zip(labels, chains, strict=True))


CLEAN = lines("{} {}")
SAVED = {
    "clean": CLEAN,
    "tabs": lines("{}\t{}"),
    "commas": lines("{},{}"),
    "semicolons with empty cells": lines("{};{};;"),
    "colons": lines("{}: {}"),
    "padding": lines("  {}    {}  "),
    "no-break spaces": lines("{}\u00a0{}"),
    "quotes": lines('"{}","{}"'),
    "spaced digits": lines("{} {}", " "),
    "a digit a cell": lines("{},{}", ","),
    "a list": lines("{}\t[{}]", ", "),
    "the label last": lines("{1},{0}"),
    "a header": "label,chain\n" + lines("{},{}"),
    "further columns": "id;Chain code;Class;by\n" + lines("1;{1};{0};ann"),
    "a title": "Letters 2007\n\n" + CLEAN,
    "comments": "# traced in 2007\n" + CLEAN.replace("\n", "\n# checked\n"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
}


def read(path):
    with open_dataset([path]) as dataset:
        shapes = [decode(each, dataset.decoding) for each in dataset.payloads(dataset.entries)]
        assert dataset.skipped == []
        return [entry.label for entry in dataset.entries], [s.chain_code.tolist() for s in shapes]


@pytest.mark.parametrize("name", ["letters", "letters.csv"])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_chains(tmp_path, form, name):
    expected = LABELS, [code.tolist() for code in CODES]
    assert read(write(tmp_path, {name: SAVED[form]})) == expected


@pytest.mark.parametrize("label", ["big cat", "007", "#", ":", ",", "(", "'", "=1+1", "f-16"])
def test_odd_labels_stay_as_they_are(tmp_path, label):
    assert read(write(tmp_path, {"a": lines("{} {}", labels=[label] * 3)}))[0] == [label] * 3


@pytest.mark.parametrize("gap", ["", " "])
def test_chains_without_labels_take_their_files_name(tmp_path, gap):
    write(tmp_path, dict.fromkeys(["oak.txt", "elm.txt"], lines("{1}", gap)))
    assert read(tmp_path) == (["elm"] * 3 + ["oak"] * 3, [code.tolist() for code in CODES] * 2)


@pytest.mark.parametrize("turn", ["cw", "ccw"])
@pytest.mark.parametrize("zero", COMPASS)
def test_the_numbering_is_told_from_the_chains(tmp_path, zero, turn):
    sign = 1 if turn == "ccw" else -1
    codes = [(code.astype(int) - COMPASS.index(zero)) * sign % 8 for code in CODES]
    write(tmp_path, {"a": lines("{} {}", codes=codes)})
    assert read(tmp_path)[1] == [code.tolist() for code in CODES]
    with open_dataset([tmp_path]) as dataset:
        assert f"Chain numbering: {zero}-{turn}" in dataset.notes[-1]


def test_a_chain_is_drawn_as_its_shape(tmp_path):
    found = outcomes(write(tmp_path, {"a": CLEAN}), labelled=True)
    mask = found["a", "2"].mask
    assert np.array_equal(mask[bounding_box(mask)], WEDGE)


def test_open_chains_need_a_numbering_from_the_user_or_the_model(tmp_path):
    write(tmp_path, {"a": "L 6666666600\n"})
    with pytest.raises(DatasetError, match="pass --chain-numbering"):
        labels_of(tmp_path)
    assert only(tmp_path, chain_numbering="e-ccw").chain_code[0] == 6
    assert only(tmp_path, trained_on=Decoding(chain_numbering="n-cw")).chain_code[0] == 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A 0066889944", "digits 0 to 7"),
        ("A 6.64422E+21", "digits 0 to 7"),
        ("A 0066?4422", "digits 0 to 7"),
        ("A", "digits 0 to 7"),
        ("12,A,00664422", "more than a label"),
        ("A 00664422 00664422", "more than a label"),
        pytest.param("A " + "04" * 60_000, "over the limit of 100,000 steps", id="long"),
        pytest.param("A " + "04" * 600_000, "over the limit of 100,000 steps", id="longer"),
        pytest.param("A " + "7" * 20_000 + "3" * 20_000, "over the limit", id="wide"),
    ],
)
def test_a_bad_line_is_named_and_the_others_go_on(tmp_path, line, cause):
    found = outcomes(write(tmp_path, {"a": f"{CLEAN}{line}\n{CLEAN}"}), labelled=True)
    assert cause in found.pop(("a", "4"))
    assert [each.chain_code.tolist() for each in found.values()] == [c.tolist() for c in CODES] * 2


@given(st.text("A 0147,;\t\"'#[?", max_size=30))
def test_any_line_gives_a_chain_or_a_cause_and_spoils_no_other(tmp_path_factory, line):
    folder = write(tmp_path_factory.mktemp("chains"), {"a": f"{CLEAN}{line}\n{CLEAN}"})
    found = outcomes(folder, labelled=True)
    odd = found.pop(("a", "4"), "ignored")
    assert isinstance(odd, str) or odd.mask.any()
    assert [each.chain_code.tolist() for each in found.values()] == [c.tolist() for c in CODES] * 2


def test_payloads_can_be_asked_for_in_any_order(tmp_path):
    with open_dataset([write(tmp_path, {"a": CLEAN})]) as dataset:
        forwards = list(dataset.payloads(dataset.entries))
        assert list(dataset.payloads(dataset.entries[::-1])) == forwards[::-1]
        assert len(set(forwards)) == 3
