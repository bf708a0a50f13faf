"""A `Popen` that forks the child which injects faults, where the product would spawn it.

A new interpreter takes longer to start than most tests' jobs take.
"""

import gc
import logging
import os
import subprocess
import sys

from tests import faulty_child

CHILD = faulty_child.__name__


def reopen_the_streams():
    sys.stdout, sys.stderr = (open(each, "w", 1, closefd=False) for each in (1, 2))  # noqa: SIM115


def become(program):
    """Run in place of the new interpreter. Closing the other descriptors lets `Popen` return."""
    try:
        gc.freeze()  # The parent's objects must not close descriptors that are used again.
        gc.enable()
        os.closerange(3, 2**16)
        reopen_the_streams()  # Another thread may have held their locks.
        logging.root.handlers = []
        program()
    finally:
        os._exit(1)


class Forking(subprocess.Popen):
    def __init__(self, command, **options):
        if CHILD in command:
            options |= {"preexec_fn": lambda: become(faulty_child.main), "restore_signals": False}
        super().__init__(command, **options)
