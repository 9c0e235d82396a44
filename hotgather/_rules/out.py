"""The rules for `out`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hotgather._rules.arrays import as_array
from hotgather._rules.types import Array, DType, Shape

# Exact overlap tests can take exponential time. Past this effort we assume an overlap.
_OVERLAP_EFFORT = 10_000


def out_dtype(out: Any) -> DType:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    return as_array(out, "out").dtype


def as_out(out: Any, shape: Shape, dtype: DType) -> Array:
    """A base-class view of `out`, which must be able to take exactly this result."""
    if out_dtype(out) != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result has dtype {dtype}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    target = np.asarray(out)
    refuse_shared(target)
    return target


def refuse_shared(out: Array) -> None:
    """Only its strides are read."""
    if _overlaps_itself(out):
        raise ValueError("out's elements share memory, as in a broadcast view or a sliding window")


def _overlaps_itself(array: Array) -> bool:
    if array.flags.forc or not array.nbytes:
        return False
    # Two elements that overlap first differ on some axis. Move both to the start of that axis and of the earlier ones.
    slabs = (array[(0,) * axis] for axis in range(array.ndim))
    return any(overlaps(slab[:1], [slab[1:]]) for slab in slabs)


def overlaps(out: Array, inputs: Iterable[Array]) -> bool:
    return any(np.may_share_memory(out, array, max_work=_OVERLAP_EFFORT) for array in inputs)


def delivered(result: Any, target: Array | None, out: Any) -> Any:
    """What a call returns. `target` is `out` as `as_out` gave it, and the result may be there already."""
    if target is None:
        return result if result.ndim else result[()]
    if result is not target:
        target[...] = result
    return out
