"""The rules for `out`."""

from collections.abc import Iterable, Sequence

import numpy as np

from hotgather._rules.arrays import as_array
from hotgather._rules.types import Array, DType, Shape

# Exact overlap tests can take exponential time. Past this effort we assume an overlap.
_OVERLAP_EFFORT = 10_000


def check_out(out_dtype: DType, out_shape: Sequence[int], dtype: DType, shape: Shape) -> None:
    """On every back end, `out` must have exactly the result's dtype and shape."""
    if out_dtype != dtype:
        raise TypeError(f"out has dtype {out_dtype}, but the result has dtype {dtype}")
    if tuple(out_shape) != shape:
        raise ValueError(f"out has shape {tuple(out_shape)}, but the result has shape {shape}")


def as_writable(out: object) -> Array:
    """A base-class view of a NumPy `out`, each of whose elements can be written on its own."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    target = as_array(out, "out")
    if not target.flags.writeable:
        raise ValueError("out is read-only")
    refuse_self_overlap(target)
    return target


def as_out(out: object, shape: Shape, dtype: DType) -> Array:
    """`as_writable` and `check_out` together, for an adapter that fills a NumPy `out` itself."""
    target = as_writable(out)
    check_out(target.dtype, target.shape, dtype, shape)
    return target


def refuse_self_overlap(out: Array) -> None:
    """Only the strides are read, so the array need not have any memory."""
    if out.flags.forc or not out.nbytes:
        return
    # If two elements overlap, take the first axis on which their indices differ. They still overlap when both are
    # shifted so that one is at the start of that axis and of all earlier ones, so one test for each axis is enough.
    slabs = (out[(0,) * axis] for axis in range(out.ndim))
    if any(overlaps(slab[:1], [slab[1:]]) for slab in slabs):
        raise ValueError("out's elements share memory, as in a broadcast view or a sliding window")


def overlaps(out: Array, inputs: Iterable[Array]) -> bool:
    return any(np.may_share_memory(out, array, max_work=_OVERLAP_EFFORT) for array in inputs)
