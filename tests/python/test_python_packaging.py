import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import TOP
from manual import PYTHON_EXAMPLES

PACKAGE = TOP / "runtime/python/cartwright"
ROWS = [line.split() for line in (PACKAGE / "system_packages.txt").read_text().splitlines()[1:]]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in PYTHON_EXAMPLES:
        exec(example, names)
    assert len(list(tmp_path.glob("runs/**/*.*"))) > 0


def test_every_library_that_is_linked_has_its_package_named(build):
    binaries = [build / name for name in ("cartwright", "cartwright-libretro", "libcartwright.so")]
    needed = set(re.findall(r"NEEDED.*\[(lib.*?)\.so", run("readelf", "-d", *binaries)))
    assert needed - {"libc", "libm"} <= {library for _, library, _ in ROWS}
    set_up = (TOP / "scripts/lib/build-packages.txt").read_text().split()
    assert {package for package, _, _ in ROWS} == {name for name in set_up if name.endswith("-dev")}


def test_a_library_missing_at_import_names_its_package(build, tmp_path):
    library = (build / "libcartwright.so").read_bytes()
    absent = re.sub(rb"libmgba\.so\.\d", b"libmgba.so.X", library)
    (tmp_path / "libcartwright.so.0").write_bytes(absent)
    paths = {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": str(build / "python")}
    done = subprocess.run(
        [sys.executable, "-c", "import cartwright"], env=os.environ | paths, capture_output=True
    )
    assert b"apt-get install libmgba-dev" in done.stderr.splitlines()[-1]


def test_a_library_missing_at_the_build_names_its_package(tmp_path):
    for package, _, header in ROWS:
        if package != "libmgba-dev":
            (tmp_path / "usr/include" / header).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "usr/include" / header).touch()
    check = TOP / "runtime/python/check_packages.cmake"
    options = [f"-DCMAKE_PROJECT_INCLUDE={check}", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}"]
    options.append("-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
    done = subprocess.run(["cmake", "-S", TOP, "-B", tmp_path, *options], capture_output=True)
    assert done.returncode != 0
    assert b"sudo apt-get install libmgba-dev\n" in done.stderr


@pytest.mark.heavy
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_plays_the_game(source, tmp_path):
    """It builds what is committed, and the clone is gone before the package is used."""
    clone, venv = tmp_path / "clone", tmp_path / "a venv"
    clean = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    run("git", "clone", TOP, clone)
    run(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-m", "pip"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", clone, **clean)
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    run(*pip, "install", wanted, "mypy", **clean)
    shutil.rmtree(clone)

    (tmp_path / "manual.py").write_text("\n".join(PYTHON_EXAMPLES))
    run(venv / "bin/python", "manual.py", **clean)
    run(venv / "bin/mypy", "--strict", "manual.py", **clean)
    replay = run(venv / "bin/cartwright", "replay", "walk", "--store", "runs", "--json", **clean)
    assert json.loads(replay)["identical"]
    data = next(venv.glob("lib/*/site-packages/cartwright/share/cartwright"))
    script, rom = data / "scripts/play/lanternfall.lua", data / "tests/carts/lanternfall.gb"
    assert "Won in" in run(venv / "bin/cartwright", "run", script, rom, "--core=gambatte", **clean)
