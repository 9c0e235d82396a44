"""Compare the work in hand, committed or not, with main. Exit with 1 if a call takes more time or memory.

The two builds run side by side and take turns, so a machine whose speed drifts slows both. A process can also be
lucky in where its memory lies, so a suspect is tried again in new processes, and counts only if it stays worse.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from catalog import GROUPS, WORKLOADS
from harness.cases import our_loop
from harness.race import ALL_CORES, QUIET_CPU, duration

HERE = Path(__file__).resolve().parent
BUILDS = HERE / ".asv" / "regress"
TRIALS = 5  # in new processes, while a call stays suspect
TURNS, TURN_SECONDS = 5, 0.01  # for each side, in one trial
SLACK_BYTES = 2**16  # Python's own small allocations come and go


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


class Trial(NamedTuple):
    old: Cost
    new: Cost

    @property
    def time_ratio(self) -> float:
        return self.new.seconds / self.old.seconds

    @property
    def memory_ratio(self) -> float:
        return (self.new.peak_bytes + SLACK_BYTES) / (self.old.peak_bytes + SLACK_BYTES)


def git(index: str, *arguments: str) -> str:
    """Run git with an index of our own, so that the user's is left alone."""
    environment = os.environ | {"GIT_INDEX_FILE": str(BUILDS / f"{index}.index")}
    return subprocess.check_output(["git", *arguments], cwd=HERE.parent, env=environment, text=True).strip()


def work_in_hand() -> str:
    git("snapshot", "add", "--all")
    return git("snapshot", "write-tree")


def build(side: str, tree: str) -> Path:
    """Git rewrites only the files that changed, so only they are compiled again."""
    folder = BUILDS / side
    folder.mkdir(exist_ok=True)
    git(side, f"--work-tree={folder}", "read-tree", "-u", "--reset", tree)
    for module in [*folder.glob("hotgather/**/*.so"), *folder.glob("hotgather/**/*.pyd")]:
        module.unlink()  # one that is no longer built would hide its source
    print(f"building the {side} code", flush=True)
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    if subprocess.run(command, cwd=folder, env=os.environ | {"HOTGATHER_REQUIRE_EXT": "1"}).returncode:
        raise SystemExit(f"the {side} code does not build")
    return folder


# These four run in the process of one side.


def _use(folder: Path, backend: str) -> None:
    sys.path.insert(0, str(folder))
    os.environ.update(QUIET_CPU | ALL_CORES, HOTGATHER_BACKEND=backend)
    __import__("hotgather")  # a build that does not load is an error, not a missing feature


def _absence(name: str) -> str | None:
    try:
        our_loop(WORKLOADS[name])
    except NotImplementedError as reason:
        return str(reason)
    return None


def _seconds(name: str) -> float:
    return our_loop(WORKLOADS[name]).median_seconds(TURN_SECONDS)


def _peak_bytes(name: str) -> int:
    return our_loop(WORKLOADS[name]).peak_bytes()


def try_each(folders: Sequence[Path], backend: str, names: Sequence[str]) -> Iterator[tuple[str, Trial]]:
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        sides = [stack.enter_context(ProcessPoolExecutor(1, spawn, _use, (folder, backend))) for folder in folders]

        def in_turn(function: Callable[[str], Any], name: str) -> list[Any]:
            return [side.submit(function, name).result() for side in sides]

        for name in names:
            old_lacks, new_lacks = (ready.result() for ready in [side.submit(_absence, name) for side in sides])
            if old_lacks:
                print(f"{name} is skipped: {old_lacks}")
                continue
            if new_lacks:
                raise SystemExit(f"{name} no longer runs: {new_lacks}")
            seconds = map(statistics.median, zip(*(in_turn(_seconds, name) for _ in range(TURNS)), strict=True))
            yield name, Trial(*map(Cost, seconds, in_turn(_peak_bytes, name), strict=True))


def typical(trials: Sequence[Trial], ratio: str) -> Trial:
    """The trial with the median ratio. Of two, the lower."""
    return sorted(trials, key=lambda trial: getattr(trial, ratio))[(len(trials) - 1) // 2]


def faults(trials: Sequence[Trial], factor: float) -> Iterator[str]:
    if (trial := typical(trials, "time_ratio")).time_ratio > factor:
        yield f"{trial.time_ratio:.2f}x the time, {duration(trial.old.seconds)} to {duration(trial.new.seconds)}"
    if (trial := typical(trials, "memory_ratio")).memory_ratio > factor:
        yield f"more memory, {trial.old.peak_bytes:,} to {trial.new.peak_bytes:,} bytes"


def regressions(folders: Sequence[Path], backend: str, names: Sequence[str], factor: float) -> list[str]:
    trials: dict[str, list[Trial]] = defaultdict(list)
    suspects = names
    for _ in range(TRIALS):
        print(f"{backend}: trying {len(suspects)} of {len(names)} calls", flush=True)
        for name, trial in try_each(folders, backend, suspects):
            trials[name].append(trial)
        if not (suspects := [name for name in trials if any(faults(trials[name], factor))]):
            break
    if not trials:
        raise SystemExit("nothing was compared")
    mean = statistics.geometric_mean(typical(each, "time_ratio").time_ratio for each in trials.values())
    print(f"{backend}: {len(trials)} calls take {mean:.2f}x the time, by geometric mean")
    return [f"{name} ({backend}): {fault}" for name in suspects for fault in faults(trials[name], factor)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base", default="main", help="the commit to compare with (default: %(default)s)")
    parser.add_argument("--bench", default="", metavar="REGEX", help="only calls whose GROUP/NAME matches")
    parser.add_argument("--backend", choices=["cython", "numpy"], help="only this one")
    parser.add_argument("--factor", type=float, default=1.2, help="how much worse counts (default: %(default)s)")
    arguments = parser.parse_args()
    names = [w.name for group in GROUPS for w in GROUPS[group] if re.search(arguments.bench, f"{group}/{w.name}")]
    if not names:
        parser.error(f"no call matches {arguments.bench!r}; the groups are {', '.join(GROUPS)}")

    BUILDS.mkdir(parents=True, exist_ok=True)
    folders = [build("old", arguments.base), build("new", work_in_hand())]
    backends = [arguments.backend] if arguments.backend else ["cython", "numpy"]
    found = [line for backend in backends for line in regressions(folders, backend, names, arguments.factor)]
    print(*(f"REGRESSION {line}" for line in found), f"{len(found)} regressions against {arguments.base}", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
