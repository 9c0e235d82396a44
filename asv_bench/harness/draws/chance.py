"""Random sizes, shapes and dtypes."""

import math
import random
from dataclasses import replace

import numpy as np

from ..jobs import Job, Shape

DTYPES = ["float32", "float32", "uint8", "int16", "float16", "int32", "float64", "int64", "complex128"]
INDEX_DTYPES = ["int64", "int64", "int64", "int32", "int32", "int16", "uint16", "uint8", "int8", "uint32"]


class Draw(random.Random):
    def spread(self, low: float, high: float) -> int:
        """A whole number whose logarithm is uniform."""
        return max(round(math.exp(self.uniform(math.log(low), math.log(max(low, high))))), 1)

    def shape(self, size: int, rank: int) -> Shape:
        """Sizes whose product is near `size`. Many are 1, 2 or 3."""
        sizes = []
        for _ in range(rank - 1):
            sizes.append(min(self.choice([1, 2, 3, self.spread(2, size**0.7), self.spread(2, size**0.7)]), size))
            size = max(size // sizes[-1], 1)
        sizes += [size] * min(rank, 1)
        self.shuffle(sizes)
        return tuple(sizes)

    def rarely(self, usual: str, *others: str) -> str:
        return usual if self.random() < 0.7 else self.choice(others)

    def index_dtype(self, job: Job) -> Job:
        """The job with any index dtype that holds its indices, and one past them."""
        fitting = [dtype for dtype in INDEX_DTYPES if np.max(job.sizes) <= np.iinfo(dtype).max]
        return replace(job, index_dtype="uint8" if job.letters else self.choice(fitting))
