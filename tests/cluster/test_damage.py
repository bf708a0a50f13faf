"""Files are damaged, late or cannot be written, and shapes or units go wrong. Both routes."""

import resource
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from shapeyard.tasks.plan import Unit
from tests.cluster.rig import QUICK, assert_same_result, forgive_nothing, on_a_folder, until
from tests.commands import table


class Attempt:
    """One job, by either route."""

    def __init__(self, rig, route, dataset, **environment):
        self.rig, self.out, self.id = rig, rig.folder / "out", None
        if route == "run":
            arguments = ("run", dataset, "--out", self.out, "--processes", 1, *QUICK)
            self._command = rig.start(*arguments, **environment)
        else:
            rig.worker(**environment)
            self.id = rig.shapeyard("submit", dataset, *QUICK).stdout.strip()
            self._command = rig.start("wait", self.id)

    def change(self, stage, number, how):
        """Replace the content of a unit's file by what `how` makes of it."""
        if self.id:
            key = self.rig.job(self.id).unit_key(Unit(stage, number))
            self.rig.write(key, how(self.rig.read(key)))
        else:
            path = self.shard(stage, number)
            path.write_bytes(how(path.read_bytes()))

    def shard(self, stage, number):
        (path,) = self.rig.folder.glob(f"**/work/{stage}/{number}.h5")
        return path

    def result(self):
        assert self._command.wait().exit_code == 0, self._command.stderr
        return self.rig.client.fetch(self.id, self.out) if self.id else self.out

    def error(self):
        assert self._command.wait().exit_code == (3 if self.id else 1)
        return self._command.stderr.splitlines()[-1]


@pytest.fixture(params=["run", "submit"])
def start(request, rig):
    return partial(Attempt, rig, request.param)


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


def test_shards_cut_short_or_with_a_flipped_bit_are_computed_again(
    rig, start, dataset, undisturbed
):
    with rig.holding("gather"):
        job = start(dataset)
        until(lambda: rig.started(stage="gather"))
        job.change("extract", 0, flip_a_bit)
        job.change("extract", 2, lambda content: content[:-1])
    assert_same_result(job.result(), undisturbed)
    assert sorted(event.number for event in rig.started(stage="extract")) == [0, 0, 1, 2, 2]


def test_a_file_damaged_after_its_first_use_is_noticed_too(rig, start, dataset, undisturbed):
    with rig.holding("publish"):
        job = start(dataset)
        until(lambda: rig.started(stage="publish"))
        job.change("gather", 0, flip_a_bit)
        job.change("extract", 1, flip_a_bit)
    assert_same_result(job.result(), undisturbed)


def test_a_damaged_input_fails_the_job_with_that_cause(rig, start, dataset):
    with rig.holding("extract"):
        job = start(dataset)
        until(rig.started)
        job.change("input", 2, flip_a_bit)
    assert "packed input" in job.error()


@on_a_folder
def test_a_late_shard_is_waited_for(rig, dataset, undisturbed):
    with rig.holding("gather"):
        job = Attempt(rig, "submit", dataset)
        until(lambda: rig.started(stage="gather"))
        shard = job.shard("extract", 1)
        hidden = shard.rename(rig.folder / "hidden")
    time.sleep(1.5 * rig.lease)
    hidden.rename(shard)
    assert_same_result(job.result(), undisturbed)
    assert len(rig.started(stage="extract")) == 3


@pytest.mark.parametrize("rig", [0.8], indirect=True)
@on_a_folder
def test_a_shard_that_never_shows_is_computed_again(rig, dataset, undisturbed):
    with rig.holding("gather"):
        job = Attempt(rig, "submit", dataset)
        until(lambda: rig.started(stage="gather"))
        job.shard("extract", 1).unlink()
    assert_same_result(job.result(), undisturbed)


def limit_file_size(pid, size):
    """The kernel then refuses HDF5's writes as on a full disk, which only root could arrange."""
    process = psutil.Process(pid)
    for each in (process, *process.children()):
        each.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@on_a_folder
def test_a_full_disk_fails_the_job_and_retry_finishes_it(rig, dataset, undisturbed):
    worker = rig.worker()
    with rig.holding("gather"):
        job = rig.submit(dataset)
        until(lambda: rig.started(stage="gather"))
        limit_file_size(worker.pid, 30_000)
    assert "the disk is full" in rig.shapeyard("wait", job, exit_code=3).stderr
    assert "the disk is full" in rig.shapeyard("status", job).stdout

    limit_file_size(worker.pid, resource.RLIM_INFINITY)
    rig.shapeyard("retry", job)
    assert_same_result(rig.result(job), undisturbed)
    assert len(rig.started(stage="extract")) == 3


def test_a_worker_skips_a_shape_that_kills_its_process(rig, dataset):
    rig.inject("shape-9", "die always")
    rig.worker()
    job = rig.submit(dataset)
    (skipped,) = table(rig.result(job) / "skipped.csv")
    assert "killed its process (signal 9" in skipped["cause"]
    assert rig.client.status(job).skipped == 1


@pytest.mark.parametrize("rig", [1], indirect=True)
def test_a_lost_worker_counts_against_no_unit(rig, dataset, undisturbed):
    job = rig.submit(dataset)
    with rig.holding("extract"):
        worker = rig.worker(prelude=forgive_nothing)
        until(rig.started)
        worker.kill()
    rig.worker(prelude=forgive_nothing)
    assert_same_result(rig.result(job), undisturbed)


def test_a_unit_that_always_goes_wrong_fails_the_job(rig, start, dataset):
    rig.inject("gather-0", "raise " * 7 + "die")
    assert "unit gather 0 failed 8 times: its process died" in start(dataset).error()


@on_a_folder
def test_a_job_ends_even_if_no_new_block_can_be_had(rig, dataset):
    job = rig.job(rig.submit(dataset))
    folder = Path(rig.location, job.folder)
    spare = (folder / "spare").stat()
    rig.client.cancel(job.id)
    stopped = (folder / "stopped.json").stat()
    assert (stopped.st_ino, stopped.st_size) == (spare.st_ino, spare.st_size)
    assert job.is_finished(Unit("input", 0))
