"""What asv records of each workload. In every series lower is better, as asv assumes.

Import the module and not its classes, or asv takes them for benchmarks.
"""

import time
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ClassVar

from .cases import Workload, numpy_seconds, our_loop, rival_seconds
from .rates import floor_seconds

BUDGET = 0.05  # seconds, for each side of a ratio
Method = Callable[[Any, str], Any]


def _series(measure: str, unit: str) -> Callable[[Method], Method]:
    def label(method: Method) -> Method:
        method.measure, method.unit = measure, unit
        return method

    return label


def _titled(method: Method, operation: str) -> Method:
    """A copy, since asv reads the title from the function, which subclasses share."""

    @wraps(method)
    def copy(self: Any, name: str) -> Any:
        return method(self, name)

    copy.pretty_name = f"{operation}: {method.measure}"
    return copy


class Costs:
    """A subclass gives its `workloads`, and the `operation` that titles its graphs."""

    operation: ClassVar[str]
    workloads: ClassVar[Sequence[Workload]] = ()
    param_names = ("workload",)
    rounds, repeat, warmup_time = 1, (5, 40, 0.15), 0.02

    def __init_subclass__(cls) -> None:
        cls.params = [workload.name for workload in cls.workloads]
        for name in dir(cls):
            if cls.workloads and name.startswith(("time_", "track_")):
                setattr(cls, name, _titled(getattr(cls, name), cls.operation))

    def setup(self, name: str) -> None:
        self.workload = self.workloads[self.params.index(name)]
        self.loop = our_loop(self.workload)  # cached, since asv sets up again for each sample
        # asv times one call of `time_call`, which is a batch of ours.
        self.timer = lambda: time.perf_counter() / self.loop.batch

    @_series("time", "seconds")
    def time_call(self, name: str) -> None:
        self.loop.run_batch()

    @_series("peak memory", "bytes")
    def track_peak_memory(self, name: str) -> int:
        return self.loop.peak_bytes()


class CostsAndRatios(Costs):
    """Both sides of a ratio are timed in one process, so it holds on a machine whose speed drifts."""

    @_series("against NumPy", "times NumPy's time")
    def track_ratio_to_numpy(self, name: str) -> float:
        return self.loop.median_seconds(BUDGET) / numpy_seconds(self.workload, BUDGET)

    @_series("against a fill or copy", "times a plain fill or copy")
    def track_ratio_to_floor(self, name: str) -> float:
        return self.loop.median_seconds(BUDGET) / floor_seconds(self.workload)


class CostsAndDuels(Costs):
    @_series("against the library's own way", "times its time")
    def track_ratio_to_rival(self, name: str) -> float:
        return self.loop.median_seconds(BUDGET) / rival_seconds(self.workload, BUDGET)
