"""Running the command line as a user does."""

import csv
import json
import subprocess
import sys


def shapeyard(*arguments, succeeds=True, cwd=None):
    command = [sys.executable, "-m", "shapeyard", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
    assert (done.returncode == 0) == succeeds, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_of(*arguments, **options):
    return json.loads(shapeyard(*arguments, "--json", **options).stdout)


def error_of(*arguments):
    (line,) = shapeyard(*arguments, succeeds=False).stderr.splitlines()
    return line


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
