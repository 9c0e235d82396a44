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

# listed KEY...: the list at that place in pyproject.toml, an item to a line.
listed() {
    python3 -c "import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)$(printf "['%s']" "$@"), sep='\n')" \
        <"$root/pyproject.toml"
}

# copy_source FOLDER: the work in hand, less what git ignores. Times are kept, so a second build is incremental.
copy_source() {
    mkdir -p "$1"
    find "$1" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --files-from - --ignore-failed-read -c | tar -C "$1" -x
}

# enter_copy NAME PYTHON [REQUIREMENT...]: go to a copy of the source in build/checks/NAME, with an active
# environment that can build it. Sets $work to that folder.
enter_copy() {
    work=$root/build/checks/$1
    copy_source "$work/source"
    cd "$work/source"
    [[ -d $work/venv ]] || "$2" -m venv "$work/venv"
    # shellcheck source=/dev/null
    source "$work/venv/bin/activate"
    mapfile -t requirements < <(listed build-system requires)
    pip install --quiet --upgrade "${requirements[@]}" "${@:3}"
}

# install_copy: install that copy, and remove its package folder so that the tests cannot import it by mistake.
install_copy() {
    pip install --quiet --no-build-isolation ".[test-core]"
    rm -r hotgather
}
