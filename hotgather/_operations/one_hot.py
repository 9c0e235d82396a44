"""A one-hot or multi-hot encoding."""

import math
import sys
from typing import Any

import numpy as np

from hotgather._operations import backends
from hotgather._operations.labels import Numbered, numbered
from hotgather._operations.rows import by_rows
from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.blame import bad_label
from hotgather._rules.bounds import Rule, first_bad, unbroadcast
from hotgather._rules.chunks import boxes
from hotgather._rules.labels.keys import COLUMN_RULES
from hotgather._rules.memory import COLUMN_BYTES, fits, too_large
from hotgather._rules.out import as_out, delivered, out_dtype, overlaps
from hotgather._rules.plans import OneHotOptions, one_hot_plans
from hotgather._rules.types import Array


def one_hot(indices: Any, out: Any, options: OneHotOptions) -> Any:
    if type(indices) is np.ndarray and options.classes is None and indices.dtype.kind in "iu":
        given, numbers, rows, missing = None, indices, None, None
    else:
        given = indices if isinstance(indices, Numbered) else numbered(indices, options)
        numbers, rows, missing = given.numbers, given.labels.rows, given.missing_column
    # Each item's labels stand for one last axis, of any length.
    shape = numbers.shape if given is None or rows is None else (*given.labels.shape, 0)

    dtype = None if out is None else out_dtype(out)
    plan = one_hot_plans(dtype, len(shape), *options)
    depth = _infer_depth(numbers, plan.rule) if plan.depth is None else plan.depth
    if plan.depth is None and options.smoothing is not None:  # the values depend on it
        plan = one_hot_plans(dtype, len(shape), *options._replace(depth=depth))
    if missing is not None:
        plan = plan._replace(rule=COLUMN_RULES[plan.rule.mode])
    shape = layout.one_hot(shape, depth, plan.axis, plan.multi)
    if plan.sparse and out is not None:
        raise ValueError("sparse=True builds a new array, so it cannot write to out")
    target = None if out is None else as_out(out, shape, plan.on.dtype)

    nbytes = 0 if plan.sparse else math.prod(shape) * plan.on.itemsize
    try:
        if nbytes > sys.maxsize and options.depth is None:  # NumPy's ValueError would not name the label
            raise MemoryError
        if plan.sparse or rows is not None:
            result, position = by_rows(numbers, rows, plan, shape, np.nan if missing is None else missing)
        else:
            direct = None if target is None or overlaps(target, [numbers]) else target
            result = backends.backend_for(plan, numbers).one_hot(numbers, plan, shape, direct)
            position = first_bad(numbers, depth, plan.rule) if result is None else None
    except MemoryError:
        if fits(nbytes):  # then something else did not
            raise
        raise too_large(shape, nbytes, _cause_of_size(numbers.size, depth, options)) from None
    if result is None:
        raise bad_label(numbers if given is None else given.labels, position, depth, plan)
    return delivered(result, target, out)


def fitting_as_table(given: Numbered, options: OneHotOptions) -> OneHotOptions:
    """The options with their depth settled, or an error if a table of that many separate columns would not fit."""
    plan = one_hot_plans(None, 1, *options._replace(axis=-1))
    depth, rows = _infer_depth(given.numbers, plan.rule) if plan.depth is None else plan.depth, given.labels.shape[0]
    if not fits(nbytes := depth * (rows * plan.on.itemsize + COLUMN_BYTES)):
        raise too_large((rows, depth), nbytes, _cause_of_size(rows, depth, options))
    return options if plan.depth is not None else options._replace(depth=depth)


def _cause_of_size(count: int, depth: int, options: OneHotOptions) -> str:
    largest = f"With no depth, the label {depth - 1} makes {depth:,} classes."
    if options.depth is None and options.classes is None:
        remedy = "If the labels are ids, pass them as `classes`." if depth > count else "Encode fewer at a time."
        return f"{largest} {remedy}"
    return f"There are {depth:,} classes. Encode fewer labels at a time, or pass sparse=True."


def _infer_depth(labels: Array, rule: Rule) -> int:
    """The largest label plus one. Labels that are ignored, missing or not whole do not count."""
    if labels.size == 0:
        return 0
    if 0 in labels.strides:
        labels = unbroadcast(labels)
    ignored = {rule.ignore, *rule.also}
    # `argmax` starts much sooner than `max`, but copies a strided array.
    largest = labels.item(labels.argmax()) if labels.size < 1000 else np.asarray(labels.max()).item()
    if largest in ignored or largest % 1 != 0 or labels.dtype.kind == "O":
        distinct = np.ravel if labels.dtype.kind == "O" else np.unique
        chunks = (distinct(labels[(*box, ...)]).tolist() for box in boxes(labels.shape))
        largest = max((x for chunk in chunks for x in chunk if x not in ignored and x % 1 == 0), default=-1)
    return as_count(max(int(largest) + 1, 0), "depth (the largest label plus one)")
