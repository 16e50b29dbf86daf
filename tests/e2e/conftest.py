import subprocess
from pathlib import Path

import pytest
from harness import BIN, Server
from hosting import Host


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """Keeps the user's own profiles out of the tests."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What `cmake --install` gives, moved to another place."""
    folder = tmp_path_factory.mktemp("installed")
    install = ["cmake", "--install", Path(BIN).parent, "--prefix", folder / "first"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "déplacé")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def serve(store):
    """Starts servers on the test's own store. Each must end cleanly, unless the test ends it."""
    servers = []

    def start(rom, *arguments, **options):
        servers.append(Server(rom, "--store", store, *arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def host(store):
    """Starts servers that listen on loopback: host("serve", rom). Each must end cleanly."""
    hosts = []

    def start(*arguments, **options):
        hosts.append(Host(*arguments, "--store", store, **options))
        return hosts[-1]

    yield start
    for started in hosts:
        started.close()
