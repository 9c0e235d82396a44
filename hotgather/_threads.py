"""How many threads a call may use."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from hotgather._arguments import as_count, environment_count

_serial: ContextVar[bool] = ContextVar("hotgather_serial", default=False)


def get_num_threads() -> int:
    """Return the most threads that one call may use, the caller's included."""
    return _count


def set_num_threads(n: int) -> None:
    """Set the most threads that one call may use, for the whole process.

    A forked child starts at one thread, since its siblings share the same cores.
    """
    global _count
    _count = as_count(n, "the number of threads", least=1)


def available() -> int:
    """The threads that a call made from here may use."""
    return 1 if _serial.get() else _count


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls off the pool, for schedulers that have threads of their own."""
    token = _serial.set(True)
    try:
        yield
    finally:
        _serial.reset(token)


def _words(path: str) -> list[str]:
    with suppress(OSError), open(path) as file:
        return file.read().split()
    return []


def _cgroup_quotas(root: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> Iterator[int]:
    """The CPU quotas, in cores, of this process's control group and of the groups above it."""
    limits = [_words(f"{root}/cpu/cpu.cfs_quota_us") + _words(f"{root}/cpu/cpu.cfs_period_us")]
    group = next((line[3:] for line in _words(membership) if line.startswith("0::")), "/")
    parts = group.rstrip("/").split("/")
    limits += [_words(f"{root}{'/'.join(parts[: depth + 1])}/cpu.max") for depth in range(len(parts))]
    for limit in limits:
        if len(limit) == 2 and limit[0].isdecimal():
            yield math.ceil(int(limit[0]) / int(limit[1]))


def _default_count() -> int:
    if count := environment_count("HOTGATHER_NUM_THREADS", least=1):
        return count
    # OpenMP's variable may list nested levels, and is not ours to refuse.
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        return int(outermost)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cgroup_quotas()])


_count = _default_count()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: set_num_threads(1))
