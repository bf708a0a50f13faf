"""A `shapeyard` for shell scripts, which runs each command in a fork of a warm process.

Starting the interpreter and loading the kernels takes longer than most commands of the manual.
"""

import json
import os
import socket
import socketserver
import sys
import threading
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.reduction import DupFd
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cluster.rig import LAUNCHER, forked

_CLIENT = """#!{python} -IS
import json, os, socket, sys
server = socket.socket(socket.AF_UNIX)
server.connect({address!r})
request = json.dumps([sys.argv[1:], dict(os.environ), os.getcwd()])
socket.send_fds(server, [request.encode()], [1, 2])
sys.exit(int(server.recv(16)))
"""


def _run(arguments, environment, folder, streams):
    os.chdir(folder)
    os.environ.clear()
    import_module(LAUNCHER).launch(arguments, environment, [each.detach() for each in streams])


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        request, streams, _, _ = socket.recv_fds(self.request, 1 << 20, 2)
        arguments, environment, folder = json.loads(request)
        process = forked(_run, arguments, environment, folder, [*map(DupFd, streams)])
        for stream in streams:
            os.close(stream)
        process.join()
        self.request.sendall(b"%d" % process.exitcode)


@contextmanager
def forked_shapeyard():
    """Give a folder for PATH, whose `shapeyard` works until the block ends."""
    with (
        TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(address := f"{folder}/socket", _Handler) as server,
    ):
        Path(folder, "shapeyard").write_text(_CLIENT.format(python=sys.executable, address=address))
        Path(folder, "shapeyard").chmod(0o755)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield folder
        finally:
            server.shutdown()
