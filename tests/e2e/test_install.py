"""What `cmake --install` gives works from wherever its prefix is moved."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BIN, TOP
from manual import take

pytestmark = pytest.mark.once
BUILD = Path(BIN).parent
(PROGRAM,), (WITH_PKG_CONFIG,), (WITH_CMAKE,) = take("c", "c"), take("c", "sh"), take("c", "cmake")
AS_A_PACKAGE, UNDER_A_PREFIX = take("install", "sh")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("options", [[], ["--core", "gambatte"]], ids=["mgba", "gambatte"])
def test_the_demo_plays(prefix, tmp_path, options):
    (tmp_path / "link").symlink_to(prefix / "bin/cartwright")
    printed = run(tmp_path / "link", "demo", "--run", "first", "--json", *options, cwd=tmp_path)
    assert json.loads(printed)["ok"]
    assert (tmp_path / "lanternfall-ending.png").exists()
    assert len(list(tmp_path.glob("data/cartwright/savestates/*.run"))) == 1


def test_installing_at_home(tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    run("sh", "-ec", UNDER_A_PREFIX, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)})
    assert run(tmp_path / ".local/bin/cartwright", "--version") == run(BIN, "--version")


@pytest.mark.heavy
def test_the_debian_package(tmp_path):
    """It is unpacked into a folder, in place of installing it."""
    (tmp_path / "build").symlink_to(BUILD)
    sudo = 'sudo() { case $3 in *.deb) dpkg-deb -x "$3" root;; *) command -v "$3";; esac; }\n'
    path = {"PATH": f"{tmp_path}/root/usr/bin:{os.environ['PATH']}"}
    assert "Won in" in run("sh", "-ec", sudo + AS_A_PACKAGE, cwd=tmp_path, env=os.environ | path)


def test_nothing_leads_back_to_the_checkout(prefix):
    files = [path for path in prefix.rglob("*") if not path.is_dir()]
    assert all(path.resolve().is_relative_to(prefix) for path in files)
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert not re.search("RPATH|RUNPATH", run("readelf", "-d", *binaries))
    assert [path for path in set(files) - set(binaries) if bytes(TOP) in path.read_bytes()] == []
    built = {path.name for path in BUILD.glob("*cartwright-*") if path.suffix in ("", ".so")}
    assert built == {path.name for path in (prefix / "libexec/cartwright").iterdir()}


def test_the_library_exports_what_its_headers_declare(prefix):
    symbols = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libcartwright.so").split()
    headers = "".join(path.read_text() for path in (prefix / "include").iterdir())
    assert set(symbols) == set(re.findall(r"^CW_API [^(]*?(cw_\w+)\(", headers, re.M))


def test_the_c_example_builds_with_pkg_config(prefix, tmp_path):
    (tmp_path / "menu.c").write_text(PROGRAM)
    (tmp_path / "prefix").symlink_to(prefix)  # pkg-config escapes what is not ASCII
    lib = tmp_path / "prefix/lib"
    paths = {"PKG_CONFIG_PATH": f"{lib}/pkgconfig", "LD_LIBRARY_PATH": str(lib)}
    printed = run("sh", "-ec", WITH_PKG_CONFIG, cwd=tmp_path, env=os.environ | paths)
    assert json.loads(printed)["data"]["selected"] == "NEW GAME"


def test_the_c_example_builds_with_cmake(prefix, tmp_path):
    (tmp_path / "menu.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(WITH_CMAKE)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    printed = run(tmp_path / "build/menu", prefix / "share/cartwright/tests/carts/lanternfall.gba")
    assert json.loads(printed)["data"]["selected"] == "NEW GAME"


def test_the_man_page_has_every_subcommand_and_no_fault(prefix):
    roff = run("zcat", prefix / "share/man/man1/cartwright.1.gz")
    command = ["groff", "-man", "-Tutf8", "-P-cbu", "-ww", "-rLL=400n"]
    page = subprocess.run(command, input=roff, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for name in re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", run(BIN, "--help"), re.M):
        assert f"\n   cartwright {name} " in page.stdout
    for line in run(BIN, "serve", "--help").splitlines()[1:]:
        assert line == "Options:" or "".join(line.split()) in "".join(page.stdout.split())


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("prof", ["profile"]),
        ("profile ve", ["verify"]),
        ("serve game.gb --tls", ["--tls-cert", "--tls-key"]),
        ("runs list --st", ["--store"]),
        ("serve ga", []),
    ],
)
def test_bash_completes(prefix, typed, offered):
    script = f"""source "$0/share/bash-completion/completions/cartwright"
        COMP_WORDS=(cartwright {typed}) COMP_CWORD={len(typed.split())}
        _cartwright "$0/bin/cartwright"; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, prefix).split() == offered
