"""A one-hot or multi-hot encoding."""

from typing import Any

import numpy as np

from hotgather._operations import backends
from hotgather._operations.sparse import sparse_one_hot
from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.arrays import as_labels
from hotgather._rules.blame import bad_label
from hotgather._rules.bounds import unbroadcast
from hotgather._rules.chunks import boxes
from hotgather._rules.out import as_out, delivered, out_dtype, overlaps
from hotgather._rules.plans import OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array


def one_hot(indices: Any, out: Any, options: OneHotOptions) -> Any:
    if options.classes is None:
        labels = shown = as_labels(indices)
    else:
        labels, shown = options.classes.prepare(indices, options.ignore_index)
    plan = backends.kernels.remembered(one_hot_plans, (None if out is None else out_dtype(out), labels.ndim, *options))
    depth = _infer_depth(labels, plan) if plan.depth is None else plan.depth
    shape = layout.one_hot(labels.shape, depth, plan.axis, plan.multi)
    if plan.sparse and out is not None:
        raise ValueError("sparse=True builds a new array, so it cannot write to out")
    target = None if out is None else as_out(out, shape, plan.on.dtype)
    direct = None if target is None or overlaps(target, [labels]) else target

    if plan.sparse:
        result = sparse_one_hot(labels, plan, shape)
    else:
        result = backends.backend_for(plan, labels).one_hot(labels, plan, shape, direct)
    if result is None:
        raise bad_label(labels, shown, depth, plan)
    return delivered(result, target, out)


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
