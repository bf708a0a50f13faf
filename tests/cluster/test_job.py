"""The job on the cluster, when nothing goes wrong."""

import csv
import json
import shutil
from unittest.mock import patch

import pytest

from shapeyard.errors import ShapeyardError
from tests.cluster.rig import assert_same_result, on_a_folder, on_both_stores, until


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@on_both_stores
def test_two_workers_give_what_run_gives_without_the_users_folder(
    rig, dataset, undisturbed_default
):
    copy = shutil.copytree(dataset, rig.folder / dataset.name)
    (job,) = rig.shapeyard("submit", copy).stdout.splitlines()
    shutil.rmtree(copy)
    assert json.loads(rig.shapeyard("status", job, "--json").stdout)["state"] == "queued"

    with rig.holding("extract"):
        rig.worker(), rig.worker()
        until(lambda: len({event.pid for event in rig.started()}) == 2)
        assert rig.client.status(job).state == "running"
    rig.shapeyard("wait", job)
    rig.shapeyard("fetch", job, "--out", rig.folder / "out")

    assert_same_result(rig.folder / "out", undisturbed_default)
    status = json.loads(rig.shapeyard("status", job, "--json").stdout)
    assert (status["state"], status["done"]) == ("done", status["total"])
    until(lambda: not rig.store.backend.names(rig.job(job).key("work/extract")))
    with rig.server.connect() as connection:
        assert not connection.keys(f"*{job}*")


def test_a_model_labels_a_set_alike_by_both_routes_despite_a_kill(
    rig, dataset, undisturbed_default
):
    options = (
        "--model",
        undisturbed_default / "model.h5",
        "--methods",
        "skeleton-paths,prototypes",
    )
    rig.shapeyard("run", dataset, "--out", rig.folder / "local", *options)
    rig.inject("extract-1", "die")
    rig.worker(2)
    result = rig.result(rig.shapeyard("submit", dataset, *options).stdout.strip())

    assert_same_result(result, rig.folder / "local")
    assert len(rows(result / "predictions.csv")) == 18
    assert "combined" not in (result / "predictions.csv").read_text()
    assert not (result / "model.h5").exists()


@on_a_folder
def test_fetch_repeats_harmlessly_but_keeps_another_result(rig, dataset):
    rig.worker()
    job = rig.submit(dataset)
    out = rig.result(job)
    rig.client.fetch(job, out)

    (out / "predictions.csv").write_text("another result")
    with pytest.raises(ShapeyardError, match="--overwrite"):
        rig.client.fetch(job, out)
    assert (out / "predictions.csv").read_text() == "another result"
    assert len(rows(rig.client.fetch(job, out, overwrite=True) / "predictions.csv")) == 18

    # Neither a damaged result nor a `clean` in the middle of the copying changes the folder.
    (out / "predictions.csv").write_text("another result")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    shapes = rig.job(job).key("result/shapes.h5")
    rig.write(shapes, rig.read(shapes)[:-1])
    with pytest.raises(ShapeyardError, match=r"shapes\.h5 of job .* is damaged"):
        rig.client.fetch(job, out, overwrite=True)

    def copy_and_clean(*paths, copy=shutil.copyfile):
        copy(*paths)
        rig.client.clean([job])

    with patch("shutil.copyfile", copy_and_clean), pytest.raises(ShapeyardError, match="no job"):
        rig.client.fetch(job, out, overwrite=True)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before


def test_the_client_takes_the_command_lines_options_by_name(rig, dataset):
    job = rig.client.submit(dataset, methods=["prototypes"], samples=20, seed=3, foreground="light")
    request = rig.job(job).plan.request
    assert request.methods == ("prototypes",)
    assert (request.extraction.samples, request.learning.seed) == (20, 3)
    assert request.reading.foreground == "light"
    for option, value in (("sampels", 20), ("samples", 0), ("methods", "best")):
        with pytest.raises(ShapeyardError, match=f"^{option}: "):
            rig.client.submit(dataset, **{option: value})
