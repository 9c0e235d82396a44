"""What asv records of each workload. In every series lower is better, as asv assumes.

Other work on a machine only ever adds time, so a sample is the best of several batches. asv keeps the samples of all
rounds, and weighs each point by their spread.

Import the module and not its classes, or asv takes them for benchmarks.
"""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ClassVar

from .cases import Workload, description, numpy_loop, our_loop, rival_loop
from .loop import Loop
from .rates import floor_loop

SAMPLES, SAMPLE_SECONDS = 2, 0.03  # in each round
METHOD = 1  # raise it with any change to how inputs are made or calls are timed, to start every graph afresh
Method = Callable[[Any, str], Any]


def _series(measure: str, unit: str) -> Callable[[Method], Method]:
    def label(method: Method) -> Method:
        method.measure, method.unit = measure, unit
        return method

    return label


def _named(method: Method, benchmark: type[Costs]) -> Method:
    """A copy, since asv reads the names and the version from the function, which subclasses share."""

    @wraps(method)
    def copy(self: Any, name: str) -> Any:
        return method(self, name)

    # The regressions page shows only this name, in which asv takes a hyphen for the start of a parameter.
    copy.benchmark_name = f"{benchmark.operation.replace('-', ' ')}.{method.__name__}"
    copy.pretty_name = f"{benchmark.operation}: {method.measure}"
    # asv's own version would miss a changed workload, and join its points to those of the old one.
    measured = METHOD, inspect.getsource(method), *map(description, benchmark.workloads)
    copy.version = hashlib.sha256(repr(measured).encode()).hexdigest()
    return copy


class Costs:
    """A subclass gives its `workloads`, and the `operation` that titles its graphs."""

    operation: ClassVar[str]
    workloads: ClassVar[Sequence[Workload]] = ()
    param_names = ("workload",)
    number, repeat, warmup_time = 1, SAMPLES, 0

    def __init_subclass__(cls) -> None:
        cls.params = [workload.name for workload in cls.workloads]
        for name in dir(cls):
            if cls.workloads and name.startswith(("time_", "track_")):
                setattr(cls, name, _named(getattr(cls, name), cls))

    def setup(self, name: str) -> None:
        self.workload = self.workloads[self.params.index(name)]
        self.loop = our_loop(self.workload)  # cached, since asv sets up again for each sample
        self.clock = 0.0

    def timer(self) -> float:
        """asv reads this before and after `time_call`, which moves it on by one sample."""
        return self.clock

    @_series("time", "seconds")
    def time_call(self, name: str) -> None:
        self.clock += self.loop.best_seconds(SAMPLE_SECONDS)

    @_series("peak memory", "bytes")
    def track_peak_memory(self, name: str) -> int:
        return self.loop.peak_bytes()

    def _ratios(self, other: Loop) -> dict[str, Any]:
        """Both sides take turns in one process, so a ratio holds on a machine whose speed drifts."""
        samples = [self.loop.best_seconds(SAMPLE_SECONDS) / other.best_seconds(SAMPLE_SECONDS) for _ in range(SAMPLES)]
        return {"samples": samples, "number": 1}


class CostsAndRatios(Costs):
    @_series("against NumPy", "times NumPy's time")
    def track_ratio_to_numpy(self, name: str) -> dict[str, Any]:
        return self._ratios(numpy_loop(self.workload, SAMPLE_SECONDS))

    @_series("against a fill or copy", "times a plain fill or copy")
    def track_ratio_to_floor(self, name: str) -> dict[str, Any]:
        return self._ratios(floor_loop(self.workload))


class CostsAndDuels(Costs):
    @_series("against the library's own way", "times its time")
    def track_ratio_to_rival(self, name: str) -> dict[str, Any]:
        return self._ratios(rival_loop(self.workload))
