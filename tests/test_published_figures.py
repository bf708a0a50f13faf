"""Floors of accuracy on the public sets. The benchmarks measure the whole sets.

Each floor on a part of a set lies at most three mistakes below what was measured.
"""

import pytest

from tests.commands import json_of


@pytest.mark.parametrize(
    ("dataset", "options", "least"),
    [
        ("kimia216", "--method skeleton-paths --protocol loo", 204 / 216),
        ("kimia216", "--protocol loo --per-class 5", 1),
        ("leaves33", "--protocol folds:2 --per-class 4", 129 / 132),
        ("MPEG7dataset.zip", "--protocol folds:2 --per-class 4", 257 / 280),
        ("nist-digits.zip", "--protocol folds:2 --per-class 30", 295 / 300),
    ],
)
def test_accuracy_keeps_its_floor(data, dataset, options, least):
    found = json_of("evaluate", data / dataset, *options.split(), "--split-copies")
    assert found["accuracy"] >= least
    if found["method"] == "combined":
        assert found["calibration_error"] <= 0.06
