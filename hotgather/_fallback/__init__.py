"""The kernels in plain NumPy. They work in chunks, so they make no temporary as large as their inputs."""

import numpy as np

from hotgather._fallback.decode import decode
from hotgather._fallback.factorize import factorize
from hotgather._fallback.gather import gather
from hotgather._fallback.items import raw
from hotgather._fallback.lookup import look_up
from hotgather._fallback.one_hot import one_hot
from hotgather._fallback.shortcuts import decode_shortcut, gather_shortcut, one_hot_shortcut
from hotgather._fallback.sparse import compress
from hotgather._fallback.split import split
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.memo import Memo
from hotgather._rules.plans import FillPlan, Plan
from hotgather._rules.types import Array, DType, Shape

__all__ = [
    "INSTRUCTIONS",
    "compress",
    "decode",
    "decode_shortcut",
    "empty",
    "factorize",
    "full",
    "gather",
    "gather_shortcut",
    "is_usable_for",
    "look_up",
    "one_hot",
    "one_hot_shortcut",
    "remembered",
    "split",
]

INSTRUCTIONS = "NumPy's own"
# Each of these has the name of its module. Resolve any lazy import now, or loading the module could later rebind it.
decode, factorize, gather, one_hot, split = decode, factorize, gather, one_hot, split


def is_usable_for(plan: Plan, *inputs: object) -> bool:
    return True


def empty(shape: Shape, dtype: DType) -> Array:
    return np.empty(shape, dtype)


def full(shape: Shape, plan: FillPlan) -> Array:
    item = plan.fill
    if not item.dtype.hasobject and not any(item.tobytes()):
        return np.zeros(shape, item.dtype)  # the system need not allocate its pages until they are written
    result = np.empty(shape, item.dtype)
    if item.dtype.isbuiltin == 1:
        result[...] = item
    else:
        raw(result)[...] = raw(item)
    return result


@outside_compiler
def remembered[Result](memo: Memo[Result], arguments: tuple[object, ...]) -> Result:
    return memo(*arguments)
