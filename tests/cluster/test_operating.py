"""Watching and steering jobs and workers."""

import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from shapeyard.errors import ShapeyardError
from tests.cluster.rig import QUICK, assert_same_result, is_running, on_a_folder, program, until
from tests.faulty_child import SPAWN


def test_status_tells_how_a_job_is_doing(rig, dataset):
    copy = shutil.copytree(dataset, rig.folder / "with-a-bad-file")
    bad = next(copy.rglob("*.png"))
    bad.write_bytes(bad.read_bytes()[:60])
    job = rig.submit(copy)
    assert "no worker is alive" in rig.shapeyard("status", job).stdout
    assert "wait" in rig.shapeyard("fetch", job, "--out", rig.folder / "out", exit_code=1).stderr
    assert "no worker is alive" in rig.shapeyard("wait", job, "--timeout", 0, exit_code=5).stderr
    (queued,) = json.loads(rig.shapeyard("status", "--active", "--json").stdout)
    assert queued["backlog_units"] == queued["backlog_seconds"] == queued["total"]

    with rig.holding("gather"):
        worker = rig.worker()
        until(lambda: rig.started(stage="gather"))
        status = rig.client.status(job)
        assert (status.state, status.stage, status.done) == ("running", "gather", 4)
        assert (status.skipped, status.warnings) == (1, [])
        # `roster` is ready beside `gather`.
        assert (status.backlog_units, status.ready_units) == (status.total - 4, 2)
        assert 0 < status.backlog_seconds != status.backlog_units
        assert status.seconds_left == pytest.approx((status.total - 4) / status.rate)
        watcher = rig.start("status", job, "--watch")
        until(lambda: all(word in watcher.stdout for word in ("gather", "units/s", "time left")))
        assert f"{job}  running  4/" in rig.shapeyard("status").stdout
        assert f"{job}/gather/0" in rig.shapeyard("workers").stdout
        assert json.loads(rig.shapeyard("workers", "--json").stdout)[0]["pid"] == worker.pid
    assert watcher.wait().exit_code == 0
    assert f"{status.total} of {status.total} units" in watcher.stdout


def test_cancel_stops_a_running_unit_and_retry_goes_on(rig, dataset, undisturbed):
    rig.worker()
    with rig.holding("gather"):
        job = rig.submit(dataset)
        (held,) = until(lambda: rig.started(stage="gather"))
        process = psutil.Process(held.pid)
        rig.shapeyard("cancel", job)
        until(lambda: not is_running(process), seconds=15)
    rig.shapeyard("wait", job, exit_code=4)
    assert rig.started()[-1] == held

    rig.shapeyard("retry", job)
    assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started(stage="extract")) == 3
    assert [rig.client.cancel(job).state, rig.client.retry(job).state] == ["done", "done"]


def test_clean_removes_only_jobs_that_have_ended(rig, dataset):
    old, recent, named, queued = (rig.submit(dataset) for _ in range(4))
    for job in (old, recent, named):
        rig.client.cancel(job)
    rig.write(rig.job(old).key("stopped.json"), b'{"state": "cancelled", "ended": 0}')

    assert rig.shapeyard("clean").stdout.split() == [old]
    assert "cancel it first" in rig.shapeyard("clean", named, queued, exit_code=1).stderr
    assert rig.client.clean([named]) == [named]
    assert rig.shapeyard("clean", "--older-than", 0).stdout.split() == [recent]
    assert [job.id for job in rig.client.jobs()] == rig.store.open_job_ids() == [queued]
    assert not any(rig.store.backend.last_change(rig.job(job).folder) for job in (old, recent))


def test_a_small_job_goes_ahead_of_a_large_one(rig, dataset):
    rig.worker()
    with rig.holding("extract"):
        large = rig.client.submit(dataset)
        until(rig.started)
        small = rig.submit(dataset)
    rig.result(small)
    order = [event.job for event in rig.started()]
    units = rig.client.status(small).total
    assert order[: units + 1] == [large] + [small] * units


