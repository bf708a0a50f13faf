"""Real servers of our own: Redis, SeaweedFS for S3, and a proxy that makes S3 misbehave."""

import hashlib
import hmac
import http.client
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import redis

from tests.results import until

ROOT = Path(__file__).parents[2]
#: With every character that can derail a URL parser.
PASSWORD = "s3cr/et@pa#ss?w:ord"
ACCESS_KEY, SECRET_KEY, BUCKET = "TESTACCESSKEY7", "test/s3cr+key", "shapes"


def program(name):
    tools = os.pathsep.join(map(str, ROOT.glob(".tools/*/bin")))
    found = shutil.which(name) or shutil.which(name, path=tools)
    assert found, f"{name} is not on PATH; run scripts/ensure-tools.sh"
    return found


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class Server:
    """A Redis, which keeps its data on disk."""

    def __init__(self, folder, host="127.0.0.1"):
        self.folder, self.host, (self.port,) = folder, host, free_ports(1)
        self.url = f"redis://:{quote(PASSWORD, safe='')}@{host}:{self.port}/0"

    def start(self, *, empty=False, settings=""):
        if empty:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "redis.conf").write_text(
            f'bind {self.host}\nport {self.port}\nrequirepass "{PASSWORD}"\n'
            f"appendonly yes\nlogfile redis.log\n{settings}"
        )
        command = [program("redis-server"), "./redis.conf"]
        self.process = subprocess.Popen(command, cwd=self.folder)
        until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    close = kill

    def connect(self):
        return redis.Redis.from_url(self.url, decode_responses=True, retry=None)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        with suppress(redis.ConnectionError), self.connect() as connection:
            return connection.ping()
        return False


def s3_variables(host, port):
    """Keys and an endpoint are always set, so that no client looks for either anywhere else."""
    endpoint = f"http://{host}:{port}"
    return {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
    }


class S3Server:
    """SeaweedFS on loopback, with one bucket and with its telemetry off."""

    def __init__(self, folder):
        self.folder = folder
        services = [f"-{name}.port" for name in ("s3", "master", "volume", "filer")]
        self._ports = dict(
            zip([*services, *(f"{s}.grpc" for s in services)], free_ports(8), strict=True)
        )
        self.port = self._ports["-s3.port"]

    def start(self):
        self.folder.mkdir(exist_ok=True)
        command = [program("weed"), "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false"]
        command += ["-s3", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=1000", "-volume.max=50"]
        command += ["-volume.preStopSeconds=0", *(f"{k}={v}" for k, v in self._ports.items())]
        with (self.folder / "weed.log").open("a") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | s3_variables("127.0.0.1", self.port),
                stdout=log,
                stderr=log,
            )
        for _ in range(2):  # One write gets through, and then the next waits 15 s for new volumes.
            until(self._takes_a_write)

    def kill(self):
        self.process.kill()
        self.process.wait()

    close = kill

    def _takes_a_write(self):
        """SeaweedFS makes the bucket at the first write."""
        from obstore.exceptions import BaseError
        from obstore.store import S3Store

        assert self.process.poll() is None, (self.folder / "weed.log").read_text()[-2000:]
        variables = {name.lower(): v for name, v in s3_variables("127.0.0.1", self.port).items()}
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        time.sleep(0.2)
        with suppress(BaseError, FileNotFoundError):
            return S3Store(BUCKET, config=variables, **options).put("ready", b"x" * 4096)
        return False


class S3Proxy(ThreadingHTTPServer):
    """Passes requests on to an `S3Server`, counts them, and adds a delay or a fault.

    `fault(method, path)` gives None, an HTTP status to answer with, or one of "away", "cut upload",
    "cut download", "lose answer" and "ignore conditions".
    """

    request_queue_size = 128

    def __init__(self, server, host="127.0.0.1"):
        super().__init__((host, 0), _Relay)
        self.upstream_port = server.port
        self.variables = s3_variables(*self.server_address)
        self.requests, self.delay, self.fault = [], 0.0, lambda method, path: None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients are killed in the middle of requests."""


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    _CODES = ((403, "AccessDenied"), (409, "ConditionalRequestConflict"), (503, "SlowDown"))

    def relay(self):
        proxy = self.server
        proxy.requests.append((self.command, self.path))
        fault = proxy.fault(self.command, self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(proxy.delay)
        self.close_connection = fault not in (None, "ignore conditions")
        if isinstance(fault, int):
            # Amazon's errors repeat the access key too.
            code = dict(self._CODES).get(fault, "InternalError")
            text = f"<Error><Code>{code}</Code><Message>{self.headers['Authorization']}</Message>"
            self._answer(fault, [("Content-Length", len(text))], text.encode())
        if fault == "away" or isinstance(fault, int):
            return
        if fault == "ignore conditions":
            del self.headers["If-None-Match"]
            self._sign_again()
        with closing(http.client.HTTPConnection("127.0.0.1", proxy.upstream_port)) as upstream:
            sent = body[: len(body) // 2] if fault == "cut upload" else body
            upstream.request(self.command, self.path, sent, dict(self.headers))
            if fault == "cut upload":
                return
            answer = upstream.getresponse()
            content = answer.read()
        headers = [(k, v) for k, v in answer.getheaders() if k != "Transfer-Encoding"]
        if answer.getheader("Content-Length") is None:
            headers.append(("Content-Length", len(content)))
        if fault != "lose answer":
            self._answer(
                answer.status, headers, content[: len(content) // (1 + (fault == "cut download"))]
            )

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass

    def _answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def _sign_again(self):
        """The header that was dropped had been signed. This serves requests with no query."""
        scope = (
            self.headers["Authorization"].split("Credential=")[1].split(",")[0].partition("/")[2]
        )
        names = ["host", "x-amz-content-sha256", "x-amz-date"]
        lines = [self.command, self.path, "", *(f"{name}:{self.headers[name]}" for name in names)]
        request = "\n".join([*lines, "", ";".join(names), self.headers[names[1]]])
        digest = hashlib.sha256(request.encode()).hexdigest()
        key = f"AWS4{SECRET_KEY}".encode()
        for part in (
            *scope.split("/"),
            f"AWS4-HMAC-SHA256\n{self.headers[names[2]]}\n{scope}\n{digest}",
        ):
            key = hmac.digest(key, part.encode(), "sha256")
        self.headers.replace_header(
            "Authorization",
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, "
            f"SignedHeaders={';'.join(names)}, Signature={key.hex()}",
        )
