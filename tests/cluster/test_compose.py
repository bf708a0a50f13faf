"""The compose file, as Compose reads it, and its services' commands run without containers."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from shapeyard import Client
from shapeyard.workers.up import free_port
from tests.cluster.rig import QUICK, ROOT, assert_same_result, program, until

PASSWORD = 'a "pass/word'


def compose(*files, **variables):
    plugin = shutil.which("docker") and not subprocess.call(
        ["docker", "compose", "version"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    command = ["docker", "compose"] if plugin else [program("docker-compose")]
    command += [f"--file={file}" for file in ("docker-compose.yml", *files)]
    command += [f"--env-file={os.devnull}", "--profile=client", "config", "--format=json"]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SHAPEYARD_", "AWS_"))}
    return subprocess.run(
        command, cwd=ROOT, env=inherited | variables, capture_output=True, text=True, check=False
    )


def services(*files, **variables):
    result = compose(*files, SHAPEYARD_REDIS_PASSWORD=PASSWORD, **variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.replace("$$", "$"))["services"]


def test_the_compose_file_is_safe_by_default():
    assert "put a password in .env" in compose().stderr
    found = services()
    for service in found.values():
        assert "ports" not in service
        assert service["user"] in ("redis", "1000:1000")
    assert found["worker"]["restart"] == found["redis"]["restart"] == "unless-stopped"


def test_the_workers_and_the_client_run_one_image():
    found = services()
    assert found["worker"]["image"] == found["client"]["image"]
    assert [name for name, service in found.items() if "build" in service] == ["worker"]


def test_the_variant_with_a_bucket_shares_no_volume():
    variables = {"SHAPEYARD_STORE": "s3://bucket/prefix", "AWS_ACCESS_KEY_ID": "key"}
    found = services("docker/bucket.yml", **variables)
    for name in ("worker", "client"):
        environment = {k: v for k, v in found[name]["environment"].items() if v is not None}
        assert environment.keys() - variables.keys() == {"SHAPEYARD_REDIS_URL"}
        assert variables.items() <= environment.items()
        assert "/store" not in [volume["target"] for volume in found[name]["volumes"]]
    assert not [volume for volume in found["worker"]["volumes"] if "source" in volume]


def test_redis_opens_only_on_a_named_address():
    opened = "docker/open-redis.yml"
    assert "name the address" in compose(opened, SHAPEYARD_REDIS_PASSWORD=PASSWORD).stderr
    (port,) = services(opened, SHAPEYARD_REDIS_BIND="127.0.0.1")["redis"]["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", 6379)


def test_the_services_own_commands_run_a_job(tmp_path, dataset, undisturbed):
    port = free_port()
    found = services(SHAPEYARD_REDIS_ADDRESS=f"127.0.0.1:{port}/0")
    # What a container's own network would do: keep this Redis apart from any other.
    shims = {"redis-server": f'"$@" --bind 127.0.0.1 --port {port}', "redis-cli": f'-p {port} "$@"'}
    for name, arguments in shims.items():
        (tmp_path / name).write_text(f'#!/bin/sh\nexec "{program(name)}" {arguments}\n')
        (tmp_path / name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])

    def start(name, command, **options):
        here = {"PATH": path, "SHAPEYARD_STORE": str(tmp_path / "store")}
        environment = os.environ | found[name]["environment"] | here
        return subprocess.Popen(command, env=environment, cwd=tmp_path, text=True, **options)

    def healthy(name):
        return start(name, found[name]["healthcheck"]["test"][1], shell=True).wait() == 0

    def client(*arguments):
        with start("client", ["shapeyard", *arguments], stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
        assert process.returncode == 0
        return output.strip()

    def serve(name, command):
        process = stack.enter_context(start(name, command))
        stack.callback(process.kill)
        if name == "worker":  # Its health check is too costly to repeat while it starts.
            until(lambda: process.poll() is not None or observer.workers())
        until(lambda: process.poll() is not None or healthy(name))
        assert PASSWORD not in " ".join(psutil.Process(process.pid).cmdline())
        return process

    with ExitStack() as stack:
        serve("redis", found["redis"]["command"])
        assert (tmp_path / "appendonlydir").is_dir()
        stranger = subprocess.run(
            [tmp_path / "redis-cli", "ping"], capture_output=True, check=False
        )
        assert b"NOAUTH" in stranger.stdout + stranger.stderr

        observer = Client(
            found["client"]["environment"]["SHAPEYARD_REDIS_URL"], str(tmp_path / "store")
        )
        worker = serve("worker", ["shapeyard", *found["worker"]["command"]])
        client("wait", job := client("submit", dataset, *QUICK))
        worker.terminate()
        assert worker.wait() == 0

        standard = ["celery", "-A", "shapeyard.workers.app", "worker", "-c", "1", "-n", "worker@%h"]
        serve("worker", standard)
        client("wait", second := observer.submit(dataset, methods=QUICK[1]))
        assert second in client(*found["client"]["command"])
        client("fetch", job, "--out", "result")
    assert_same_result(tmp_path / "result", undisturbed)
