"""Whatever holds a job up is either mended or named."""

import json
import os
import shutil
import signal
from pathlib import Path
from unittest.mock import patch

import pytest

from shapeyard.tasks.plan import Unit
from tests.cluster.rig import QUICK, assert_same_result, on_a_folder, until
from tests.cluster.servers import PASSWORD


@pytest.mark.parametrize("rig", [1], indirect=True)
def test_any_key_may_vanish_at_any_time(rig, dataset, undisturbed):
    rig.worker()
    kinds = [":left", ":jobs", ":leases", ":counts", ":recent", ":workers", "_kombu"]
    with rig.server.connect() as connection:
        for kind in kinds:
            with rig.holding("gather"):
                evicted = rig.submit(dataset)
                until(lambda job=evicted: rig.started(stage="gather", job=job))
                other = rig.submit(dataset)  # Any sooner, and it could take the only slot.
                keys = until(lambda kind=kind: connection.keys(f"*{kind}*"))
                connection.delete(*(key for key in keys if other not in key))
            for job in (evicted, other):
                assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started(stage="extract")) == 3 * 2 * len(kinds)


def test_one_jobs_damaged_records_stop_no_other(rig, dataset, undisturbed):
    bad_manifest, bad_plan, newer, good = (rig.job(rig.submit(dataset)) for _ in range(4))
    rig.write(bad_manifest.key("job.json"), b"{")
    rig.write(bad_plan.key("plan.json"), b"{}")
    rig.write(newer.key("job.json"), b'{"schema_version": 99}')
    rig.worker()
    assert_same_result(rig.result(good.id), undisturbed)
    assert "plan.json is damaged" in rig.client.wait(bad_plan.id, 60).error
    errors = {status.id: status.error for status in rig.client.jobs()}
    assert "job.json is damaged" in errors[bad_manifest.id]
    assert "upgrade Shapeyard" in errors[newer.id]
    assert rig.client.clean([bad_manifest.id]) == [bad_manifest.id]


def as_user(rig, *rules, password="pass"):
    with rig.server.connect() as connection:
        connection.execute_command("ACL", "SETUSER", "limited", "on", f">{password}", *rules)
    return f"redis://limited:{password}@127.0.0.1:{rig.server.port}/0"


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("cluster-enabled yes", "cluster mode"),
        ("maxmemory 1", "is full"),
        ("replicaof 127.0.0.1 {port}", "is read-only"),
        ("min-replicas-to-write 1", "is read-only"),
        (["~other:*", "&*", "+@all"], "denies its user"),
        (["~*", "&*", "+@all", "-@scripting"], "denies its user"),
        (["~*", "&*", "+@all", "-brpop"], "denies its user"),
        (["~*", "&*", "+@all", "-zadd"], "denies its user"),
    ],
    ids=str,
)
def test_a_redis_that_cannot_serve_is_refused_with_the_cause(rig, dataset, trouble, cause):
    url = rig.server.url
    if isinstance(trouble, str):
        rig.server.kill()
        rig.server.start(empty=True, settings=trouble.format(port=rig.server.port))
    else:
        url = as_user(rig, *trouble)
    for arguments in (["status"], ["submit", dataset], ["worker"]):
        command = rig.shapeyard(*arguments, exit_code=1, seconds=30, SHAPEYARD_REDIS_URL=url)
        (line,) = command.stderr.splitlines()
        assert cause in line
    assert not rig.store.job_ids()


def test_a_limited_user_a_percent_sign_and_another_projects_celery_do_no_harm(
    rig, dataset, undisturbed
):
    rules = ("~shapeyard:*", "resetchannels", "+@all", "-@dangerous")
    elsewhere = f"redis://:wrong@127.0.0.1:{rig.server.port}/1"
    variables = {
        "SHAPEYARD_REDIS_URL": as_user(rig, *rules, password="a%41b"),
        "CELERY_RESULT_BACKEND": "django-db",
        "CELERY_LOADER": "no.such:Loader",
        **{f"CELERY_BROKER_{name}": elsewhere for name in ("URL", "READ_URL", "WRITE_URL")},
    }
    worker = rig.worker(**variables)
    job = rig.shapeyard("submit", dataset, *QUICK, **variables).stdout.strip()
    assert_same_result(rig.result(job), undisturbed)
    assert "Error" not in worker.stderr
    assert rig.client_of(f"redis://:{PASSWORD}@127.0.0.1:{rig.server.port}").workers()


