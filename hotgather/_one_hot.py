"""One-hot and multi-hot encoding."""

from typing import Any

import numpy as np

from hotgather import _adapters, _backend, _layout
from hotgather._arguments import as_count
from hotgather._arrays import as_labels, as_out, out_dtype, overlaps
from hotgather._chunks import boxes
from hotgather._classes import parse_classes
from hotgather._defaults import current as default_dtypes
from hotgather._errors import bad_label
from hotgather._options import OneHotOptions
from hotgather._plans import OneHotPlan, one_hot_plans
from hotgather._sparse import sparse_one_hot
from hotgather._types import Array, OneHotMode


def one_hot(
    indices: Any,
    depth: int | None = None,
    *,
    axis: int | str = -1,
    on_value: Any = None,
    off_value: Any = None,
    dtype: Any = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: int | str | None = None,
    fill_value: Any = None,
    classes: Any = None,
    sparse: bool = False,
    out: Any = None,
) -> Any:
    """Give each label a row of `depth` values: `on_value` in the label's column, and `off_value` elsewhere.

    Args:
        indices: Labels of any shape: integers, bools or whole floats, or what `classes` lists.
        depth: The number of classes. The default is the largest label plus one, not counting `ignore_index`.
        axis: Where the new class axis goes.
        on_value: The default is one.
        off_value: The default is zero.
        dtype: The default is the dtype of `out`, else that of the on and off values, else float32.
        mode: What a label out of range does: "raise" an IndexError, or give a row of `fill_value` ("fill").
        wrap_negative: Whether labels from `-depth` to -1 count from the end.
        ignore_index: A label that gives a row of `fill_value` in either mode.
        fill_value: The default is `off_value`.
        classes: In place of `depth`: a sequence of labels, a string of one-character labels,
            or a mapping from label to column.
        sparse: Return a `scipy.sparse.csr_array`. The result must be 2-D.
        out: An array of exactly the result's shape and dtype to write to. An error leaves it unchanged.

    Returns:
        An array with the shape of `indices`, and `depth` inserted at `axis`.
    """
    options = (
        False, depth, axis, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else parse_classes(classes), sparse, default_dtypes.get(),
    )  # fmt: skip
    return _backend.kernels.one_hot_shortcut(one_hot_plans, _general, indices, out, options)


def multi_hot(
    indices: Any,
    depth: int | None = None,
    *,
    on_value: Any = None,
    off_value: Any = None,
    dtype: Any = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: int | str | None = None,
    fill_value: Any = None,
    classes: Any = None,
    sparse: bool = False,
    out: Any = None,
) -> Any:
    """Give each item one row, with `on_value` in the column of each of its labels.

    The last axis of `indices` lists an item's labels, and becomes the class axis. Pad short lists with
    `ignore_index`: such a label sets no column, and makes `fill_value` the off value of its row.
    The other arguments are those of `one_hot`.
    """
    options = (
        True, depth, -1, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else parse_classes(classes), sparse, default_dtypes.get(),
    )  # fmt: skip
    return _backend.kernels.one_hot_shortcut(one_hot_plans, _general, indices, out, options)


def run_one_hot(indices: Any, out: Any, options: OneHotOptions) -> Any:
    """Either encoding by its options: what adapters and `OneHot` call."""
    return _backend.kernels.one_hot_shortcut(one_hot_plans, _general, indices, out, options)


def _general(indices: Any, out: Any, given: Any) -> Any:
    options = OneHotOptions._make(given)
    if adapter := _adapters.find(indices, out):
        return adapter.one_hot(run_one_hot, indices, out, options)
    if (dtype := _adapters.numpy_dtype(options.dtype)) is not options.dtype:
        options = options._replace(dtype=dtype)

    if options.classes is None:
        labels = shown = as_labels(indices)
    else:
        labels, shown = options.classes.prepare(indices, options.ignore_index)
    plan = one_hot_plans(None if out is None else out_dtype(out), labels.ndim, options)
    depth = _infer_depth(labels, plan) if plan.depth is None else plan.depth
    shape = _layout.one_hot(labels.shape, depth, plan.axis, plan.multi)
    if plan.sparse and out is not None:
        raise ValueError("sparse=True builds a new array, so it cannot write to out")
    target = None if out is None else as_out(out, shape, plan.on.dtype)
    direct = None if target is None or overlaps(target, [labels]) else target

    if plan.sparse:
        result = sparse_one_hot(labels, plan, shape)
    else:
        kernels = _backend.kernels_for(plan.on.dtype, labels.dtype) if plan.fits_c else _backend.fallback
        result = kernels.one_hot(labels, plan, shape, direct)
    if result is None:
        raise bad_label(labels, shown, depth, plan)
    if target is None:
        return result
    if direct is None:
        target[...] = result
    return out


def _infer_depth(labels: Array, plan: OneHotPlan) -> int:
    """The largest label plus one. Labels that are ignored or not finite do not count."""
    if labels.size == 0:
        return 0
    largest = np.asarray(labels.max()).item()
    if largest == plan.rule.ignore or not -np.inf < largest < np.inf:
        chunks = (np.unique(labels[box]).tolist() for box in boxes(labels.shape))
        counted = (x for chunk in chunks for x in chunk if x != plan.rule.ignore and -np.inf < x < np.inf)
        largest = max(counted, default=-1)
    return as_count(max(int(largest) + 1, 0), "depth (the largest label plus one)")
