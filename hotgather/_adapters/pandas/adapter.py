"""pandas objects. Indices are positions, as in `iloc`, and a result keeps the labels of the axes that it keeps."""

from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices, as_gather_input, refuse_rounded_times
from hotgather._adapters.pandas.columns import (
    arrow_adapter,
    arrow_array,
    as_numpy,
    by_column,
    columns_of,
    missing_index,
    plain,
)
from hotgather._adapters.pandas.dummies import get_dummies
from hotgather._adapters.pandas.reader import categories_of, read_column
from hotgather._adapters.pandas.take import take_labels, take_values
from hotgather._adapters.registry import adapter_for
from hotgather._host.factorize import with_shared_levels
from hotgather._host.labels import by_category, words_among
from hotgather._rules.dummies import DummyOptions
from hotgather._rules.gather_shapes import GatherShapes, plan_gather
from hotgather._rules.labels.forms import joined_columns
from hotgather._rules.layout import ABSENT, as_axis
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions
from hotgather._rules.types import Shape

_FEW = 10_000  # labels, for which the fixed cost of a call matters
_ONE_DTYPE = "this gather needs data of one NumPy dtype: pass `data.to_numpy(dtype)`"


class PandasAdapter(LabelledAdapter[pd.Series | pd.DataFrame]):
    def read_array(self, array: Any, name: str) -> Any:
        if _has_one_numpy_dtype(array):
            return np.asarray(array)
        if name == "data" and array.ndim == 2:
            raise TypeError(_ONE_DTYPE)
        if np.asarray(pd.isna(array)).any():
            raise ValueError(f"{name} has missing values, which a plain array cannot hold: use `.fillna` first")
        return by_column(lambda column: as_numpy(column, name), array)

    def flatten(self, data: Any) -> Any:
        return data if data.ndim == 1 else self.read_array(data, "data").reshape(-1)

    def read_indices(self, indices: Any, options: GatherOptions) -> Any:
        if (missing := np.asarray(pd.isna(indices))).any():
            no_rows = getattr(indices, "iloc", indices)[:0]
            # This checks the dtype, which `plain` will change.
            as_gather_input(self.read_array(no_rows, "indices"), "indices")
            if options.mode != "fill":
                raise missing_index(indices, tuple(np.argwhere(missing)[0].tolist()))
        return by_column(plain, indices)

    def read_classes(self, array: Any) -> Any:
        chunks = arrow_array(array) if array.ndim == 1 else None
        return array if chunks is None else arrow_adapter().read_classes(chunks)

    def class_axis(self, encoded: Any, axis: Any) -> tuple[Any, list[Any] | range | None]:
        axes = _axes(encoded)
        if axes is None:
            return axis, None
        names = axes[as_axis(axis, len(axes))]
        if isinstance(names, pd.RangeIndex):
            return axis, range(names.start, names.stop, names.step)
        return axis, [None if pd.isna(name) is True else name for name in names.tolist()]

    def decode(self, run: Run, encoded: Any, options: DecodeOptions) -> Any:
        result = run(self.read_array(encoded, "encoded"), None, options)
        return result if encoded.ndim == 1 else _labelled(result, [encoded.axes[1 - as_axis(options.axis, 2)]])

    def one_hot(self, run: Run, labels: Any, out: Any, options: OneHotOptions) -> Any:
        classes = options.classes
        is_open = classes is None and options.depth is None
        names = categories_of(labels) if is_open else None
        columns = [
            read_column(column, words_among(classes), all_categories=names is not None) for column in columns_of(labels)
        ]
        if is_open and names is None:  # Arrow's dictionaries are categories too
            levels, columns = with_shared_levels(columns)
            names = None if levels is None else pd.Index(levels)
        given: Any = columns[0] if labels.ndim == 1 else joined_columns(labels.shape, columns)
        if names is not None:
            given, options = by_category(given, options)
            if 0 < given.codes.size < _FEW and given.codes.min() >= 0:
                given = given.codes  # no label can be at fault, so the compiled shortcut may take the codes
        result = run(given, out, options)
        if out is not None or options.sparse or result.ndim > 2:
            return result
        axes = (_axes(labels) or [None])[: result.ndim - 1]
        if classes is not None:
            names = classes.once("pandas", lambda: pd.Index(classes.names))
        axes.insert(as_axis(options.axis, result.ndim), names)
        return _labelled(result, axes)

    def gather(self, run: Run, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        picks = as_gather_indices(indices, options)
        named = [part for part in parts_of(indices) if _axes(part) is not None]
        if isinstance(data, pd.MultiIndex) and out is None and not named and options.fill_value is None:
            shapes = plan_gather(_stand_in(data), picks, options)
            if len(shapes.plan.layout.axes) == 1:
                return take_labels(data, *shapes.positions(picks))

        by_pandas = out is None and self._owns(data) and not _has_one_numpy_dtype(data)
        table = _stand_in(data) if by_pandas else as_gather_input(data, "data")
        shapes = plan_gather(table, picks, options)
        result = _take(run, data, picks, shapes, options) if by_pandas else run(table, picks, out, options)
        if out is not None or len(shapes.plan.layout.axes) not in (1, 2):
            return result
        if isinstance(data, pd.Index) and not named and result.ndim == 1:
            return pd.Index(result, result.dtype, name=data.name, tupleize_cols=False)
        if _axes(data) is None and not named:
            return result
        axes = _gathered_axes(_axes(data), named, picks, shapes, result.shape)
        name = getattr(data, "name", None) if self._owns(data) and data.ndim == 1 else None
        return _like(data, _labelled(result, axes, name))

    def get_dummies(self, data: Any, options: DummyOptions) -> Any:
        return get_dummies(data, options)

    def _owns(self, value: Any) -> bool:
        return adapter_for(value) is self


def _has_one_numpy_dtype(array: Any) -> bool:
    dtypes = set(array.dtypes) if array.ndim == 2 else {array.dtype}
    return len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _stand_in(data: Any) -> Any:
    """An array of the same shape, for the core to check a call on."""
    return np.broadcast_to(np.empty((), object), data.shape)


def _axes(value: Any) -> list[Any] | None:
    return value.axes if isinstance(value, pd.Series | pd.DataFrame) else None


def _labelled(values: Any, axes: list[Any], name: Any = None) -> Any:
    """A Series or DataFrame around the values. An axis of None is numbered."""
    axes = [None if axis is None else axis.view() for axis in axes]  # or to rename one would rename the input's
    if isinstance(values, pd.DataFrame):
        return values.set_axis(axes[0]).set_axis(axes[1], axis=1)
    dtype = object if values.dtype == object else None  # or pandas would infer another
    if values.ndim == 1:
        result = pd.Series(values, axes[0], dtype, name, copy=False)
    else:
        result = pd.DataFrame(values, axes[0], axes[1], dtype, copy=False)
    if values.dtype.kind in "mM" and isinstance(values, np.ndarray):
        refuse_rounded_times(values, result.to_numpy().dtype)
    return result


def _like(data: Any, result: Any) -> Any:
    """With the subclass, `attrs` and other metadata of the data, as `iloc` gives. pandas documents these hooks."""
    if _axes(data) is None:
        return result
    if type(data) not in (pd.Series, pd.DataFrame) and result.ndim <= data.ndim:
        result = (data._constructor if result.ndim == data.ndim else data._constructor_sliced)(result)
    return result.__finalize__(data, method="take")


def _take(run: Run, data: Any, indices: Any, shapes: GatherShapes, options: GatherOptions) -> Any:
    """A flat list of rows or columns of data whose dtypes NumPy lacks, or that has several. Each keeps its own."""
    positions, axes = shapes.positions(indices)[0], shapes.plan.layout.axes
    if data.ndim == 1 and axes in ((), ((ABSENT, 0),)):
        values = take_values(data, positions.reshape(-1), options.fill_value)
        return values if axes else values[0]
    if axes == ((0, ABSENT), (ABSENT, 0)) and (positions >= 0).all():
        return data.take(positions, axis=1)
    if axes != ((ABSENT, 0), (1, ABSENT)):
        raise TypeError(_ONE_DTYPE)
    columns = (
        run(np.asarray(column), indices, None, options._replace(axis=0))
        if isinstance(column.dtype, np.dtype)
        else take_values(column, positions, options.fill_value)
        for column in columns_of(data)
    )
    return pd.DataFrame({number: _labelled(column, [None]) for number, column in enumerate(columns)}, copy=False)


def _gathered_axes(data: Any, named: list[Any], picks: Any, shapes: GatherShapes, shape: Shape) -> list[Any]:
    """Labels for each result axis. `data` is the data's axes or None, and `named` the indices that have labels."""
    layout, axes = shapes.plan.layout, []
    rank = len(shapes.index_shape) - isinstance(picks, tuple)
    for size, (data_axis, index_axis) in zip(shape, layout.axes, strict=True):
        # The arrays of a tuple broadcast, so their axes count from the end.
        along = [part for part in named if index_axis != ABSENT and part.ndim >= rank - index_axis]
        source = next((part for part in along if part.shape[index_axis - rank] == size), None)
        if data and data_axis != ABSENT and len(data[data_axis]) >= size and not isinstance(source, pd.Series):
            axes.append(data[data_axis][:size])
        elif source is not None:
            axes.append(source.axes[index_axis - rank])
        elif data and len(shapes.index_shape) == 1 and not layout.packed:
            axes.append(take_labels(data[layout.indexed[0]], *shapes.positions(picks)))
        else:
            axes.append(None)
    return axes


adapter = PandasAdapter()
