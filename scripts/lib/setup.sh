# shellcheck shell=bash
# The set-up that demo, test and bench share. Sourcing it moves to the checkout's top folder.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit 2

say() {
    printf '== %s\n' "$*" >&2
}

# install_packages LIST...: installs the Debian packages of those lists that are missing.
install_packages() {
    local wanted missing=() package sudo=()
    mapfile -t wanted < <(cat "$@")
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. Install your system's versions of: ${wanted[*]}"
        return
    fi
    for package in "${wanted[@]}"; do
        if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_python LIST...: installs those requirements into build/venv, and puts it on the PATH.
install_python() {
    local list
    [[ -x build/venv/bin/pip ]] || python3 -m venv build/venv
    for list in "$@"; do
        if ! cmp -s "$list" "build/venv/$(basename "$list")"; then
            say "Installing $(xargs <"$list") into build/venv"
            build/venv/bin/pip install --quiet --disable-pip-version-check -r "$list" >&2
            cp "$list" build/venv/
        fi
    done
    PATH=$PWD/build/venv/bin:$PATH
}

# install_programs LIST: installs what Debian lacks from conda-forge into build/programs, and puts it
# on the PATH. Without micromamba it installs nothing.
install_programs() {
    command -v micromamba >/dev/null || return 0
    if ! cmp -s "$1" "build/programs/$(basename "$1")"; then
        say "Installing $(xargs <"$1") into build/programs"
        micromamba create --yes --quiet --prefix "$PWD/build/programs" --override-channels \
            --channel conda-forge --file "$1" >&2
        cp "$1" build/programs/
    fi
    PATH=$PATH:$PWD/build/programs/bin
}

# build FOLDER [CMAKE_OPTION...]
build() {
    local folder=$1 generator=(-G Ninja)
    shift
    say "Building in $folder"
    [[ ! -e $folder/CMakeCache.txt ]] || generator=()
    cmake -S . -B "$folder" "${generator[@]}" "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)" >"$folder/build.log" || {
        cat "$folder/build.log" >&2
        return 1
    }
}
