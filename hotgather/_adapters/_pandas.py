"""pandas objects. Indices are positions, as in `iloc`, and a result keeps the labels of the axes that it keeps."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters._base import Adapter, RunDecode, RunGather, RunOneHot, parts_of
from hotgather._adapters._outline import GatherOutline, bare, bare_indices, column_labels, flattens, outline_gather
from hotgather._adapters._pandas_labels import (
    by_column,
    categories_of,
    coded,
    columns_of,
    missing_value,
    naming_bad_labels,
    plain,
)
from hotgather._adapters._registry import adapter_for
from hotgather._layout import ABSENT, as_axis
from hotgather._options import GatherOptions, OneHotOptions

_ONE_DTYPE = "this gather needs data of one NumPy dtype: pass `data.to_numpy(dtype)`"


class PandasAdapter(Adapter):
    def unwrap(self, array: Any, name: str) -> Any:
        if _has_one_numpy_dtype(array):
            return np.asarray(array)
        if name == "data" and array.ndim == 2:
            raise TypeError(_ONE_DTYPE)
        if np.asarray(pd.isna(array)).any():
            raise ValueError(f"{name} has missing values, which a plain array cannot hold: use `.fillna` first")
        return by_column(np.asarray, array)

    def unwrap_indices(self, indices: Any, options: GatherOptions) -> Any:
        if (missing := np.asarray(pd.isna(indices))).any():
            bare(by_column(np.asarray, indices.take([])), "indices")  # checks the dtype, which `plain` will change
            if options.mode != "fill":
                raise missing_value(indices, tuple(np.argwhere(missing)[0].tolist()), "the index")
        return by_column(plain, indices)

    def decode(self, run: RunDecode, encoded: Any, axis: Any) -> Any:
        result = run(self.unwrap(encoded, "encoded"), axis=axis)
        return result if encoded.ndim == 1 else _labelled(result, [encoded.axes[1 - as_axis(axis, 2)]])

    def _one_hot(self, run: RunOneHot, labels: Any, out: Any, options: OneHotOptions) -> Any:
        classes, categories = options.classes, categories_of(labels, options)
        if categories is None:
            numbers = by_column(partial(plain, text=classes is not None and classes.is_text), labels)
        else:
            numbers, options = coded(labels, categories, options)
        with naming_bad_labels(labels, None if categories is None else classes):
            result = run(numbers, out, options)
        if out is not None or options.sparse or result.ndim > 2:
            return result
        axes = (_axes(labels) or [None])[: result.ndim - 1]
        axes.insert(as_axis(options.axis, result.ndim), categories if classes is None else column_labels(classes))
        return _labelled(result, axes)

    def _gather(self, run: RunGather, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        picks = bare_indices(indices, options)
        if flattens(options):
            data, options = data if np.ndim(data) == 1 else bare(data, "data").reshape(-1), options._replace(axis=0)
        index_axes = next(filter(None, map(_axes, parts_of(indices))), None)

        by_pandas = out is None and self._owns(data) and not _has_one_numpy_dtype(data)
        table = np.broadcast_to(np.empty((), object), data.shape) if by_pandas else bare(data, "data")
        outline = outline_gather(table, picks, options)
        result = _take(run, data, picks, outline, options) if by_pandas else run(table, picks, out, options)
        if out is not None or len(outline.plan.layout.axes) not in (1, 2):
            return result
        if isinstance(data, pd.Index) and index_axes is None and result.ndim == 1:
            if isinstance(data, pd.MultiIndex):
                return _take_labels(data, *outline.positions(picks))
            return pd.Index(result, result.dtype, name=data.name)
        if _axes(data) is None and index_axes is None:
            return result
        axes = _gathered_axes(_axes(data), index_axes, picks, outline, result.shape)
        return _labelled(result, axes, getattr(data, "name", None) if self._owns(data) and data.ndim == 1 else None)

    def _owns(self, value: Any) -> bool:
        return adapter_for(value) is self


def _has_one_numpy_dtype(array: Any) -> bool:
    dtypes = set(array.dtypes) if array.ndim == 2 else {array.dtype}
    return len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _axes(value: Any) -> list[Any] | None:
    return value.axes if isinstance(value, pd.Series | pd.DataFrame) else None


def _labelled(values: Any, axes: list[Any], name: Any = None) -> Any:
    """A Series or DataFrame around the values. An axis of None is numbered."""
    if isinstance(values, pd.DataFrame):
        return values.set_axis(axes[0]).set_axis(axes[1], axis=1)
    dtype = object if values.dtype == object else None  # or pandas would infer another
    if values.ndim == 1:
        return pd.Series(values, axes[0], dtype, name, copy=False)
    return pd.DataFrame(values, axes[0], axes[1], dtype, copy=False)


def _take(run: RunGather, data: Any, indices: Any, outline: GatherOutline, options: GatherOptions) -> Any:
    """A flat list of rows or columns of data whose dtypes NumPy lacks, or that has several. Each keeps its own."""
    positions, axes = outline.positions(indices)[0], outline.plan.layout.axes
    if data.ndim == 1 and axes in ((), ((ABSENT, 0),)):
        values = _take_values(data, positions.reshape(-1), options.fill_value)
        return values if axes else values[0]
    if axes == ((0, ABSENT), (ABSENT, 0)) and (positions >= 0).all():
        return data.take(positions, axis=1)
    if axes != ((ABSENT, 0), (1, ABSENT)):
        raise TypeError(_ONE_DTYPE)
    columns = (
        run(np.asarray(column), indices, None, options._replace(axis=0))
        if isinstance(column.dtype, np.dtype)
        else _take_values(column, positions, options.fill_value)
        for column in columns_of(data)
    )
    return pd.DataFrame({number: _labelled(column, [None]) for number, column in enumerate(columns)}, copy=False)


def _take_values(column: Any, positions: Any, fill_value: Any) -> Any:
    values = getattr(column, "array", column).take(positions, allow_fill=True)
    if fill_value is not None:
        values[positions < 0] = fill_value  # `take` would change the dtype to suit it
    return values


def _gathered_axes(data: Any, indices: Any, picks: Any, outline: GatherOutline, shape: tuple[int, ...]) -> list[Any]:
    """Labels for each result axis from the axes of the inputs, which are None where an input has no labels."""
    layout, axes = outline.plan.layout, []
    for size, (data_axis, index_axis) in zip(shape, layout.axes, strict=True):
        if data and data_axis != ABSENT and len(data[data_axis]) >= size:
            axes.append(data[data_axis][:size])
        elif indices and 0 <= index_axis < len(indices) and len(indices[index_axis]) == size:
            axes.append(indices[index_axis])
        elif data and len(outline.index_shape) == 1 and not layout.packed:
            axes.append(_take_labels(data[layout.indexed[0]], *outline.positions(picks)))
        else:
            axes.append(None)
    return axes


def _take_labels(labels: Any, positions: Any) -> Any:
    """Null where the value was filled."""
    if (positions >= 0).all():
        return labels.take(positions)
    values = pd.api.extensions.take(labels.to_numpy(object), positions, allow_fill=True)
    return pd.Index(values, name=labels.name, tupleize_cols=False).infer_objects()


adapter = PandasAdapter()
