"""The package is the one in the build folder, beside the command that the other tests run."""

import os
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CARTWRIGHT_BIN", TOP / "build/cartwright")).resolve().parent
sys.path[:0] = map(str, [BUILD / "python", TOP / "runtime/python/examples", TOP / "tests/e2e"])


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def home():
    """Lanternfall on the Game Boy, with the player at (3, 3) of map 1 and free to leave."""
    import errand

    return errand.at_home()


@pytest.fixture
def build():
    return BUILD


@pytest.fixture
def child_environment():
    """For another Python that imports the same package."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


@pytest.fixture
def mock_game(tmp_path):
    """The options that play the mock libretro core with a trait of mock_core.h."""

    def options(trait):
        rom = tmp_path / "game.mock"
        rom.write_bytes(bytes([{"plain": 0, "crashes": 5}[trait], 1]).ljust(1024, b"\0"))
        return {"rom": rom, "core": BUILD / "test-cores/mock_libretro.so"}

    return options
