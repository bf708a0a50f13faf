"""`run`, interrupted and run again."""

import os
import shutil
import signal
import sys
from functools import partial
from itertools import count

import pytest

from tests.cluster.rig import ONE_PROCESS, QUICK, assert_same_result, is_running, until
from tests.faulty_child import SPAWN


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def interrupt(rig, *arguments, how=signal.SIGKILL):
    with rig.holding("gather"):
        command = rig.start("run", *arguments)
        until(lambda: rig.started(stage="gather"))
        children = command.children()
        if how == signal.SIGINT:
            command.signal_group(how)  # As a terminal does.
        else:
            os.kill(command.pid, how)
        command.wait()
        until(lambda: not any(map(is_running, children)))
    return command


def test_run_goes_on_after_ctrl_c(rig, dataset, undisturbed, out):
    interrupted = interrupt(rig, dataset, *QUICK, "--out", out, how=signal.SIGINT)
    assert interrupted.exit_code != 0
    assert "Traceback" not in interrupted.stderr
    rig.shapeyard("run", dataset, *QUICK, *ONE_PROCESS, "--out", out)
    assert_same_result(out, undisturbed)
    assert len(rig.started(stage="extract")) == 3


def test_run_never_resumes_from_other_parameters(rig, dataset, undisturbed, out):
    interrupt(rig, dataset, *QUICK, *ONE_PROCESS, "--out", out, "--vertices", 9)
    rig.shapeyard("run", dataset, *QUICK, *ONE_PROCESS, "--out", out)
    assert_same_result(out, undisturbed)


def test_run_never_resumes_from_other_inputs(rig, dataset, undisturbed, out):
    copy = shutil.copytree(dataset, rig.folder / dataset.name)
    first, *_, last = sorted(copy.rglob("*.png"))
    shutil.copy(last, first)
    interrupt(rig, copy, *QUICK, *ONE_PROCESS, "--out", out)
    shutil.copytree(dataset, copy, dirs_exist_ok=True)
    rig.shapeyard("run", copy, *QUICK, *ONE_PROCESS, "--out", out)
    assert_same_result(out, undisturbed)


def die_at_second_delivery(out):
    deliveries = count()

    def hook(event, arguments):
        delivering = event == "os.rename" and os.path.dirname(arguments[1]) == str(out)  # noqa: PTH120
        if delivering and next(deliveries) == 1:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def test_run_finishes_a_delivery_that_was_cut_short(rig, dataset, undisturbed, out):
    prelude = partial(die_at_second_delivery, out)
    rig.shapeyard(
        "run",
        dataset,
        *QUICK,
        *ONE_PROCESS,
        "--out",
        out,
        prelude=prelude,
        exit_code=-signal.SIGKILL,
    )
    computed = len(rig.started())
    rig.shapeyard("run", dataset, *QUICK, *ONE_PROCESS, "--out", out)
    assert_same_result(out, undisturbed)
    assert len(rig.started()) == computed


def test_run_overwrites_a_result_only_when_asked(rig, dataset, undisturbed, out):
    shutil.copytree(undisturbed, out)
    arguments = ("run", dataset, *QUICK, *ONE_PROCESS, "--out", out, "--model", out / "model.h5")
    assert "--overwrite" in rig.shapeyard(*arguments, exit_code=1).stderr
    assert_same_result(out, undisturbed)
    assert not rig.started()

    (out / "notes.txt").write_text("the user's own")
    rig.shapeyard(*arguments, "--overwrite")
    assert (out / "summary.json").read_text() != (undisturbed / "summary.json").read_text()
    assert (out / "model.h5").read_bytes() == (undisturbed / "model.h5").read_bytes()
    assert (out / "notes.txt").exists()

    elsewhere = ("--model", undisturbed / "model.h5", "--overwrite")
    rig.shapeyard("run", dataset, *QUICK, *ONE_PROCESS, "--out", out, *elsewhere)
    assert (out / "model.h5").read_bytes() == (undisturbed / "model.h5").read_bytes()


def test_units_run_on_one_thread(rig, dataset, out):
    rig.inject("publish-0", "threads")
    variables = {"OPENBLAS_NUM_THREADS": "2", SPAWN: "yes"}
    rig.shapeyard("run", dataset, *QUICK, *ONE_PROCESS, "--out", out, **variables)
    assert [path.name for path in rig.control.glob("threads-*")] == ["threads-1"]
