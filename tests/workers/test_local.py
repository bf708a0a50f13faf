"""`run` with its pool of processes. These tests run on every system."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from shapeyard.datasets.synthetic import write_sample
from shapeyard.tasks.submission import request_from
from shapeyard.workers import supervisor
from shapeyard.workers.attempt import warm_up
from shapeyard.workers.local import run
from tests.commands import error_of, table
from tests.faulty_child import CONTROL, Control
from tests.forked_children import CHILD, Forking
from tests.results import assert_same_result, is_running, until

ROOT = Path(__file__).parents[2]
WITH_FAULTS = """
from shapeyard.cli.app import main
from shapeyard.workers import supervisor
supervisor.CHILD_MODULE = "tests.faulty_child"
main()
"""


def quick_run(dataset, out, processes=1):
    run(request_from(dataset, methods="skeleton-paths"), out, processes=processes)
    return out


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """24 shapes, which make three units of extraction."""
    return write_sample(tmp_path_factory.mktemp("local") / "shapes", per_class=8, classes=3)


@pytest.fixture(scope="module")
def undisturbed(dataset):
    return quick_run(dataset, dataset.parent / "résultat 形" / ("long" * 25))


@pytest.fixture
def control(tmp_path, monkeypatch, undisturbed):
    monkeypatch.setattr(supervisor, "CHILD_MODULE", CHILD)
    if sys.platform == "linux":  # These tests use up a dozen children.
        warm_up(None)
        monkeypatch.setattr(subprocess, "Popen", Forking)
    monkeypatch.setenv(CONTROL, str(tmp_path / "control"))
    return Control(tmp_path / "control")


def test_shapes_that_kill_or_hang_their_process_are_skipped(
    control, dataset, tmp_path, monkeypatch
):
    causes = {9: "killed its process", 12: "hung its process", 20: "out of memory"}
    for position, fault in zip(causes, ("die", "spin", "swell"), strict=True):
        control.inject(f"shape-{position}", f"{fault} always")
    monkeypatch.setenv("SHAPEYARD_SHAPE_SECONDS", "0.7")
    result = quick_run(dataset, tmp_path / "out", processes=2)

    files = sorted(path.relative_to(dataset).as_posix() for path in dataset.rglob("*.png"))
    skipped = {row["source"]: row["cause"] for row in table(result / "skipped.csv")}
    assert list(skipped) == [files[position] for position in causes]
    for found, cause in zip(skipped.values(), causes.values(), strict=True):
        assert cause in found

    # The others come out as if those three files had been unreadable all along.
    broken = shutil.copytree(dataset, tmp_path / dataset.name)
    for position in causes:
        (broken / files[position]).write_bytes((broken / files[position]).read_bytes()[:60])
        control.inject(f"shape-{position}", "")
    expected = quick_run(broken, tmp_path / "expected")
    for worded_otherwise in ("skipped.csv", "summary.json"):
        shutil.copy(result / worded_otherwise, expected)
    assert_same_result(result, expected)


def test_only_failing_twice_alone_counts_against_a_shape(
    control, dataset, undisturbed, tmp_path, monkeypatch
):
    control.inject("shape-1", "die die")  # Once in its batch and once alone.
    control.inject("shape-9", "block")  # Stuck for good, but only once.
    control.inject("shape-17", "sleep")  # Slow on the clock, but not on the processor.
    monkeypatch.setenv("SHAPEYARD_SHAPE_SECONDS", "0.7")
    assert_same_result(quick_run(dataset, tmp_path / "out"), undisturbed)
    assert len(control.started(stage="extract", number=2)) == 1


def test_a_killed_run_leaves_no_process_and_the_next_goes_on(
    control, dataset, undisturbed, tmp_path
):
    arguments = ["run", dataset, "--out", tmp_path / "out", "--methods", "skeleton-paths"]
    with control.holding("gather"):
        command = [sys.executable, "-c", WITH_FAULTS, *arguments, "--processes", "1"]
        with subprocess.Popen(command, cwd=ROOT) as killed:
            try:
                (held,) = until(lambda: control.started(stage="gather"))
                child = psutil.Process(held.pid)
                assert "another run" in error_of(*arguments)
            finally:
                killed.kill()
        until(lambda: not is_running(child))
    assert_same_result(quick_run(dataset, tmp_path / "out"), undisturbed)
    assert len(control.started(stage="extract")) == 3


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere these commands do run")
@pytest.mark.parametrize("command", ["worker", "up"])
def test_windows_is_told_what_to_use_instead_of_a_worker(command):
    assert "use `shapeyard run` here" in error_of(command)
