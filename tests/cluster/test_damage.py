"""Files are damaged, late or cannot be written, and shapes or units go wrong. Both routes."""

import csv
import resource
import shutil
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from shapeyard.tasks.plan import Unit
from tests.cluster.rig import QUICK, assert_same_result, on_a_folder, until


class Attempt:
    """One job, by either route."""

    def __init__(self, rig, route, dataset, **environment):
        self.rig, self.out, self.id = rig, rig.folder / "out", None
        if route == "run":
            arguments = ("run", dataset, "--out", self.out, "--processes", 2, *QUICK)
            self._command = rig.start(*arguments, **environment)
        else:
            rig.worker(2, **environment)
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


def test_shapes_that_kill_or_hang_their_process_are_skipped(rig, start, dataset):
    causes = {9: "killed its process", 12: "hung its process", 20: "out of memory"}
    for position, fault in zip(causes, ("die", "spin", "swell"), strict=True):
        rig.inject(f"shape-{position}", f"{fault} always")
    result = start(dataset, SHAPEYARD_SHAPE_SECONDS="0.7").result()

    files = sorted(path.relative_to(dataset) for path in dataset.rglob("*.png"))
    with (result / "skipped.csv").open(newline="", encoding="utf-8-sig") as table:
        skipped = {row["source"]: row["cause"] for row in csv.DictReader(table)}
    assert list(skipped) == [str(files[position]) for position in causes]
    for found, cause in zip(skipped.values(), causes.values(), strict=True):
        assert cause in found

    # The others come out as if those three files had been unreadable all along.
    broken = shutil.copytree(dataset, rig.folder / dataset.name)
    for position in causes:
        (broken / files[position]).write_bytes((broken / files[position]).read_bytes()[:60])
        rig.inject(f"shape-{position}", "")
    rig.shapeyard("run", broken, "--out", rig.folder / "expected", *QUICK)
    for worded_otherwise in ("skipped.csv", "summary.json"):
        shutil.copy(result / worded_otherwise, rig.folder / "expected")
    assert_same_result(result, rig.folder / "expected")


def test_only_failing_twice_alone_counts_against_a_shape(rig, start, dataset, undisturbed):
    rig.inject("shape-1", "die die")  # Once in its batch and once alone.
    rig.inject("shape-17", "sleep")  # Slow on the clock, but not on the processor.
    rig.inject("gather-0", "raise die")
    assert_same_result(start(dataset, SHAPEYARD_SHAPE_SECONDS="2").result(), undisturbed)
    assert len(rig.started(stage="extract", number=2)) == 1


@pytest.mark.parametrize("rig", [0.8], indirect=True)
def test_lost_workers_count_against_no_unit(rig, dataset, undisturbed):
    job = rig.submit(dataset)
    with rig.holding("extract"):
        for _ in range(9):
            before = len(rig.started())
            worker = rig.worker(3)
            until(lambda before=before: len(rig.started()) >= before + 3)
            worker.kill()
    rig.worker()
    assert_same_result(rig.result(job), undisturbed)


@pytest.mark.parametrize(("fault", "cause"), [("die", "process died"), ("raise", "injected")])
def test_a_unit_that_always_goes_wrong_fails_the_job(rig, start, dataset, fault, cause):
    rig.inject("gather-0", f"{fault} always")
    error = start(dataset).error()
    assert "unit gather 0 failed 8 times" in error
    assert cause in error


@on_a_folder
def test_a_job_ends_even_if_no_new_block_can_be_had(rig, dataset):
    job = rig.job(rig.submit(dataset))
    folder = Path(rig.location, job.folder)
    spare = (folder / "spare").stat()
    rig.client.cancel(job.id)
    stopped = (folder / "stopped.json").stat()
    assert (stopped.st_ino, stopped.st_size) == (spare.st_ino, spare.st_size)
    assert job.is_finished(Unit("input", 0))
