"""Items as bare bits."""

import numpy as np

from hotgather._rules.types import Array, DType


def raw(array: Array) -> Array:
    """A view that NumPy copies quickly and bit for bit, with any padding and in any byte order."""
    if array.dtype.hasobject or array.itemsize == 0:
        return array
    return array.view(f"u{array.itemsize}" if array.itemsize in (1, 2, 4, 8) else f"V{array.itemsize}")


def as_strings(objects: Array | None, dtype: DType, out: Array | None) -> Array | None:
    """Cast a result back to `StringDType`. Such calls run on objects, because NumPy's indexing garbles long strings."""
    if objects is None:
        return None
    result = np.empty(objects.shape, dtype) if out is None else out
    result[...] = objects
    return result
