"""`tensor` and `tensor_like`."""

from functools import partial
from typing import Any

import numpy as np
from harness import series
from harness.cases import Call, Prepared
from harness.jobs import NUMPY, Job


class Fill(series.CostsAndRatios):
    operation = "Fill a new array"
    workloads = (
        Job("fill-tiny", "fill", (4, 8), on=0.5, rivals=NUMPY),
        Job("fill-64mb", "fill", (4096, 4096), on=0.5, rivals=NUMPY),
    )


def from_array(side: int, hg: Any) -> Prepared:
    return lambda values: hg.tensor((side, side)).from_array(values), np.arange(side * side, dtype=np.float32)


class FromArray(series.Costs):
    operation = "Create an array from values"
    workloads = (Call("from-array-tiny", partial(from_array, 4)), Call("from-array-16mb", partial(from_array, 2048)))


def fill_like(side: int, hg: Any) -> Prepared:
    return lambda model: hg.tensor_like(model).fill(7), np.empty((side, side), np.float32)


class FillLike(series.Costs):
    operation = "Fill an array like another"
    workloads = (Call("tensor-like-tiny", partial(fill_like, 4)), Call("tensor-like-16mb", partial(fill_like, 2048)))
