"""Clocks, peak memory, and tables in Markdown."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Run:
    seconds: float
    #: Of the largest single process, the command's children included.
    peak_mb: float
    stdout: str

    @property
    def document(self) -> Any:
        return json.loads(self.stdout)


def run(*command: object, **environment: str) -> Run:
    with tempfile.TemporaryFile("w+") as stdout:
        start = time.perf_counter()
        # Through a small parent, since a child's peak starts from its parent's size.
        process = subprocess.run(
            [sys.executable, "-S", "-c", _PARENT, *map(str, command)],
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=os.environ | environment,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{process.stderr}")
        stdout.seek(0)
        return Run(seconds, int(process.stderr.split()[-1]) / 1024, stdout.read())


_PARENT = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


def shapeyard(*arguments: object, **environment: str) -> Run:
    return run(sys.executable, "-m", "shapeyard", *arguments, **environment)


def race(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each one's best seconds. They take turns, so that a noisy spell strikes them alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for place, contender in enumerate(contenders):
            start = time.perf_counter()
            contender()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.5 else (seconds * 1000, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
