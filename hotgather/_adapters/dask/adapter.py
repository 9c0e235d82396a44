"""Dask arrays: every result is lazy, and what can be checked with no values is checked at once."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.utils import meta_from_array

from hotgather._adapters.base import Run
from hotgather._adapters.convert import map_parts, read_indices
from hotgather._adapters.dask.blocks import map_blocks
from hotgather._adapters.dask.gather import NumpyOrDask, lazy_gather
from hotgather._adapters.labelled import LabelledAdapter, as_gather_input
from hotgather._host.labels import to_label_codes
from hotgather._rules import layout
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, Shape


class DaskAdapter(LabelledAdapter[da.Array]):
    priority = 1
    holds_other_arrays = True

    def read_array(self, array: da.Array, name: str) -> da.Array:
        if da.Array is not da.core.Array:
            raise TypeError(
                f"{name} is from Dask with `array.query-planning` on, which lacks operations that hotgather needs. "
                "Turn it off before you import dask.array"
            )
        if not isinstance(array, da.Array):
            raise TypeError(f"{name} is a Dask {type(array).__name__}: use `.map_partitions`, or `.to_dask_array()`")
        return array

    def as_lazy_table(self, data: object) -> object:
        if not hasattr(data, "map_partitions"):
            return None
        from hotgather._adapters.dask.lazy import DaskLazyTable  # imported late, since Dask's arrays need no pandas

        return DaskLazyTable(data)

    def flatten(self, data: da.Array) -> da.Array:
        if self.read_array(data, "data").npartitions > 1:
            raise ValueError("take_along_axis with axis=None needs data in one chunk: pass `data.rechunk(-1)`")
        return data.reshape(-1)

    def decode(self, run: Run, encoded: da.Array, options: DecodeOptions) -> da.Array:
        axis = layout.as_axis(options.axis, self.read_array(encoded, "encoded").ndim)
        if np.isnan(encoded.shape[axis]):
            raise ValueError("the length of the class axis is unknown: call `.compute_chunk_sizes()` first")
        no_rows = _sample(encoded).reshape(0, encoded.shape[axis])
        dtype = run(no_rows, None, options._replace(axis=1)).dtype
        encoded = encoded.rechunk({axis: -1})
        axes: list[int | None] = [*range(axis), None, *range(axis, encoded.ndim - 1)]
        chunks = encoded.chunks[:axis] + encoded.chunks[axis + 1 :]
        task = partial(_decode_block, run, options._replace(axis=axis))
        return map_blocks("from_one_hot", task, [(encoded, axes)], chunks, dtype)

    def gather(self, run: Run, data: object, indices: object, out: Array | None, options: GatherOptions) -> da.Array:
        _refuse_out(out)
        # Indices are copied, so that the caller may reuse their buffer before the blocks run.
        copies = map_parts(
            lambda part: _read_gather_input(read_indices(part, options), "indices").copy(), indices, options
        )
        return lazy_gather(run, _read_gather_input(data, "data"), copies, options)

    def one_hot(self, run: Run, labels: da.Array, out: Array | None, options: OneHotOptions) -> da.Array:
        _refuse_out(out)
        self.read_array(labels, "indices")
        if options.length == "longest":
            raise ValueError("lazy labels need a number as `length`: to find the longest would compute them all")
        # The last axis of colours has their channels, which together make one label.
        has_channels = options.classes is not None and options.classes.channels > 0
        ndim = labels.ndim - 1 if has_channels else labels.ndim
        sample = np.empty((0, *labels.shape[-1:]), labels.dtype) if has_channels else _sample(labels)
        # Strings gain an axis if each character is a label. Otherwise this shape is ().
        string_shape = to_label_codes(sample, options._replace(multi=False)).codes.shape[1:]
        plan = one_hot_plans(None, ndim + len(string_shape), *options)
        if plan.depth is None:
            raise ValueError("lazy labels need `depth` or `classes`: to find the largest label would compute them all")
        if plan.sparse:
            raise ValueError("sparse=True gives a SciPy array, which cannot be lazy: compute the labels first")
        # Each axis that the result lacks must be one chunk: the channels, and the one that `multi_hot` reduces.
        kept_ndim = ndim - 1 if plan.multi and not string_shape else ndim
        labels = labels.rechunk(dict.fromkeys(range(kept_ndim, labels.ndim), -1))

        chunks = [*labels.chunks[:ndim], *((size,) for size in string_shape)]
        result_axes: list[int | None]
        if plan.multi:
            chunks[plan.axis] = (plan.depth,)
            result_axes = [axis if axis < plan.axis else None for axis in range(ndim)]
        else:
            chunks.insert(plan.axis, (plan.depth,))
            result_axes = [axis if axis < plan.axis else axis + 1 for axis in range(ndim)]
        if has_channels:
            result_axes.append(None)
        task = partial(_encode_block, run, _snapshot(options, plan), plan.depth, plan.axis, ndim, string_shape)
        name = "multi_hot" if plan.multi else "one_hot"
        return map_blocks(name, task, [(labels, result_axes)], chunks, plan.on.dtype)


def _refuse_out(out: object) -> None:
    if out is not None:
        raise ValueError("the result is lazy, so it cannot go to out: use `dask.array.store`")


def _sample(array: da.Array) -> NumpyOrDask:
    """An empty 1-D array of the same type as the blocks, so that their type can be checked with nothing computed."""
    return meta_from_array(array, ndim=1)[:0]


def _read_gather_input(value: object, name: str) -> NumpyOrDask:
    """`as_gather_input`, which here also checks the type and dtype of a Dask array's blocks."""
    array = as_gather_input(value, name)
    if isinstance(array, da.Array):
        as_gather_input(_sample(array), name)
    return array


def _snapshot(options: OneHotOptions, plan: OneHotPlan) -> OneHotOptions:
    """Options with the plan's own copies of the values, which the caller cannot change before the blocks run."""
    items = {"on_value": plan.on, "off_value": plan.off, "fill_value": plan.fill}
    values: dict[str, Any] = {name: item[()] for name, item in items.items() if getattr(options, name) is not None}
    depth = plan.depth if options.classes is None else None
    return options._replace(depth=depth, dtype=plan.on.dtype, **values)


def _decode_block(run: Run, options: DecodeOptions, encoded: Array) -> object:
    return run(encoded, None, options)


def _encode_block(
    run: Run, options: OneHotOptions, depth: int, axis: int, ndim: int, string_shape: Shape, labels: Array
) -> object:
    result = run(labels, None, options)
    if result.shape != layout.one_hot((*np.shape(labels)[:ndim], *string_shape), depth, axis, options.multi):
        raise ValueError("lazy sequences need a string dtype that is exactly as wide as they are, such as 'S100'")
    return result


adapter = DaskAdapter()
