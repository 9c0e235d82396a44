"""Items as bare bits."""

from typing import Any

from hotgather._types import Array


def raw(array: Array) -> Array:
    """A view that NumPy copies quickly and bit for bit, with any padding and in any byte order."""
    if array.dtype.hasobject or array.itemsize == 0:
        return array
    return array.view(f"u{array.itemsize}" if array.itemsize in (1, 2, 4, 8) else f"V{array.itemsize}")


def scalar(item: Array) -> Any:
    """An item to assign to a `raw` view. NumPy's fancy indexing stores the wrong text for a 0-d StringDType array."""
    return item[()] if item.dtype.kind == "T" else raw(item)
