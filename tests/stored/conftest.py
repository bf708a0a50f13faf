import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A fresh copy of what `record.py` stored with release 0.1.0."""
    shutil.unpack_archive(Path(__file__).with_name("version-1.tar.xz"), tmp_path / "released")
    return tmp_path / "released"


@pytest.fixture
def answers(released):
    return json.loads((released / "answers.json").read_text(encoding="utf-8"))
