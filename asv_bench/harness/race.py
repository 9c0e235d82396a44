"""Timing jobs against peers.

Every library runs in a process of its own, with its default threads, on rotating inputs. A call allocates its result
while the previous one is still held, as in a training loop. A figure is the median time of a call. All libraries must
give the same bytes.
"""

import math
import multiprocessing
import os
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import numpy as np

from . import ours, peers
from .columns import Column
from .convert import Way
from .duels import Duel
from .jobs import Job
from .loop import Loop
from .rates import Share, share_of_machine
from .tables import Table
from .workflows import Step

Raced = Job | Column | Table | Step | Duel
# Other set-ups of hotgather, by their environment.
VARIANTS = {
    "default": {},
    "one thread": {"HOTGATHER_NUM_THREADS": "1"},
    "no recycling": {"HOTGATHER_CACHE_BYTES": "0"},
    "fallback": {"HOTGATHER_BACKEND": "numpy"},
}
CLEAR_LEAD = 1.5  # under this ratio, a report says how much the machine has left to give
QUIET_CPU = {"TF_CPP_MIN_LOG_LEVEL": "3", "JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
FIRST_GPU = {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": "0"}
# Each contender runs in a `multiprocessing` worker, where hotgather would start with one thread.
ALL_CORES = {"HOTGATHER_NUM_THREADS": os.environ.get("HOTGATHER_NUM_THREADS") or str(os.process_cpu_count())}


@dataclass(frozen=True)
class Settings:
    seconds: float = 0.25  # spent on each figure
    seed: int = 0
    read: bool = False  # whether a call includes one read of each cache line of its result
    on_gpu: bool = False  # whether the libraries may see a GPU


@dataclass
class Row:
    """The seconds that one job took."""

    job: Raced
    ours: dict[str, float] = field(default_factory=dict)  # by variant
    peers: dict[str, float] = field(default_factory=dict)  # by way

    @property
    def fastest(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def ratio(self, variant: str = "default") -> float:
        """The fastest peer's time over ours."""
        return self.peers[self.fastest] / self.ours[variant]

    def share(self) -> Share | None:
        """Measures our share of the machine's rate, unless we have a clear lead. A look-up has no such rate."""
        if not isinstance(self.job, Job) or self.ratio() >= CLEAR_LEAD:
            return None
        return share_of_machine(self.job, self.ours["default"])


def _bytes_of(result: Any) -> np.ndarray:
    array = result.indices if hasattr(result, "indptr") else result
    if hasattr(array, "is_cuda"):  # PyTorch's
        array = array.cpu()
    elif hasattr(array, "base_data") or hasattr(array, "toDlpack"):  # PyOpenCL's or CuPy's
        array = array.get()
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def checksum_of(result: Any) -> int:
    """Libraries choose the width of a sparse result's positions, and their order in a row, so those do not count."""
    if hasattr(result, "indptr"):
        result = result.sorted_indices()
        return zlib.crc32(np.concatenate([result.indptr, result.indices], dtype=np.int64), checksum_of(result.data))
    return zlib.crc32(_bytes_of(result))


def _reading(call: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def run(argument: Any) -> Any:
        result = call(argument)
        _bytes_of(result)[::64].max()
        return result

    return run


def _ways(library: str, job: Raced, data: Any) -> Iterable[Way]:
    if not isinstance(job, Job):
        return job.ways(library, data)
    return getattr(ours if library == "hotgather" else peers, library)(job, data)


def measure(library: str, jobs: Sequence[Raced], settings: Settings) -> list[tuple[str, str, int | None, float]]:
    """For each job and way: their names, a checksum of the result if there is one, and the seconds."""
    warnings.filterwarnings("ignore", "The given NumPy array is not writable")
    figures = []
    for job in jobs:
        rng = np.random.default_rng(settings.seed)
        data, inputs = job.data(rng), job.inputs(rng)
        for label, call, wrap in _ways(library, job, data):
            arguments = [wrap(argument) for argument in inputs]
            checksum = None if (result := call(arguments[0])) is None else checksum_of(result)
            del result
            seconds = Loop(_reading(call) if settings.read else call, arguments).median_seconds(settings.seconds)
            figures.append((job.name, label, checksum, seconds))
    return figures


def in_own_process(environment: dict[str, str], function: Callable[..., Any], *arguments: Any) -> Any:
    before = dict(os.environ)
    os.environ.update(QUIET_CPU | ALL_CORES | environment)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(function, *arguments).result()
    finally:
        os.environ.clear()
        os.environ.update(before)


def race(
    jobs: Sequence[Raced], settings: Settings, variants: Sequence[str], general: Sequence[str] = peers.GENERAL
) -> list[Row]:
    """Time each job in each variant and with each installed peer. Jobs that no peer entered are left out."""
    rows = {job.name: Row(job) for job in jobs}
    checksums: dict[str, int] = {}

    def record(library: str, entered: Sequence[Raced], variant: str | None) -> None:
        environment = VARIANTS[variant or "default"] | (FIRST_GPU if settings.on_gpu else {})
        figures = in_own_process(environment, measure, library, entered, settings)
        for name, label, checksum, seconds in figures:
            if checksum is not None and checksums.setdefault(name, checksum) != checksum:
                raise SystemExit(f"{label} disagrees with the others on {rows[name].job}")
            (rows[name].ours if variant else rows[name].peers)[variant or label] = seconds

    for library in dict.fromkeys(library for job in jobs for library in job.rivals or general):
        if find_spec(library):
            record(library, [job for job in jobs if library in (job.rivals or general)], None)
        else:
            print(f"{library} is not installed, so it is left out")
    for variant in variants:
        record("hotgather", [job for job in jobs if rows[job.name].peers], variant)
    return [row for row in rows.values() if row.peers]


def duration(seconds: float) -> str:
    unit, scale = ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.{max(2 - math.floor(math.log10(seconds * scale)), 0)}f} {unit}"
