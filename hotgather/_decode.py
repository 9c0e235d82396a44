"""From an encoding back to class numbers, step by step: adapt, check, plan, run."""

from functools import partial
from typing import Any

from hotgather import _adapters, _backend
from hotgather._arrays import as_array
from hotgather._plans import decode_plans


def checked_decode(encoded: Any, options: tuple[Any, Any, Any]) -> Any:
    """The general path, for every call that no shortcut takes."""
    axis, off_value, missing = options
    if adapter := _adapters.find(encoded):
        return adapter.decode(partial(_run_decode, off_value, missing), encoded, axis)
    if hasattr(encoded, "toarray"):
        raise TypeError("encoded is a sparse array: pass `.toarray()`, or read the columns from its `.indices`")
    encoded = as_array(encoded, "encoded")
    plan = decode_plans(encoded.dtype, encoded.ndim, *options)
    result = _backend.kernels_for(plan).decode(encoded, plan)
    return result if result.ndim else result[()]


def _run_decode(off_value: Any, missing: Any, encoded: Any, axis: Any) -> Any:
    return _backend.kernels.decode_shortcut(decode_plans, checked_decode, encoded, axis, off_value, missing)
