import threading

from shapeyard.inference import threads
from shapeyard.inference.threads import Threads


def test_work_that_ran_out_of_memory_waits_for_the_other_stage_too(monkeypatch):
    monkeypatch.setattr(threads.os, "process_cpu_count", lambda: 2)
    retried, finished = threading.Event(), []

    def slow(item):
        # Only a retry that does not wait ends this early.
        retried.wait(0.3 * item)
        finished.append(item)

    def greedy(item):
        raise MemoryError

    def alone(item):
        seen = sorted(finished)
        retried.set()
        return seen

    with Threads() as pool:
        other_stage = pool.in_order(slow, [0, 1], 2, slow)
        next(other_stage)
        assert list(pool.in_order(greedy, ["shape"], 1, alone)) == [[0, 1]]
