"""How many threads a call may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import accumulate, product
from typing import SupportsIndex

from hotgather._rules.arguments import as_count, environment_count

_serial: ContextVar[bool] = ContextVar("hotgather_serial", default=False)
_chosen: int | None = None  # in the environment, or by `set_num_threads`
_cores = 1


def get_num_threads() -> int:
    """Return the most threads that one call may use, the caller's included.

    It starts at HOTGATHER_NUM_THREADS, OMP_NUM_THREADS or PYTHON_CPU_COUNT. With none of those, it is the number of
    cores that the process may use, or one in a `multiprocessing` worker or a forked child.

    Example:
        >>> import hotgather as hg
        >>> hg.get_num_threads() >= 1
        True
    """
    if _chosen is not None:
        return _chosen
    # A spawned worker may import us before it knows that it is one, so this cannot be settled at import.
    multiprocessing = sys.modules.get("multiprocessing.process")
    is_worker = multiprocessing is not None and multiprocessing.parent_process() is not None
    return 1 if is_worker else _cores


def set_num_threads(n: SupportsIndex) -> None:
    """Set the most threads that one call may use, for the whole process.

    The setting does not reach child processes. Call it in each worker, or set HOTGATHER_NUM_THREADS.

    Args:
        n: The number of threads, the caller's included.

    Raises:
        TypeError: `n` is not an integer.
        ValueError: `n` is less than one.

    Example:
        >>> import hotgather as hg
        >>> hg.set_num_threads(1)
        >>> hg.get_num_threads()
        1
    """
    global _chosen
    _chosen = as_count(n, "the number of threads", least=1)


def available() -> int:
    """The threads that a call made from here may use."""
    return 1 if _serial.get() else get_num_threads()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's calls off the pool, for schedulers that have threads of their own."""
    token = _serial.set(True)
    try:
        yield
    finally:
        _serial.reset(token)


def _read(path: str) -> str:
    with suppress(OSError), open(path, encoding=sys.getfilesystemencoding(), errors="surrogateescape") as file:
        return file.read()
    return ""


def _cgroup_quotas(root: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> Iterator[int]:
    """The CPU quotas, in cores, of this process's control groups and of the groups above them."""
    for line in _read(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            mounts, files = {root}, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mounts, files = {f"{root}/cpu", f"{root}/{controllers}"}, ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        for mount, folder in product(mounts, accumulate(f"{part}/" for part in group.rstrip("/").split("/"))):
            limit = " ".join(_read(f"{mount}{folder}{file}") for file in files).split()
            if len(limit) == 2 and limit[0].isdecimal():
                yield math.ceil(int(limit[0]) / int(limit[1]))


def _count_in_environment() -> int | None:
    if count := environment_count("HOTGATHER_NUM_THREADS", least=1):
        return count
    # These are not ours to refuse. OpenMP's may list nested levels.
    openmp = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    python = os.environ.get("PYTHON_CPU_COUNT", "")
    for text in (openmp.strip(), python.strip()):
        if text.isdecimal() and int(text):
            return int(text)
    return None


def set_up() -> None:
    """Read the environment and count the cores. A forked child gets one core, since its siblings share them all."""
    from_environment = _count_in_environment()
    _start_with(from_environment, min([os.process_cpu_count() or 1, *_cgroup_quotas()]))
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _start_with(from_environment, cores=1))


def _start_with(chosen: int | None, cores: int) -> None:
    global _chosen, _cores
    _chosen, _cores = chosen, cores
