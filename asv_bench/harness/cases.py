"""A workload made ready to time. The asv suite and the regression check share this."""

import inspect
from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from . import ours, peers
from .columns import Column
from .convert import Way
from .duels import Duel
from .jobs import Job
from .loop import Loop
from .tables import Table
from .workflows import Step

Prepared = tuple[Callable[[Any], Any], Any]  # a function and its one input


class Call(NamedTuple):
    """A workload that no peer has the like of."""

    name: str
    prepare: Callable[[Any], Prepared]  # takes the module `hotgather`


Workload = Job | Column | Table | Duel | Step | Call


@lru_cache(maxsize=1)
def _arrays(job: Job | Column | Table | Duel | Step) -> tuple[Any, list[Any]]:
    rng = np.random.default_rng(0)
    return job.data(rng), job.inputs(rng)


def _loop(way: Way, inputs: list[Any]) -> Loop:
    return Loop(way.call, [way.wrap(argument) for argument in inputs])


@lru_cache(maxsize=1)
def our_loop(workload: Workload) -> Loop:
    """Raises NotImplementedError, which asv takes as a skip, if a library is missing or the commit lacks a feature."""
    try:
        if isinstance(workload, Call):
            call, argument = workload.prepare(import_module("hotgather"))
            return Loop(call, [argument])
        if isinstance(workload, Column | Table | Duel | Step):
            if not workload.is_supported():
                raise NotImplementedError(f"this commit cannot do {workload.name}")
            classes, inputs = _arrays(workload)
            return _loop(workload.ways("hotgather", classes)[0], inputs)
        if workload.is_foreign and not ours.answers_in_kind(workload.interface):
            raise NotImplementedError(f"this commit takes {workload.interface} objects for plain arrays")
        data, inputs = _arrays(workload)
        return _loop(ours.hotgather(workload, data)[0], inputs)
    except ImportError as error:
        raise NotImplementedError(error) from error
    except AttributeError as error:
        if isinstance(error.obj, ModuleType) and error.obj.__name__.partition(".")[0] == "hotgather":
            raise NotImplementedError(f"this commit has no {error.obj.__name__}.{error.name}") from error
        raise


def numpy_loop(job: Job, budget: float) -> Loop:
    """NumPy's fastest idiom."""
    data, inputs = _arrays(job)
    return min((_loop(way, inputs) for way in peers.numpy(job, data)), key=lambda loop: loop.best_seconds(budget))


def rival_loop(duel: Duel) -> Loop:
    data, inputs = _arrays(duel)
    return _loop(duel.ways(duel.rivals[0], data)[0], inputs)


def description(workload: Workload) -> str:
    """It changes when the workload does, and is the same in every process."""
    if not isinstance(workload, Call):
        return repr(workload)
    prepare = workload.prepare
    function, arguments = (prepare.func, prepare.args) if isinstance(prepare, partial) else (prepare, ())
    return f"{workload.name} {arguments} {inspect.getsource(function)}"
