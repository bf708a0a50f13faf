"""Run jobs across network namespaces, and cut one worker off. Needs Linux, root and iproute2.

python -m benchmarks.namespaces

Redis, the S3 server and the client live in one namespace. Each worker has its own, with one link to
that one, and sees an empty folder where the others keep their files. So nothing is shared.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from shapeyard.datasets.synthetic import write_sample
from tests.cluster.rig import QUICK, Rig, assert_same_result, until
from tests.cluster.servers import S3Server, Server

HUB_HOST = "10.77.0.1"
WORKERS = {"near": "10.77.0.2", "far": "10.77.0.3"}
#: Long enough for both ends to give up their connections.
CUT_SECONDS = 40


def ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


def build_network_and_enter() -> None:
    prefix = f"shapeyard-{os.getpid()}"
    hub = f"{prefix}-hub"
    with ExitStack() as stack:
        for name in ("hub", *WORKERS):
            ip(f"netns add {prefix}-{name}")
            stack.callback(ip, f"netns delete {prefix}-{name}")
        ip(f"-n {hub} link set lo up")
        for name, address in WORKERS.items():
            own = f"{prefix}-{name}"
            ip(f"-n {hub} link add {name} type veth peer name uplink netns {own}")
            ip(f"-n {hub} address add {HUB_HOST} peer {address} dev {name}")
            ip(f"-n {own} address add {address} peer {HUB_HOST} dev uplink")
            ip(f"-n {hub} link set {name} up")
            ip(f"-n {own} link set uplink up")
        inside = ["ip", "netns", "exec", hub, sys.executable, "-m", __spec__.name, prefix]
        sys.exit(subprocess.call(inside))


def cut_a_worker_off(prefix: str, folder: Path) -> None:
    with ExitStack() as stack:
        s3 = S3Server(folder / "s3")
        s3.start()
        stack.callback(s3.kill)
        server = Server(folder / "redis", HUB_HOST)
        rig = stack.enter_context(closing(Rig(folder, lease=None, server=server, s3=s3)))
        dataset = write_sample(folder / "shapes", per_class=40, classes=5)
        rig.shapeyard("run", dataset, "--out", folder / "expected", "--processes", 1, *QUICK)

        def start(name: str) -> subprocess.Popen:
            command = ["ip", "netns", "exec", f"{prefix}-{name}"]  # This has its own mounts too.
            command += ["sh", "-ec", 'mount -t tmpfs private "$0"; exec "$@"', folder]
            command += [
                sys.executable,
                "-m",
                "shapeyard",
                "worker",
                "--name",
                name,
                "--concurrency",
                "1",
            ]
            worker = stack.enter_context(
                subprocess.Popen(command, env=os.environ | rig.environment)
            )
            stack.callback(worker.kill)
            return worker

        def alive() -> dict[str, list[str]]:
            return {worker.name.partition("@")[0]: worker.units for worker in rig.client.workers()}

        near, _ = map(start, WORKERS)
        until(lambda: alive().keys() == WORKERS.keys())
        copy = shutil.copytree(dataset, folder / "copy" / dataset.name)
        job = rig.submit(copy)
        shutil.rmtree(copy)
        in_hand = until(lambda: alive()["far"])
        ip("link set far down")
        restore_at = time.monotonic() + CUT_SECONDS
        print(f"cut off the far worker at {in_hand[0]}", flush=True)

        assert_same_result(rig.result(job), folder / "expected")
        until(lambda: alive().keys() == {"near"})
        print("the job finished without it: same result", flush=True)

        near.terminate()
        near.wait()
        job = rig.submit(dataset)
        time.sleep(max(restore_at - time.monotonic(), 0))
        ip("link set far up")
        restored = time.monotonic()
        until(lambda: rig.client.status(job).done)
        print(f"it finished a unit {time.monotonic() - restored:.1f} s after its link came back")
        assert_same_result(rig.result(job), folder / "expected")
        print("it ran a second job alone: same result")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        build_network_and_enter()
    with tempfile.TemporaryDirectory() as temporary:
        cut_a_worker_off(sys.argv[1], Path(temporary))