def test_a_redis_that_fills_up_is_named_and_the_job_goes_on(rig, dataset, undisturbed):
    worker = rig.worker()
    with rig.server.connect() as connection:
        with rig.holding("gather"):
            job = rig.submit(dataset)
            until(lambda: rig.started(stage="gather"))
            watch = rig.client.watch(job)
            next(watch)
            connection.config_set("maxmemory", 1)
        until(lambda: "is full" in str(next(watch).warnings) and "is full" in worker.stderr)
        connection.config_set("maxmemory", 0)
    assert_same_result(rig.result(job), undisturbed)


@on_a_folder
@pytest.mark.parametrize("rig", [1], indirect=True)
def test_a_worker_on_a_copy_of_the_store_is_named_and_harms_no_job(rig, dataset, undisturbed):
    copied = rig.submit(dataset)
    copy = shutil.copytree(rig.location, rig.folder / "copy")
    later = rig.submit(dataset)
    with rig.holding("publish"):
        stray = rig.worker(SHAPEYARD_STORE=str(copy))
        for job in (copied, later):
            assert "is a copy" in str(rig.client.status(job).warnings)
        until(lambda: rig.started(stage="publish"))
        rig.worker()
    for job in (copied, later):
        assert_same_result(rig.result(job), undisturbed)
    problems = until(lambda: {w.pid: w.problem for w in rig.client.workers() if w.problem})
    assert "is a copy" in problems[stray.pid]
    until(lambda: sum(bool(worker.problem) for worker in rig.client.workers()) == 1)


@on_a_folder
def test_stray_files_change_nothing(rig, dataset):
    job = rig.job(rig.submit(dataset))
    job.report_skipped(Unit("extract", 0), 2)
    before = rig.store.identity(), rig.client.jobs()
    for folder in [path for path in Path(rig.location).rglob("*") if path.is_dir()]:
        for name in (".DS_Store", "Thumbs.db", "._0123456789abcdef", "desktop.ini"):
            (folder / name).touch()
    assert (rig.store.identity(), rig.client.jobs()) == before


def test_a_stopped_child_is_replaced(rig, dataset, undisturbed):
    rig.worker()
    with rig.holding("gather"):
        job = rig.submit(dataset)
        (held,) = until(lambda: rig.started(stage="gather"))
        os.kill(held.pid, signal.SIGSTOP)
    assert_same_result(rig.result(job), undisturbed)


def test_an_idle_worker_leaves_only_when_the_work_is_done(rig, dataset, undisturbed):
    with rig.holding("gather"):
        job = rig.submit(dataset)
        workers = [rig.start("worker", "--concurrency", 1, "--idle-exit", 0.1) for _ in range(2)]
        until(lambda: rig.started(stage="gather") and len(rig.client.workers()) == 2)
        with pytest.raises(AssertionError):
            until(lambda: any(worker.exit_code is not None for worker in workers), rig.lease)
    assert [worker.wait().exit_code for worker in workers] == [0, 0]
    assert_same_result(rig.result(job), undisturbed)
    assert (rig.client.workers(), rig.store.worker_tokens()) == ([], [])
    assert json.loads(rig.shapeyard("status", "--active", "--json").stdout) == []


def break_the_consumer():
    patch("celery.worker.consumer.tasks.Tasks.start", side_effect=TypeError("broken")).start()


def test_a_worker_that_breaks_does_not_exit_as_if_all_were_well(rig):
    rig.shapeyard("worker", "--concurrency", 1, prelude=break_the_consumer, exit_code=1)
