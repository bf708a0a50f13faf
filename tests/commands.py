"""Running the command line.

Starting a process and its pool takes longer than most tests' own work. So a command runs in the
test's process, units included, unless `spawned` asks for all that a user gets. The tests of the
workers and the cluster, and the manual's shell blocks, always start real processes.
"""

import csv
import io
import json
import logging
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from shapeyard.cli.app import main
from shapeyard.workers import local
from shapeyard.workers.attempt import carry_out


class PoolInThisProcess:
    def __init__(self, started):
        pass

    def warm_up(self, store, job_id):
        pass

    def attempt(self, assignment, abandoned):
        return carry_out(assignment, lambda position: None).setback

    def close(self):
        pass


def units_in_this_process():
    return patch.multiple(local, Pool=PoolInThisProcess, usable_cores=lambda: 1)


def _here(arguments, cwd):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        chdir(cwd or os.curdir),
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(logging.root, "handlers", []),
        patch.object(sys, "argv", ["shapeyard", *arguments]),
        units_in_this_process(),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    if isinstance(code := ending.value.code, str):
        print(code, file=err)
    texts = (each.buffer.getvalue().decode().replace(os.linesep, "\n") for each in (out, err))
    return subprocess.CompletedProcess(arguments, int(bool(code)), *texts)


def shapeyard(*arguments, succeeds=True, cwd=None, spawned=False):
    arguments = list(map(str, arguments))
    if spawned:
        command = [sys.executable, "-m", "shapeyard", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
    else:
        done = _here(arguments, cwd)
    assert (done.returncode == 0) == succeeds, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_of(*arguments, **options):
    return json.loads(shapeyard(*arguments, "--json", **options).stdout)


def error_of(*arguments, **options):
    (line,) = shapeyard(*arguments, succeeds=False, **options).stderr.splitlines()
    return line


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
