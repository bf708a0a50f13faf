"""Labels are drawn at random here, so only a relative on the other side can give one away."""

import numpy as np
import pytest
from PIL import Image

from shapeyard import ShapeClassifier, SkeletonPathClassifier
from shapeyard.datasets.synthetic import figure_mask
from shapeyard.errors import DatasetError
from shapeyard.storage.summary import Summary
from tests.commands import json_of, table
from tests.jobs import run_here
from tests.shapes import figures, turned_copy, write_set

pytestmark = pytest.mark.usefixtures("few_damaged_copies")
POSES = [figure_mask("horse", number) for number in range(40)]
AUGMENTED = [*POSES, *(mask[::-1] for mask in POSES), *(turned_copy(m, 25, 1.2) for m in POSES)]
RANDOM = np.tile(np.random.default_rng(0).permutation(np.arange(40) % 5), 3)  # Chance is 0.2.


@pytest.fixture(scope="module")
def augmented(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("augmented") / "set", AUGMENTED, label=RANDOM)


def summary_of(dataset, out, **options):
    run_here(dataset, out, **options)
    return Summary.of(out)


@pytest.fixture(scope="module")
def trained(augmented):
    """Its stored shapes spare the other tests from describing the images again."""
    run_here(augmented, augmented.parent / "result")
    return augmented.parent / "result"


def test_a_job_reports_chance_and_names_the_copies(trained):
    summary = Summary.of(trained)
    assert (summary.duplicates, summary.optimistic) == (80, False)
    assert all(score.accuracy < 0.45 for score in summary.scores.values())
    named = [row["duplicate_of"] for row in table(trained / "predictions.csv")]
    assert named == [""] * 40 + [f"{number}.png" for number in range(40)] * 2


@pytest.mark.parametrize(
    ("method", "protocol"),
    [
        ("combined", "loo"),
        ("combined", "folds:4"),
        ("combined", "split:12"),
        ("skeleton-paths", "loo"),
        ("prototypes", "folds:3"),
    ],
)
def test_evaluate_reports_chance(trained, tmp_path, method, protocol):
    summary = summary_of(trained / "shapes.h5", tmp_path / "o", methods=method, protocol=protocol)
    score = summary.scores[method]
    assert summary.duplicates == 80
    assert score.accuracy < 0.45
    assert score.interval[1] - score.interval[0] > 0.18  # As wide as 40 specimens leave it.


def test_a_published_protocol_splits_the_copies_and_says_so(augmented):
    found = json_of("evaluate", augmented, "--protocol", "loo", "--split-copies")
    assert (found["accuracy"] > 0.9, found["optimistic"], found["duplicates"]) == (True, True, 80)


@pytest.mark.parametrize("kind", [ShapeClassifier, SkeletonPathClassifier])
def test_copies_give_an_estimator_no_false_confidence(kind):
    new = [figure_mask("horse", number) for number in range(100, 120)]
    assert kind().fit(AUGMENTED, RANDOM).predict_proba(new).max(axis=1).mean() < 0.5


def test_copies_do_not_make_new_specimens_unfamiliar():
    masks, labels = figures(10)
    fitted = ShapeClassifier().fit([*masks, *(mask[::-1] for mask in masks)], np.tile(labels, 2))
    assert np.mean(fitted.familiarity(figures(8, first=100)[0]) < 0.02) <= 0.2


def test_machined_parts_get_a_usable_result_that_says_what_they_are(tmp_path):
    parts, labels = figures(1)
    masks = [turned_copy(part, 37 * turn) for part in parts for turn in range(6)]
    folder = write_set(tmp_path / "set", masks, label=labels.repeat(6))
    summary = summary_of(folder, tmp_path / "o", methods="combined")
    assert (summary.scores["combined"].accuracy, summary.optimistic) == (1, True)
    assert "one shape many times" in summary.notes[-1]


def test_with_one_image_a_class_single_shapes_are_held_out(tmp_path):
    masks, labels = figures(6)
    for name in set(labels):
        own = [mask * (1 + n) for n, mask in enumerate(np.array(masks)[labels == name])]
        (tmp_path / "set" / name).mkdir(parents=True)
        Image.fromarray(np.hstack(own).astype(np.uint8)).save(tmp_path / "set" / name / "all.png")
    summary = summary_of(tmp_path / "set", tmp_path / "o", methods="combined", instances="yes")
    assert (summary.scores["combined"].accuracy, summary.doubtful_labels) == (1, 0)
    assert summary.protocol.endswith("optimistic")
    assert "come from one image" in summary.notes[-1]


def test_the_users_groups_are_never_parted(tmp_path):
    masks, labels = figures(4)
    folder = write_set(tmp_path / "set", masks, label=labels, plant=[f"{x}!" for x in labels])
    summary = summary_of(folder, tmp_path / "o", methods="combined", groups="plant")
    assert (summary.scores, summary.doubtful_labels) == ({}, 0)
    assert "No accuracy can be measured" in summary.notes[-1]
    with pytest.raises(DatasetError, match="cannot be measured"):
        run_here(folder, tmp_path / "e", methods="combined", groups="plant", protocol="loo")


def test_the_label_of_a_class_of_one_is_not_doubtful(tmp_path):
    masks, labels = figures(8)
    folder = write_set(tmp_path / "set", masks, label=["alone", *labels[1:]])
    summary = summary_of(folder, tmp_path / "o", methods="combined")
    assert (summary.scores["combined"].correct, summary.doubtful_labels) == (23, 0)
