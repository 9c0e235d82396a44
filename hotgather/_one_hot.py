"""A one-hot or multi-hot encoding, step by step: adapt, check, plan, run."""

from typing import Any

import numpy as np

from hotgather import _adapters, _backend, _layout
from hotgather._arguments import as_count
from hotgather._arrays import as_labels
from hotgather._bounds import unbroadcast
from hotgather._chunks import boxes
from hotgather._errors import bad_label
from hotgather._options import OneHotOptions
from hotgather._out import as_out, out_dtype, overlaps
from hotgather._plans import OneHotPlan, one_hot_plans
from hotgather._sparse import sparse_one_hot
from hotgather._types import Array


def run_one_hot(indices: Any, out: Any, options: OneHotOptions) -> Any:
    """Either encoding by its options: what adapters call back."""
    return _backend.kernels.one_hot_shortcut(one_hot_plans, checked_one_hot, indices, out, options)


def checked_one_hot(indices: Any, out: Any, given: Any) -> Any:
    """The general path, for every call that no shortcut takes."""
    options = OneHotOptions._make(given)
    if adapter := _adapters.find(indices, out):
        return adapter.one_hot(run_one_hot, indices, out, options)
    if (dtype := _adapters.numpy_dtype(options.dtype)) is not options.dtype:
        options = options._replace(dtype=dtype)

    if options.classes is None:
        labels = shown = as_labels(indices)
    else:
        labels, shown = options.classes.prepare(indices, options.ignore_index)
    plan = _backend.kernels.remembered(one_hot_plans, (None if out is None else out_dtype(out), labels.ndim, *options))
    depth = _infer_depth(labels, plan) if plan.depth is None else plan.depth
    shape = _layout.one_hot(labels.shape, depth, plan.axis, plan.multi)
    if plan.sparse and out is not None:
        raise ValueError("sparse=True builds a new array, so it cannot write to out")
    target = None if out is None else as_out(out, shape, plan.on.dtype)
    direct = None if target is None or overlaps(target, [labels]) else target

    if plan.sparse:
        result = sparse_one_hot(labels, plan, shape)
    else:
        result = _backend.kernels_for(plan, labels.dtype).one_hot(labels, plan, shape, direct)
    if result is None:
        raise bad_label(labels, shown, depth, plan)
    if target is None:
        return result
    if direct is None:
        target[...] = result
    return out


def _infer_depth(labels: Array, plan: OneHotPlan) -> int:
    """The largest label plus one. Labels that are ignored or not whole do not count."""
    if labels.size == 0:
        return 0
    if 0 in labels.strides:
        labels = unbroadcast(labels)
    # `argmax` starts much sooner than `max`, but copies a strided array.
    largest = labels.item(labels.argmax()) if labels.size < 1000 else np.asarray(labels.max()).item()
    if largest == plan.rule.ignore or largest % 1 != 0:
        chunks = (np.unique(labels[box]).tolist() for box in boxes(labels.shape))
        counted = (x for chunk in chunks for x in chunk if x != plan.rule.ignore and x % 1 == 0)
        largest = max(counted, default=-1)
    return as_count(max(int(largest) + 1, 0), "depth (the largest label plus one)")
