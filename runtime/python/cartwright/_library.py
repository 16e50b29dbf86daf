"""Loads the extension module, and says what to install if it cannot be loaded."""

import importlib
from pathlib import Path


def _package_with(library: str) -> str | None:
    rows = Path(__file__).with_name("system_packages.txt").read_text().splitlines()
    packages = {row.split()[1]: row.split()[0] for row in rows if not row.startswith("#")}
    return packages.get(library.partition(".so")[0])


def load() -> Path:
    """Returns the folder that holds bin/, lib/ and share/."""
    try:
        native = importlib.import_module("cartwright._native")
    except ImportError as failure:
        library = str(failure).partition(":")[0]
        if package := _package_with(Path(library).name):
            raise ImportError(
                f"Cartwright needs the system library {library}. On Debian or Ubuntu: "
                f"sudo apt-get install {package}. If that is installed, this wheel was built for "
                "another release: install Cartwright from its source."
            ) from failure
        raise
    return Path(str(native.__file__)).parent


PREFIX = load()
