"""Timing one call as a training loop makes it: on rotating inputs, while the previous result is still held."""

import itertools
import statistics
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Any


class Loop:
    """Making one warms the call up, for about `patience` seconds at most."""

    def __init__(self, call: Callable[[Any], Any], inputs: Sequence[Any], patience: float = 0.1) -> None:
        self.call, self.inputs, self.batch = call, itertools.cycle(inputs), 1
        for _ in range(3):
            once = self.sample()
            if once > patience:
                break
        self.batch = max(1, min(1000, int(1e-3 / once)))  # calls in a sample, so that the clock's cost is small

    def run_batch(self) -> None:
        call, held = self.call, vars(self).pop("held", None)
        for argument in itertools.islice(self.inputs, self.batch):
            held = call(argument)
        self.held = held

    def sample(self) -> float:
        """The seconds for a call, over one batch."""
        start = time.perf_counter()
        self.run_batch()
        return (time.perf_counter() - start) / self.batch

    def samples(self, budget: float) -> list[float]:
        deadline = time.perf_counter() + budget
        samples = [self.sample()]
        while len(samples) < (5 if samples[0] < budget else 2) or time.perf_counter() < deadline:
            samples.append(self.sample())
        return samples

    def median_seconds(self, budget: float) -> float:
        return statistics.median(self.samples(budget))

    def best_seconds(self, budget: float) -> float:
        return min(self.samples(budget))

    def peak_bytes(self) -> int:
        """The most that one call has allocated at once: its result and its temporaries.

        The process's own peak would be no use here, since making the inputs sets it.
        """
        tracemalloc.start()
        try:
            self.call(next(self.inputs))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
