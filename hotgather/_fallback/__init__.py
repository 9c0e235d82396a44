"""The back end in plain NumPy. It works in chunks, so it makes no temporary as large as its inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hotgather._fallback.decode import decode
from hotgather._fallback.gather import gather
from hotgather._fallback.items import raw
from hotgather._fallback.one_hot import one_hot
from hotgather._rules.memo import Memo, Result
from hotgather._rules.plans import FillPlan, Plan
from hotgather._rules.types import Array, Shape

__all__ = [
    "INSTRUCTIONS",
    "decode",
    "decode_shortcut",
    "full",
    "gather",
    "gather_shortcut",
    "is_usable_for",
    "one_hot",
    "one_hot_shortcut",
    "remembered",
]

INSTRUCTIONS = "NumPy's own"


def is_usable_for(plan: Plan, *inputs: Any) -> bool:
    return True


def full(shape: Shape, plan: FillPlan) -> Array:
    item = plan.fill
    if not item.dtype.hasobject and not any(item.tobytes()):
        return np.zeros(shape, item.dtype)  # whose pages need not exist
    result = np.empty(shape, item.dtype)
    raw(result)[...] = raw(item)
    return result


def remembered(memo: Memo[Result], arguments: tuple[Any, ...]) -> Result:
    return memo(*arguments)


def gather_shortcut(plans: Any, general: Callable[..., Any], data: Any, indices: Any, out: Any, *options: Any) -> Any:
    return general(data, indices, out, options[0] if len(options) == 1 else options)


def decode_shortcut(plans: Any, general: Callable[..., Any], encoded: Any, *options: Any) -> Any:
    return general(encoded, options[0] if len(options) == 1 else options)


def one_hot_shortcut(plans: Any, general: Callable[..., Any], indices: Any, out: Any, *options: Any) -> Any:
    return general(indices, out, options[0] if len(options) == 1 else options)
