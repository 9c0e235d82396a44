"""The range rule in the kernels' form, and the pass that applies it to indices."""

import math
import sys
from typing import NamedTuple

import numpy as np

from hotgather._opencl.queue import Program, Queue, is_narrow
from hotgather._opencl.views import View, axes_table, merged_axes
from hotgather._rules.bounds import Rule, representable_labels
from hotgather._rules.labels.keys import IGNORED, UNKNOWN, Keys
from hotgather._rules.types import Array, DType, Shape

_MISSING, _BAD = -1, -2
_MODES = ("raise", "fill", "clip", "wrap", "measure")
_SLOT, _NONE = 2**31, 2**32 - 1  # the indices for each slot of a report, and a slot with no bad one
LONG = np.dtype(np.int64)


class Bounds(NamedTuple):
    """The kernels' `Rule` and `Known`, and what they can give."""

    rule: tuple[int, ...]
    known: Array
    may_fail: bool
    may_miss: bool
    is_plain: bool

    def plain_for(self, axes: list[list[int]]) -> int:
        """The kernels' PLAIN."""
        return len(axes) if self.is_plain and len(axes) <= 3 else 0


def bounds(rule: Rule, size: int, dtype: DType, keys: Keys | None = None) -> Bounds:
    """For indices of this dtype. With `keys`, only they have positions."""
    outside = _MISSING if rule.mode in ("fill", "measure") else _BAD
    if keys is None:
        outcomes = dict.fromkeys((rule.ignore, *rule.extra_ignored), _MISSING)
        absent = _MISSING if rule.ignores_missing else outside
    else:
        special = {IGNORED: _MISSING, UNKNOWN: outside}
        outcomes = {key: special.get(column, column) for key, column in keys.columns.items()}
        size, absent = 0, special.get(keys.missing, keys.missing)
    known = representable_labels(outcomes, dtype, LONG)
    fields = size, _MODES.index(rule.mode), rule.wrap_negative, absent, len(known)
    may_fail = rule.mode == "raise" or dtype.kind == "f" or (rule.mode != "fill" and not size)
    may_miss = _MISSING in (outside, absent) or any(outcome == _MISSING for _, outcome in known)
    return Bounds(fields, np.array(known, LONG), may_fail, may_miss, not known and rule.mode in ("raise", "fill"))


def new_report(queue: Queue, shape: Shape) -> View:
    return queue.upload(np.full(-(-math.prod(shape) // _SLOT), _NONE, np.uint32))


def first_bad(queue: Queue, report: View, shape: Shape) -> Shape | None:
    """This waits."""
    for slot in range(report.shape[0]):
        if (found := int(queue.read(report, (slot,)))) != _NONE:
            return tuple(map(int, np.unravel_index(slot * _SLOT + found, shape)))
    return None


def resolve(
    queue: Queue, indices: View, limits: Bounds, report: View | None, into: View | None, start: int = 0, step: int = 1
) -> None:
    """Write `start + step * position`, or -1. A negative `start` stands for what is there already."""
    count, axes = math.prod(indices.shape), merged_axes(indices)
    program = Program(
        is_narrow(count), indices.dtype, position=into.dtype if into else LONG, plain=limits.plain_for(axes)
    )
    table = axes_table(axes, [indices], [indices.dtype.itemsize])
    queue.launch(program, "resolve", count, count, table, indices, limits.rule, limits.known, report, into, start, step)


def largest(queue: Queue, labels: View, rule: Rule) -> int:
    """Or -1. Labels that are ignored, missing or not whole do not count. This waits."""
    if not (count := math.prod(labels.shape)):
        return -1
    numbers = queue.temporary(labels.shape, LONG)
    measuring = rule._replace(mode="measure", wrap_negative=False)
    resolve(queue, labels, bounds(measuring, sys.maxsize, labels.dtype), None, numbers)
    while count > 1:
        kept = -(-count // 16)
        queue.launch(Program(is_narrow=True), "fold", kept, count, kept, numbers)
        count = kept
    return int(queue.read(numbers, (0,) * labels.ndim))
