import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from shapeyard.cli.app import app
from tests.datasets.making import FLAG, encoded, write


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "set", "oak/1.png oak/2.png =1+1/1.png \x1b[2J/1.png 7.png")
    return write(tmp_path / "set", {"oak/3.png": b"", "oak/4.png": encoded(~FLAG), "a.pdf": "%"})


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)])


def test_it_gives_the_rule_the_classes_the_polarity_and_the_skips(folder):
    found = json.loads(inspect(folder, "--json").stdout)
    assert found["classes"] == {"\x1b[2J": 1, "=1+1": 1, "oak": 3}
    assert (found["shapes"], found["unlabelled"], found["polarity"]) == (6, 1, "mixed")
    assert [each["source"] for each in found["skipped"]] == ["a.pdf", "oak/3.png"]
    text = inspect(folder).stdout
    for line in ("names of the folders", "5 light on dark, 1 dark on light", "3.png: empty file"):
        assert line in text
    assert "\x1b" not in text


def test_a_sample_is_stated(folder):
    assert "Decoded: a sample of 2 of 7" in inspect(folder, "--sample", 2).stdout


def test_the_list_keeps_labels_as_text(folder):
    assert "'=1+1/1.png,,'=1+1,\n" in inspect(folder, "--list").stdout


def test_the_sheet_shows_either_polarity_alike_and_replaces_nothing_unasked(tmp_path):
    for name, pixels in (("light", FLAG), ("dark", ~FLAG), ("other", FLAG.T)):
        write(tmp_path, {f"{name}/1.png": encoded(pixels)})
        assert inspect(tmp_path / name, "--sheet", tmp_path / f"{name}.png").exit_code == 0
    light, dark, other = (Image.open(tmp_path / f"{n}.png") for n in ("light", "dark", "other"))
    assert np.array_equal(light, dark)
    assert not np.array_equal(light, other)
    again = inspect(tmp_path / "other", "--sheet", tmp_path / "dark.png")
    assert "pass --overwrite" in str(again.exception)
