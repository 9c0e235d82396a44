"""The steps of each operation for the array API back end. The plans and errors are those of plain arrays."""

from typing import Any

import numpy as np

from hotgather._operations.placed import Call, as_call, blame_label, placed_indices, refuse_encoding
from hotgather._rules.arguments import as_count
from hotgather._rules.blame import bad_index
from hotgather._rules.bounds import Rule
from hotgather._rules.labels.keys import COLUMN_RULES
from hotgather._rules.outline import GatherOutline
from hotgather._rules.plans import (
    DecodeOptions,
    GatherOptions,
    OneHotOptions,
    decode_plans,
    gather_plans,
    one_hot_plans,
    smoothed_values,
)
from hotgather._rules.types import DType, number_kind
from hotgather._standard import decode as decoding
from hotgather._standard import gather as gathering
from hotgather._standard import one_hot as encoding
from hotgather._standard.library import Library
from hotgather._standard.positions import Resolved, Values, as_values, clipped, either, is_empty, looked_up, resolve

# What a check looks for, as a graph's own error says it.
BAD_INDEX, EMPTY_AXIS = "an index is out of range", "an index points into an empty axis"
BAD_LABEL, BAD_FLOAT_LABEL = "a label is out of range", "a float label is out of range or not whole"


def _item(library: Library, call: Call, name: str, planned: Any) -> Any:
    if (array := call.arrays.get(name)) is None:
        return library.item(planned, planned.dtype)
    given = library.numpy_dtype(array.dtype)
    # Its value cannot be checked. A float dtype may round it, as it does any other value.
    rounds = number_kind(planned.dtype) == "float" and number_kind(given) != "complex"
    if not rounds and not np.can_cast(given, planned.dtype):
        raise TypeError(f"{name} has dtype {given}, whose values dtype {planned.dtype} may not hold: cast it")
    return library.item(array, planned.dtype)


def gather(library: Library, data: Any, indices: Any, options: GatherOptions) -> Any:
    """The indices are the library's, or else NumPy's, which are checked here. They may be in parts."""
    call, parts = as_call(library, options), indices if isinstance(indices, tuple) else (indices,)
    is_host = all(isinstance(part, np.ndarray) for part in parts)
    if not is_host:
        parts = placed_indices(library, parts)
    parts = tuple(np.broadcast_arrays(*parts) if is_host else library.broadcast(parts)) if len(parts) > 1 else parts
    index_shape = (*parts[0].shape, len(parts)) if isinstance(indices, tuple) else tuple(parts[0].shape)
    count = int(index_shape[-1]) if options.operation == "gather_nd" and index_shape else 0
    plan = gather_plans(library.numpy_dtype(data.dtype), data.ndim, len(index_shape), count, *call.options)
    outline = GatherOutline(plan, tuple(data.shape), index_shape)
    shape, sizes = outline.shape(), [data.shape[axis] for axis in plan.layout.indexed]
    if plan.layout.packed and not isinstance(indices, tuple):
        parts = tuple(outline.coordinates(parts[0]) if is_host else library.unstack(parts[0]))

    if is_host and all(isinstance(size, int) for size in sizes):
        found = outline.positions(parts if plan.layout.packed else parts[0])
        absent = either(*(each < 0 for each in found))
        missing = library.from_numpy(np.asarray(absent)) if absent.any() else None
        positions = [library.from_numpy(np.asarray(each.clip(0), library.index_dtype)) for each in found]
    else:
        parts = tuple(map(library.from_indices, parts)) if is_host else parts
        each = [resolve(library, as_values(library, part), n, plan.rule) for part, n in zip(parts, sizes, strict=True)]
        positions = [clipped(library, resolved.positions, size) for resolved, size in zip(each, sizes, strict=True)]
        missing = either(*(resolved.missing for resolved in each))
        if (bad := either(*(resolved.bad for resolved in each))) is not None:

            def blame() -> Exception:
                return bad_index(tuple(map(int, data.shape)), list(map(library.to_numpy, parts)), plan)

            what = EMPTY_AXIS if any(map(is_empty, sizes)) else BAD_INDEX
            positions[0] = library.check(positions[0], bad, blame, what)

    if any(map(is_empty, sizes)):  # every index is missing, if there is any
        fill = _item(library, call, "fill_value", plan.fill)
        return library.where(library.xp.broadcast_to(library.item(True, np.dtype(bool)), shape), fill, fill)
    result = gathering.gather(library, data, positions, plan.layout, shape)
    if missing is None:
        return result
    fill = _item(library, call, "fill_value", plan.fill)
    return library.where(gathering.aligned(missing, plan.layout.axes), fill, result)


def one_hot(library: Library, labels: Any, options: OneHotOptions, out_dtype: DType | None) -> Any:
    """`depth` may be a tracer's symbol."""
    call, symbol = as_call(library, options), options.depth if library.is_size(options.depth) else None
    planned = call.options if symbol is None else call.options._replace(depth=1 if options.classes else None)
    plan = one_hot_plans(out_dtype, labels.ndim, *planned)
    refuse_encoding(plan, library.numpy_dtype(labels.dtype))
    values, rule, classes = as_values(library, labels), plan.rule, plan.classes
    if classes is not None:
        values = looked_up(library, values, classes.keys(classes.ignored(options.ignore_index)))
        rule = COLUMN_RULES[rule.mode]

    depth, is_checked = plan.depth if symbol is None else symbol, False
    if depth is None:
        depth, is_checked = _infer_depth(library, values, rule)
    resolved = resolve(library, values, depth, rule)
    if resolved.bad is not None and not is_checked:

        def blame() -> Exception:
            return blame_label(library.to_numpy(labels), planned, plan, int(depth))

        what = BAD_LABEL if values.fractional is None else BAD_FLOAT_LABEL
        resolved = Resolved(library.check(resolved.positions, resolved.bad, blame, what), resolved.missing, None)

    on, off = _item(library, call, "on_value", plan.on), _item(library, call, "off_value", plan.off)
    if options.smoothing is not None and plan.depth is None:
        exact = library.item(depth, np.dtype(np.float64)) if library.owns(depth) else 1 if is_empty(depth) else depth
        on, off = (library.item(x, plan.on.dtype) for x in smoothed_values(float(options.smoothing), exact))
    fill = None if plan.fill is plan.off else _item(library, call, "fill_value", plan.fill)
    if plan.multi:
        return encoding.multi_hot(library, resolved, depth, on, off, fill)
    return encoding.one_hot(library, resolved, depth, plan.axis, on, off, fill)


def _infer_depth(library: Library, values: Values, rule: Rule) -> tuple[Any, bool]:
    """The depth, and whether the same wait has shown that no label is bad."""
    if (found := library.read(encoding.extremes(library, values, rule))) is None:
        raise TypeError("the labels are being traced, so the largest is not known: pass depth")
    largest, least, is_broken = found
    if library.is_size(largest):
        return largest + 1, False
    depth = as_count(largest + 1, "depth (the largest label plus one)")
    return depth, not is_broken and (rule.mode == "fill" or least >= -depth * rule.wrap_negative)


def decode(library: Library, encoded: Any, options: DecodeOptions) -> Any:
    return decoding.decode(library, encoded, decode_plans(library.numpy_dtype(encoded.dtype), encoded.ndim, *options))
