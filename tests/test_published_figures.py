"""Floors of accuracy on the public sets. The benchmarks run the longer protocols."""

import pytest

from tests.commands import json_of


@pytest.mark.parametrize(
    ("dataset", "options", "least"),
    [
        ("kimia216", "--method skeleton-paths --protocol loo", 204 / 216),
        ("kimia216", "--protocol loo", 1),
        ("leaves33", "--protocol folds:2", 0.975),
        ("MPEG7dataset.zip", "--protocol folds:2", 0.985),
        ("nist-digits.zip", "--protocol folds:2 --per-class 120", 0.99),
    ],
)
def test_accuracy_keeps_its_floor(data, dataset, options, least):
    found = json_of("evaluate", data / dataset, *options.split(), "--split-copies")
    assert found["accuracy"] >= least
    if found["method"] == "combined":
        assert found["calibration_error"] <= 0.05
