"""A batch of datasets, from a TOML file to the table that compares them."""

import json
import shutil
import subprocess
import sys

import pytest

from shapeyard.errors import ShapeyardError
from shapeyard.tasks.dispatching.listing import read_listing
from tests.cluster.rig import ROOT, assert_same_result, until
from tests.commands import table

LISTING = """
[defaults]
methods = ["skeleton-paths"]

[datasets.missing]
path = "nowhere"

[datasets.plain]
path = "shapes"

[datasets.misspelt]
path = "shapes"
sampels = 20

[datasets.coarse]
path = "shapes"
length-weight = 0.5
"""


def test_a_batch_outlasts_bad_datasets_and_a_kill_and_submits_nothing_twice(
    rig, dataset, undisturbed
):
    shutil.copytree(dataset, rig.folder / "shapes")
    listing, out = rig.folder / "batch.toml", rig.folder / "out"
    listing.write_text(LISTING)
    first = rig.start("dispatch", listing, "--out", out)
    until(lambda: first.stderr.rpartition("DATASET")[2].count("queued") == 2)
    until(lambda: "no worker is alive" in first.stderr)
    assert (
        "another dispatcher" in rig.shapeyard("dispatch", listing, "--out", out, exit_code=1).stderr
    )
    first.kill()

    rig.worker()
    report = rig.shapeyard("dispatch", listing, "--out", out, "--json", exit_code=3)
    rows = {row["dataset"]: row for row in table(out / "comparison.csv")}
    assert [row["state"] for row in rows.values()] == ["failed", "done", "failed", "done"]
    assert [each["name"] for each in json.loads(report.stdout)] == list(rows)
    assert "nowhere" in rows["missing"]["error"]
    assert rows["misspelt"]["error"] == "sampels: no such option"
    assert_same_result(out / "plain", undisturbed)
    score = json.loads((undisturbed / "summary.json").read_text())["scores"]["skeleton-paths"]
    assert float(rows["plain"]["accuracy_skeleton_paths"]) == round(score["accuracy"], 4)
    jobs = [rows["plain"]["job"], rows["coarse"]["job"]]
    assert [job.id for job in rig.client.jobs()] == jobs
    assert rig.job(jobs[1]).plan.request.learning.length_weight == 0.5

    # Results outlast their jobs. Only what was mended or changed is submitted.
    rig.client.clean(jobs)
    listing.write_text(LISTING.replace("sampels", "samples").replace("0.5", "0.25"))
    _, plain, mended, changed = rig.client.dispatch(listing, out)
    assert (plain.job, plain.state, mended.state) == (jobs[0], "done", "done")
    assert "--overwrite" in changed.error
    assert rig.client.dispatch(listing, out, overwrite=True)[3].state == "done"
    assert len(rig.client.jobs()) == 2


def test_the_example_goes_past_a_bad_dataset(rig, dataset, undisturbed_default):
    rig.worker()
    out = rig.folder / "results"
    command = [sys.executable, ROOT / "examples" / "dispatch.py", "nowhere", dataset, "--out", out]
    assert subprocess.call(command, env=rig.environment) == 1
    assert_same_result(out / dataset.name, undisturbed_default)


def test_a_users_own_table_is_not_written_over(rig):
    (rig.folder / "comparison.csv").write_text("mine")
    with pytest.raises(ShapeyardError, match="is in the way"):
        rig.client.dispatch({"a": {"path": "a"}}, rig.folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_paths_start_from_the_files_own_folder(tmp_path, encoding):
    text = '[datasets."blätter"]\r\npath = ["a", "s3://bucket/b"]\r\n'
    text += 'labels = "l.csv"\r\nmodel = "m.h5"'
    (tmp_path / "batch.toml").write_bytes(text.encode(encoding))
    (listed,) = read_listing(tmp_path / "batch.toml")
    request = listed.request()
    assert (listed.name, request.dataset) == ("blätter", (str(tmp_path / "a"), "s3://bucket/b"))
    assert (request.reading.labels, request.model) == (tmp_path / "l.csv", tmp_path / "m.h5")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "must hold a"),
        (b"[[datasets]]\npath = 'a'", "must hold a"),
        (b"seed = 1\n[datasets.a]", "must hold a"),
        (b"[datasets.a", "not valid TOML"),
        ("[datasets.a]".encode("utf-16"), "not UTF-8"),
        (b"[datasets.'../a']", "cannot name"),
        (b"[datasets.NUL]", "cannot name"),
        (b"[datasets.'comparison.csv']", "cannot name"),
        (b"[datasets.a]\n[datasets.A]", "differs too little"),
    ],
)
def test_a_malformed_listing_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "batch.toml").write_bytes(text)
    with pytest.raises(ShapeyardError, match=cause):
        read_listing(tmp_path / "batch.toml")
