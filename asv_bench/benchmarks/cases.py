"""Every benchmark by name, ready to time. The asv suite and the regression check share these."""

from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from . import ours, peers
from .convert import Way
from .loop import Loop
from .others import OTHERS
from .workloads import GROUPS, WORKLOADS

NAMES = {group: [job.name for job in jobs] for group, jobs in GROUPS.items()} | {"others": list(OTHERS)}


@lru_cache(maxsize=1)
def _arrays(name: str) -> tuple[Any, list[Any]]:
    rng = np.random.default_rng(0)
    return WORKLOADS[name].data(rng), WORKLOADS[name].inputs(rng)


def _loop(way: Way, inputs: list[Any]) -> Loop:
    return Loop(way.call, [way.wrap(argument) for argument in inputs])


@lru_cache(maxsize=1)
def our_loop(name: str) -> Loop:
    """Raises NotImplementedError, which asv takes as a skip, if a library is missing or the commit lacks a feature."""
    try:
        # Not at the top: asv forks after importing this module, and a forked child would have one thread.
        hg = import_module("hotgather")
        if name in OTHERS:
            call, argument = OTHERS[name](hg)
            return Loop(call, [argument])
        job = WORKLOADS[name]
        if job.interface not in ("function", "encoder", "onnx"):
            import_module(f"hotgather._adapters._{job.interface}")  # without it, these would pass for plain arrays
        data, inputs = _arrays(name)
        return _loop(ours.hotgather(job, data)[0], inputs)
    except ImportError as error:
        raise NotImplementedError(error) from error


def numpy_seconds(name: str, budget: float) -> float:
    """The time of NumPy's fastest idiom."""
    data, inputs = _arrays(name)
    return min(_loop(way, inputs).median_seconds(budget) for way in peers.numpy(WORKLOADS[name], data))
