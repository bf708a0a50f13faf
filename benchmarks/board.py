"""What a unit and a heartbeat cost a real Redis, with imitated workers that are all busy.

python -m benchmarks.board
"""

import os
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from benchmarks.measuring import heading, row
from shapeyard.storage.store import new_job_id, new_token
from shapeyard.tasks.board import Board, WorkerStatus
from shapeyard.tasks.job_records import VERSION, Manifest
from shapeyard.tasks.redis_server import RedisServer
from tests.cluster.servers import Server

ROUNDS = 200


def milliseconds(server: RedisServer, workers: int) -> tuple[float, float]:
    """Redis's processor time for one unit, and for one heartbeat."""
    server.client.flushall()
    board = Board(server, new_token())
    facts = {"version": VERSION, "submitted": 0, "name": "", "shapes": 0, "skipped": 0}
    manifest = Manifest(**facts, stages={"extract": 8000}, phases={"extract": 0})
    board.register(SimpleNamespace(id=new_job_id(), manifest=manifest), manifest.units())
    place = {"name": "shapeyard-1@host", "host": "host", "pid": 1, "store": "/mnt/shapes"}
    status = WorkerStatus(**place, version=VERSION, concurrency=1, store_identity=new_token())
    for _ in range(workers):
        status.token = new_token()
        board.beat(status, 1, [])
    for work, token in board.offer():
        board.claim(work, token)
    status.token = token

    def spent() -> float:
        used = server.client.info("cpu")
        return (used["used_cpu_user"] + used["used_cpu_sys"]) * 1000 / ROUNDS

    start = spent()
    for _ in range(ROUNDS):
        board.finish(work, token, 1.0)
        ((work, token),) = board.offer()
        board.claim(work, token)
    middle = spent()
    for _ in range(ROUNDS):
        board.beat(status, 1, [work])
        board.offer()
    return middle - start, spent() - middle


def main(folder: Path) -> None:
    os.environ["SHAPEYARD_LEASE_SECONDS"] = "600"
    heading("Redis's processor time", "workers", "a unit", "a heartbeat")
    with closing(Server(folder / "redis")) as redis:
        redis.start(empty=True)
        for workers in (2, 100, 300):
            row(workers, *(f"{ms:.1f} ms" for ms in milliseconds(RedisServer(redis.url), workers)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