def test_sigterm_drains_a_worker(rig, dataset, undisturbed):
    worker = rig.worker()
    with rig.holding("extract"):
        job = rig.submit(dataset)
        until(rig.started)
        os.kill(worker.pid, signal.SIGTERM)
        until(lambda: [each.draining for each in rig.client.workers()] == [True])
    assert worker.wait().exit_code == 0
    assert (len(rig.started()), rig.client.status(job).done, rig.client.workers()) == (1, 1, [])
    rig.worker()
    assert_same_result(rig.result(job), undisturbed)


def be_another_version():
    for name, module in sys.modules.items():
        if name.startswith("shapeyard.") and hasattr(module, "VERSION"):
            module.VERSION = "0.0.1+plan0"


def test_workers_of_another_version_or_store_take_no_unit(rig, dataset):
    job = rig.submit(dataset)
    outdated = rig.worker(prelude=be_another_version)
    rig.worker(SHAPEYARD_STORE=str(rig.folder / "unmounted"))
    until(lambda: f"taking no unit of job {job}" in outdated.stderr)
    report = rig.shapeyard("status", job).stdout
    assert "it has version 0.0.1+plan0" in report
    assert "cannot see the same store" in report
    assert not rig.started()

    able = rig.worker()
    rig.result(job)
    assert {event.pid for event in rig.started()} == {child.pid for child in able.children()}


@on_a_folder
def test_a_worker_that_loses_its_mount_fails_no_job(rig, dataset, undisturbed):
    mount = rig.folder / "mount"
    with rig.holding("gather"):
        job = rig.submit(dataset)
        mount.symlink_to(rig.location)
        rig.worker(SHAPEYARD_STORE=str(mount))
        until(lambda: rig.started(stage="gather"))
        mount.unlink()
    until(lambda: "cannot see the same store" in str(rig.client.status(job).warnings))
    mount.symlink_to(rig.location)
    assert_same_result(rig.result(job), undisturbed)


def test_the_other_commands_find_the_cluster_of_up(rig, dataset, undisturbed):
    path = os.path.dirname(program("redis-server"))  # noqa: PTH120
    bare = {"SHAPEYARD_REDIS_URL": "", "SHAPEYARD_STORE": "", "PATH": path}
    assert "shapeyard up" in rig.shapeyard("status", exit_code=1, **bare).stderr
    up = rig.start("up", "--workers", 1, **bare, **{SPAWN: "yes"})
    until(lambda: "Ready" in up.stderr or up.exit_code is not None)
    assert "already running" in rig.shapeyard("up", exit_code=1, **bare).stderr

    job = rig.shapeyard("submit", dataset, *QUICK, **bare).stdout.strip()
    rig.shapeyard("wait", job, **bare)
    rig.shapeyard("fetch", job, "--out", rig.folder / "out", **bare)
    assert_same_result(rig.folder / "out", undisturbed)

    note = rig.folder / "state" / "shapeyard" / "up.json"
    password = json.loads(note.read_text())["SHAPEYARD_REDIS_URL"].split("@")[0].split(":")[-1]
    children = up.children()
    assert note.stat().st_mode & 0o077 == 0
    assert password not in up.stderr + str([child.cmdline() for child in children])
    up.signal_group(signal.SIGINT)
    assert up.wait().exit_code == 0
    assert not any(map(is_running, children))
    assert not note.exists()


@pytest.mark.parametrize("arguments", [["--help"], ["status"]])
def test_quick_commands_import_neither_celery_nor_numpy(rig, dataset, arguments):
    rig.submit(dataset)
    command = [sys.executable, "-X", "importtime", "-m", "shapeyard", *arguments]
    log = subprocess.run(command, env=rig.environment, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in log.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"celery", "kombu", "numpy"}


@pytest.mark.parametrize("job", ["../jobs", "/", ".", "", "a/b", "x\n", "20270101-000000-abcdef"])
def test_a_job_id_is_never_a_path(rig, job):
    client = rig.client
    client.jobs()
    for call in (client.status, client.wait, client.cancel, client.retry):
        with pytest.raises(ShapeyardError, match=r"not a job id|no job"):
            call(job)
    with pytest.raises(ShapeyardError, match=r"not a job id|no job"):
        client.clean([job])
    assert rig.store.identity()
