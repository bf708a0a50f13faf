import shutil

import pytest
from PIL import Image

from shapeyard.datasets.synthetic import figure_mask, write_sample
from tests.commands import json_of


@pytest.fixture(scope="session")
def untidy(tmp_path_factory):
    """Three classes of ten, and a duplicate, a wrong label, a blank and a truncated file."""
    folder = write_sample(tmp_path_factory.mktemp("untidy") / "shapes", per_class=10, classes=3)
    shutil.copy(folder / "person/person-1.png", folder / "person/person-11.png")
    Image.fromarray(figure_mask("starfish", 50)).save(folder / "lizard/lizard-11.png")
    Image.new("L", (20, 20)).save(folder / "lizard/lizard-12.png")
    whole = (folder / "lizard/lizard-1.png").read_bytes()
    (folder / "lizard/lizard-13.png").write_bytes(whole[:100])
    return folder


@pytest.fixture(scope="session")
def result(untidy):
    json_of("run", untidy, "--out", untidy.parent / "result")
    return untidy.parent / "result"
