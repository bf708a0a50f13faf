"""Workers, submitters and Redis are killed or frozen, and the result stays the same."""

import os
import signal
import sys
import time
from functools import partial
from itertools import count

import pytest

from shapeyard.tasks.board import queue_of
from shapeyard.tasks.job import MANIFEST
from shapeyard.tasks.plan import Unit
from shapeyard.tasks.producer import RUN_UNIT, make_producer, worker_queue
from tests.cluster.rig import QUICK, assert_same_result, on_a_folder, on_both_stores, until


def test_a_pool_child_is_killed_early_midway_and_last(rig, dataset, undisturbed_default):
    job = rig.client.submit(dataset)
    stages = rig.job(job).manifest.stages
    stages = [list(stages)[place] for place in (0, len(stages) // 2, -1)]
    for stage in stages:
        rig.inject(f"{stage}-0", "die")
    rig.worker(2)
    assert_same_result(rig.result(job), undisturbed_default)
    assert all(len(rig.started(stage=stage, number=0)) == 2 for stage in stages)


@on_both_stores
def test_a_killed_workers_unit_goes_to_another(rig, dataset, undisturbed):
    with rig.holding("extract"):
        doomed, _ = rig.worker(), rig.worker()
        job = rig.submit(dataset)
        until(lambda: len(rig.started()) == 2)
        doomed.kill()
    assert_same_result(rig.result(job), undisturbed)


@pytest.mark.parametrize("rig", [None], indirect=True, ids=["default lease"])
def test_work_restarts_within_15_seconds_after_every_worker_is_killed(rig, dataset, undisturbed):
    with rig.holding("gather"):
        workers = rig.worker(), rig.worker()
        job = rig.submit(dataset)
        until(lambda: rig.started(stage="gather"))
        for worker in workers:
            worker.kill()
        rig.worker()
        until(lambda: len(rig.started(stage="gather")) == 2, seconds=15)
    assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started(stage="extract")) == 3


def note_the_first_pause(path):
    """`wait` sleeps only once it has reached Redis, before which an outage is an error."""
    sleep = time.sleep
    time.sleep = lambda seconds: (path.touch(), sleep(seconds))


@pytest.mark.parametrize("outage", ["restarted with its data", "restarted empty", "out of reach"])
def test_losing_redis_repeats_no_finished_unit(rig, dataset, undisturbed, outage):
    rig.worker(2)
    with rig.holding("gather"):
        job = rig.submit(dataset)
        waiting = rig.folder / "waiting"
        waiter = rig.start("wait", job, prelude=partial(note_the_first_pause, waiting))
        until(waiting.exists)
        until(lambda: rig.started(stage="gather"))
        until(lambda: "no worker" not in rig.shapeyard("status", job).stdout)
        if outage == "out of reach":
            rig.server.process.send_signal(signal.SIGSTOP)
        else:
            rig.server.kill()
    # This unit ends while nobody can be told.
    until(lambda: rig.events("end", stage="gather"))
    if outage == "out of reach":
        time.sleep(2.5 * rig.lease)
        rig.server.process.send_signal(signal.SIGCONT)
    else:
        rig.server.start(empty=outage == "restarted empty")

    assert_same_result(rig.result(job), undisturbed)
    assert (len(rig.started(stage="extract")), len(rig.started(stage="gather"))) == (3, 1)
    assert waiter.wait().exit_code == 0


@pytest.mark.parametrize("memory", ["empty", "stale"])
def test_ended_jobs_stay_ended_whatever_redis_remembers(rig, dataset, memory):
    submit = partial(rig.submit, dataset)
    done, failed, cancelled = submit(), submit(), submit()
    rig.write(rig.job(failed).unit_key(Unit("input", 0)), b"damaged")
    with rig.server.connect() as connection:
        snapshot = {key: connection.dump(key) for key in connection.keys("shapeyard:*")}
    rig.client.cancel(cancelled)
    worker = rig.worker()
    assert [rig.client.wait(job, 120).state for job in (done, failed)] == ["done", "failed"]
    worker.kill()

    rig.server.kill()
    rig.server.start(empty=True)
    if memory == "stale":
        with rig.server.connect() as connection:
            for key, value in snapshot.items():
                connection.restore(key, 0, value)
    before = len(rig.started())
    rig.worker()
    rig.result(later := submit())

    assert {event.job for event in rig.started()[before:]} == {later}
    states = [rig.client.status(job).state for job in (done, failed, cancelled)]
    assert states == ["done", "failed", "cancelled"]


@pytest.mark.parametrize("resumed", ["during the job", "after the job"])
def test_a_worker_frozen_past_its_lease_does_no_harm(rig, dataset, undisturbed, resumed):
    frozen = rig.worker()
    with rig.holding("publish"):
        with rig.holding("gather"):
            job = rig.submit(dataset)
            until(lambda: rig.started(stage="gather"))
            frozen.signal_group(signal.SIGSTOP)
        other = rig.worker()
        until(lambda: rig.started(stage="publish"))
        if resumed == "during the job":
            frozen.signal_group(signal.SIGCONT)
            until(lambda: len(rig.events("end", stage="gather")) == 2)
    rig.client.wait(job, 120)
    frozen.signal_group(signal.SIGCONT)

    other.kill()
    rig.result(rig.submit(dataset))
    assert_same_result(rig.result(job), undisturbed)
    until(lambda: not rig.store.backend.last_change(rig.job(job).key("work")))


def test_a_unit_that_outlasts_its_lease_and_is_delivered_twice_runs_once(rig, dataset, undisturbed):
    rig.worker(), rig.worker()
    tokens = [worker.token for worker in rig.client.workers()]
    with make_producer(rig.board().server.address) as producer, rig.holding("gather"):
        job = rig.submit(dataset)
        until(lambda: rig.started(stage="gather"))
        time.sleep(2 * rig.lease)
        for stage in ("extract", "gather", "publish"):  # Finished, running, and not yet due.
            for token in tokens:
                producer.send_task(RUN_UNIT, (job, stage, 0), queue=worker_queue(token))
        with rig.server.connect() as connection:
            until(lambda: not connection.exists(*map(queue_of, tokens)))
        time.sleep(0.3)
    assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started()) == rig.client.status(job).total


def die_at_step(step):
    steps = count()
    linked = [""]

    def hook(event, arguments):
        # A worker may send the units first, so only the removal surely follows the job's making.
        follows_the_manifest = event == "os.remove" and linked[-1].endswith(MANIFEST)
        if event == "os.link":
            linked.append(str(arguments[1]))
        if (follows_the_manifest or event in ("os.link", "socket.connect")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


@on_a_folder
def test_a_job_is_whole_or_absent_wherever_its_submitter_is_killed(rig, dataset, undisturbed):
    rig.worker()
    jobs_after_kills = []
    for step in count():
        submitter = rig.start("submit", dataset, *QUICK, prelude=partial(die_at_step, step)).wait()
        if submitter.exit_code == 0:
            break
        assert submitter.exit_code == -signal.SIGKILL
        jobs_after_kills.append(len(rig.client.jobs()))

    assert jobs_after_kills.count(0) > 3
    assert jobs_after_kills[-1] > 0
    for job in rig.client.jobs():
        assert_same_result(rig.result(job.id), undisturbed)
