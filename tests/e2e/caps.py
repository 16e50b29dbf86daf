"""For the tests of docs/limits.md: a large thing within a limit works, and one just past it is
refused. Each process runs under a cap on its memory and its CPU time."""

import os
import random
import resource

from harness import cartwright_json
from test_cores import MOCK

KIB, MIB = 2**10, 2**20


def capped(memory=512 * MIB, seconds=10):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return {"preexec_fn": cap}


def refusal_of(*arguments, status=2, **caps):
    return cartwright_json(*arguments, status=status, **capped(**caps))["error"]["message"]


def padded(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def vast_game(folder, size):
    """The arguments that play the mock core with `size` bytes of work RAM, which do not pack."""
    (folder / "vast.mock").write_bytes(bytes([11, 1]) + random.Random(1).randbytes(size))
    return folder / "vast.mock", "--core", MOCK
