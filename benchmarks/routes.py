"""One job in the local pool and on one and two Celery workers, with the results compared."""

from pathlib import Path

import redis

from benchmarks import cluster, sets
from benchmarks.measuring import duration, heading, row, shapeyard
from shapeyard.tasks.environment import REDIS_URL, locate
from tests.cluster.rig import assert_same_result


def main(folder: Path) -> None:
    heading(
        "The default job by each route; every result equals the local pool's",
        *("set", "route", "time", "against the pool", "units", "Redis traffic a unit"),
    )
    compare(folder, "MPEG-7", sets.MPEG7)
    compare(folder, "20,000 shapes", sets.distorted_set(folder, 20_000, 10), "--groups", "origin")


def compare(folder: Path, name: str, *arguments: object) -> None:
    local = shapeyard("run", *arguments, "--out", folder / "local", "--overwrite", "--processes", 2)
    row(name, "local pool of 2", duration(local.seconds), "1.00", "", "")
    for workers in (2, 1):
        with cluster.running(folder, workers) as running:
            seconds = cluster.through(running, folder / "fetched", *arguments).seconds
            units = running.client.jobs()[0].total
            with redis.Redis.from_url(locate(REDIS_URL)) as server:
                info = server.info("all")
        assert_same_result(folder / "fetched", folder / "local")
        traffic = (info["total_net_input_bytes"] + info["total_net_output_bytes"]) / units
        scripts = info["cmdstat_evalsha"]["usec"] / units
        cost = f"{traffic / 1000:.1f} kB, {scripts / 1000:.2f} ms of scripts"
        ratio = f"{seconds / local.seconds:.2f}"
        row(name, f"Celery, {workers} worker(s)", duration(seconds), ratio, units, cost)
