# Shared by the scripts here, which source it. None of them builds in the checkout itself.
# shellcheck shell=bash
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export HOTGATHER_REQUIRE_EXT=1

say() { printf '\n== %s\n' "$*"; }

fail() {
    echo "$*" >&2
    exit 1
}

as_root() { if ((EUID)); then sudo "$@"; else "$@"; fi; }

# find_python VERSION: the interpreter's own path. A bare `python3` may be another version outside the checkout, where
# a version manager sees no .python-version.
find_python() { "python$1" -c 'import sys; print(sys.executable)' || fail "python$1 is not on the PATH"; }

python_version=$(<"$root/.python-version")
python=$(find_python "$python_version")

# listed KEY...: the list at that place in pyproject.toml, an item to a line.
listed() {
    "$python" -c "import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)$(printf "['%s']" "$@"), sep='\n')" \
        <"$root/pyproject.toml"
}

# copy_source FOLDER: the work in hand, less what git ignores. Times are kept, so a second build is incremental.
copy_source() {
    mkdir -p "$1"
    find "$1" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --files-from - --ignore-failed-read -c | tar -C "$1" -x
}

# enter_copy NAME [PYTHON-VERSION [REQUIREMENT...]]: go to a copy of the source under build/checks, with an active
# environment that can build it. Sets $work to the folder that holds both.
enter_copy() {
    local version=${2:-$python_version} interpreter
    interpreter=$(find_python "$version")
    work=$root/build/checks/$1-$version
    copy_source "$work/source"
    cd "$work/source"
    [[ -d $work/venv ]] || "$interpreter" -m venv "$work/venv"
    # shellcheck source=/dev/null
    source "$work/venv/bin/activate"
    mapfile -t requirements < <(listed build-system requires)
    pip install --quiet --upgrade "${requirements[@]}" "${@:3}"
}

# install_copy [EXTRA]: install that copy, and remove its package folder so that the tests cannot import that.
install_copy() {
    pip install --quiet --no-build-isolation ".[${1:-test-core}]"
    rm -r hotgather
}
