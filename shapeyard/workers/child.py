"""The program of a process that computes units. `supervisor.py` starts it."""

import gc
import os
import signal
import sys
import threading
from queue import SimpleQueue


def main() -> None:
    """Answer the assignments on standard input, and end as soon as it is closed."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)  # They reach the whole group, and the parent decides.
    # Libraries must not touch the two pipes. On Windows, loading one would even wait for the read.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lines: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        for line in requests:
            lines.put(line)
        os._exit(0)  # The parent has ended, however that was.

    def tell(kind: bytes, text: str) -> None:
        try:
            os.write(replies, b"%s %s\n" % (kind, text.encode()))
        except OSError:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(50_000)  # Collecting garbage took an eighth of the start.
    # Only now, so that Ctrl-C during these slow imports prints no traceback.
    from shapeyard.workers.attempt import carry_out
    from shapeyard.workers.messages import PID, REPLY, SHAPE, Assignment

    def announce(position: int | None) -> None:
        tell(SHAPE, "" if position is None else str(position))

    tell(PID, str(os.getpid()))
    while True:
        outcome = carry_out(Assignment.model_validate_json(lines.get()), announce)
        sys.stdout.flush()
        tell(REPLY, outcome.model_dump_json())


if __name__ == "__main__":
    main()
