"""The `cartwright` command. It stands apart so that it starts without NumPy and Gymnasium."""

import importlib.util
import os
import signal
import sys


def main() -> None:
    package = importlib.util.find_spec("cartwright")
    assert package and package.submodule_search_locations
    # An editable install has two folders.
    programs = [os.path.join(top, "bin/cartwright") for top in package.submodule_search_locations]
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(next(filter(os.path.exists, programs), programs[0]), ["cartwright", *sys.argv[1:]])
