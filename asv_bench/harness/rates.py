"""What the machine itself can do, as a measure that moves with it."""

import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import traffic
from .jobs import Job
from .loop import Loop

REPEATS = 5
STREAMED_BYTES = 256  # a longer piece is read as in a copy, since the processor fetches ahead
RANDOM_READS = 2**22  # their lines outgrow any cache, so a repeat finds none of them there


class Share(NamedTuple):
    """Our rate over the machine's."""

    fraction: float
    of: str

    def __str__(self) -> str:
        return f"{self.fraction:.0%} of the {self.of} rate"


def floor_loop(job: Job) -> Loop:
    """NumPy's fill (for encodings and fills) or copy (for gathers and decoding) of a warm `job.nbytes` buffer."""
    target = np.ones(job.nbytes, np.uint8)
    if job.encodes or job.op == "fill":
        return Loop(target.fill, [0])
    return Loop(partial(target.__setitem__, ...), [target.copy()])


def cache_bytes() -> int:
    """The size of the last cache, where Linux tells it, else a usual one."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return max((int(size.read_text().rstrip("K\n")) * 1024 for size in sizes), default=2**25)


def _seconds_in_parts(work: Callable[..., object], arrays: list[np.ndarray], threads: int, calls: int) -> float:
    """The time of `work(*arrays)` when each thread does a part. NumPy releases the GIL meanwhile."""
    parts = zip(*(np.array_split(array, threads) for array in arrays), strict=True)
    timers = [timeit.Timer(partial(work, *part)) for part in parts]

    def sample(pool: ThreadPoolExecutor) -> float:
        start = time.perf_counter()
        list(pool.map(lambda timer: timer.timeit(calls), timers))
        return (time.perf_counter() - start) / calls

    with ThreadPoolExecutor(threads) as pool:
        return min(sample(pool) for _ in range(REPEATS))


def copy_seconds(moved: float, threads: int) -> float:
    """The time of a plain copy that reads and writes `moved` bytes in all. A small one is quicker on one thread."""
    source = np.ones(max(int(moved) // 2, 1), np.uint8)
    calls = max(1, min(2000, 2**26 // source.size))
    return min(_seconds_in_parts(np.copyto, [source.copy(), source], count, calls) for count in {1, threads})


def random_read_seconds(table_bytes: int, threads: int) -> float:
    """The time for each read of a random cache line of a table."""
    table = np.ones(table_bytes // 8, np.int64)
    places = np.random.default_rng(0).integers(0, len(table), RANDOM_READS)

    def read(part: np.ndarray, out: np.ndarray) -> None:
        table.take(part, out=out, mode="clip")  # the default mode goes through a buffer

    return _seconds_in_parts(read, [places, places.copy()], threads, 1) / RANDOM_READS


def waits_for_memory(job: Job) -> bool:
    """Whether the job picks short pieces, in no order, from a table that outgrows the cache."""
    if not job.data_shape or job.order == "sorted":
        return False
    return traffic.piece_bytes(job) <= STREAMED_BYTES and traffic.reach_bytes(job) > cache_bytes()


def share_of_machine(job: Job, seconds: float) -> Share:
    """How near a time of ours comes to the machine's own, on as many threads as hotgather uses."""
    import hotgather as hg

    threads = hg.get_num_threads()
    if waits_for_memory(job):
        reading = traffic.line_reads(job) * random_read_seconds(traffic.reach_bytes(job), threads)
        return Share(reading / seconds, "random-read")
    return Share(copy_seconds(traffic.bytes_moved(job), threads) / seconds, "copy")
