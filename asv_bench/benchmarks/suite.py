"""The asv suite: a class for each group of workloads. In every series lower is better, as asv assumes."""

import time
from collections.abc import Callable
from typing import Any

from .cases import NAMES, numpy_seconds, our_loop
from .rates import floor_seconds
from .workloads import WORKLOADS

BUDGET = 0.05  # seconds, for each side of a ratio


def _unit(unit: str) -> Callable[[Any], Any]:
    def label(method: Any) -> Any:
        method.unit = unit
        return method

    return label


class _Costs:
    param_names = ("workload",)
    rounds, repeat, warmup_time = 1, (5, 40, 0.15), 0.02

    def setup(self, name: str) -> None:
        self.loop = our_loop(name)  # cached, since asv sets up again for each sample
        # asv times one call of `time_call`, which is a batch of ours.
        self.timer = lambda: time.perf_counter() / self.loop.batch

    def time_call(self, name: str) -> None:
        self.loop.run_batch()

    @_unit("bytes")
    def track_peak_memory(self, name: str) -> int:
        return self.loop.peak_bytes()


class _CostsAndRatios(_Costs):
    """Both sides of a ratio are timed in one process, so it holds on a machine whose speed drifts."""

    @_unit("times NumPy's time")
    def track_ratio_to_numpy(self, name: str) -> float:
        return self.loop.median_seconds(BUDGET) / numpy_seconds(name, BUDGET)

    @_unit("times a plain fill or copy")
    def track_ratio_to_floor(self, name: str) -> float:
        return self.loop.median_seconds(BUDGET) / floor_seconds(WORKLOADS[name])


def _classes() -> dict[str, type]:
    # NumPy has no idiom for a sparse result, and the dense one would not fit.
    sparse = [name for name, job in WORKLOADS.items() if job.sparse]
    groups = {group: [name for name in names if name not in sparse] for group, names in NAMES.items()}
    return {
        group: type(group, (_Costs if group in ("others", "sparse") else _CostsAndRatios,), {"params": names})
        for group, names in (groups | {"sparse": sparse}).items()
    }


globals().update(_classes())
