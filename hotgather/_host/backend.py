"""The `Backend` for anything that NumPy can read."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from hotgather._host.kernels import kernels_for
from hotgather._host.labels import LabelCodes, to_label_codes
from hotgather._host.rows import encode_by_rows
from hotgather._rules.arrays import as_array, as_indices, broadcast_parts
from hotgather._rules.bounds import Rule, first_bad, unbroadcast
from hotgather._rules.chunks import boxes
from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.index_errors import make_index_error, make_label_error
from hotgather._rules.labels.keys import COLUMN_RULES
from hotgather._rules.memory import explain_many_classes, fits_in_memory, too_large_error
from hotgather._rules.out import as_writable, overlaps
from hotgather._rules.plans import DecodePlan, OneHotOptions, OneHotPlan
from hotgather._rules.types import Array, DType, Shape


class HostBackend:
    # Plain functions, since a method that only passes its arguments on adds a noticeable part of a small call.
    read_array = staticmethod(as_array)
    read_indices = staticmethod(as_indices)
    read_labels = staticmethod(to_label_codes)
    read_out = staticmethod(as_writable)

    def broadcast(self, parts: tuple[Array, ...]) -> Sequence[Array]:
        return broadcast_parts(parts)

    def dtype_of(self, array: Array) -> DType:
        return array.dtype

    def is_symbolic(self, size: object) -> bool:
        return False

    def largest_label(self, labels: LabelCodes, rule: Rule) -> int:
        codes = labels.codes
        if codes.size == 0:
            return -1
        if 0 in codes.strides:
            codes = unbroadcast(codes)
        ignored = {rule.ignore, *rule.extra_ignored}
        # `argmax` starts much sooner than `max`, but copies a strided array.
        largest = codes.item(codes.argmax()) if codes.size < 1000 else np.asarray(codes.max()).item()
        if largest in ignored or largest % 1 != 0 or codes.dtype.kind == "O":
            distinct = np.ravel if codes.dtype.kind == "O" else np.unique
            chunks = (distinct(codes[(*box, ...)]).tolist() for box in boxes(codes.shape))
            largest = max((x for chunk in chunks for x in chunk if x not in ignored and x % 1 == 0), default=-1)
        return int(largest)

    def one_hot(
        self, labels: LabelCodes, options: OneHotOptions, plan: OneHotPlan, shape: Shape, out: Array | None
    ) -> object:
        codes, depth = labels.codes, shape[plan.axis]
        if labels.missing_column is not None:  # the labels have been looked up, so the codes are columns
            plan = plan._replace(rule=COLUMN_RULES[plan.rule.mode])
        nbytes = 0 if plan.sparse else math.prod(shape) * plan.on.itemsize
        try:
            if nbytes > sys.maxsize and options.depth is None:  # NumPy's ValueError would not name the label
                raise MemoryError
            if plan.sparse or labels.rows is not None:
                missing = np.nan if labels.missing_column is None else labels.missing_column
                result, bad_position = encode_by_rows(codes, labels.rows, plan, shape, missing)
            else:
                safe_out = None if out is None or overlaps(out, [codes]) else out
                result = kernels_for(plan, codes).one_hot(codes, plan, shape, safe_out)
                bad_position = first_bad(codes, depth, plan.rule) if result is None else None
        except MemoryError:
            if fits_in_memory(nbytes):  # then it was something other than the result that did not fit
                raise
            is_inferred = options.depth is None and options.classes is None
            raise too_large_error(shape, nbytes, explain_many_classes(codes.size, depth, is_inferred)) from None
        if result is None:
            raise make_label_error(labels.labels, bad_position, depth, plan)
        return result

    def gather(
        self, data: Array, indices: Array | tuple[Array, ...], shapes: GatherShapes, shape: Shape, out: Array | None
    ) -> object:
        plan, coordinates = shapes.plan, shapes.coordinates(indices)
        safe_out = None if out is None or overlaps(out, [data, *coordinates]) else out
        result = kernels_for(plan, data, *coordinates).gather(data, coordinates, plan, shape, safe_out)
        if result is None:
            raise make_index_error(data.shape, coordinates, plan)
        return result if shape or out is not None else result[()]

    def decode(self, encoded: Array, plan: DecodePlan) -> object:
        result = kernels_for(plan, encoded).decode(encoded, plan)
        return result if result.ndim else result[()]

    def write(self, out: Array, result: object) -> None:
        if result is not out:
            out[...] = result


host = HostBackend()
