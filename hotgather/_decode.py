"""From an encoding back to class numbers."""

from functools import partial
from typing import Any

import numpy as np

from hotgather import _adapters, _backend
from hotgather._arguments import as_int
from hotgather._arrays import as_array
from hotgather._dtypes import number_kind
from hotgather._layout import as_axis
from hotgather._memo import Memo
from hotgather._types import Array, DType
from hotgather._values import as_item


def from_one_hot(encoded: Any, *, axis: int | str = -1, off_value: Any = 0, missing: int = -1) -> Any:
    """Return the position of each row's largest value, or `missing` where the whole row is `off_value`.

    As in `np.argmax`, the first of equal values wins, and NaN counts as the largest value,
    unless `off_value` is NaN itself.

    Args:
        encoded: Bools, integers or floats: an encoding, or a model's scores.
        axis: The class axis, which the result lacks.
        off_value: The value that marks no class.
        missing: The result for a row with no class.

    Returns:
        An int64 array, or a NumPy scalar for a single row.
    """
    if adapter := _adapters.find(encoded):
        return adapter.decode(partial(from_one_hot, off_value=off_value, missing=missing), encoded, axis)
    encoded = as_array(encoded, "encoded")
    result = _backend.kernels.decode(encoded, *_plans(encoded.dtype, encoded.ndim, axis, off_value, missing))
    return result if result.ndim else result[()]


def _plan(dtype: DType, ndim: int, axis: Any, off_value: Any, missing: Any) -> tuple[int, Array, int]:
    if number_kind(dtype) not in ("bool", "int", "float"):
        raise TypeError(f"encoded must hold bools, integers or floats, which have a largest value, not {dtype}")
    missing = int(as_item(as_int(missing, "missing"), np.dtype(np.int64), "missing"))
    return as_axis(axis, ndim), as_item(off_value, dtype, "off_value"), missing


_plans = Memo(_plan)
