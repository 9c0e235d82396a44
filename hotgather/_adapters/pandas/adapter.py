"""pandas objects. Indices are positions, as in `iloc`, and each axis that a result keeps also keeps its Index."""

from collections.abc import Hashable
from typing import TypeGuard

import numpy as np
import pandas as pd

from hotgather._adapters.base import Inputs, Run, parts_of
from hotgather._adapters.labelled import (
    LabelledAdapter,
    as_gather_indices,
    as_gather_input,
    is_small_take,
    refuse_rounded_times,
)
from hotgather._adapters.pandas.columns import (
    PandasObject,
    arrow_adapter,
    arrow_array,
    columns_of,
    convert_columns,
    make_missing_index_error,
    to_indices,
    to_numpy,
)
from hotgather._adapters.pandas.library import PandasLibrary
from hotgather._adapters.pandas.reader import labels_and_categories
from hotgather._adapters.pandas.take import take_index, take_values
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.sources import ANY_DTYPE, IndexArrays
from hotgather._host.labels import codes_from_categories
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.layout import ABSENT, as_axis
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array, Shape

type SeriesOrFrame = pd.Series | pd.DataFrame

_SERIES_OR_FRAME = (pd.Series, pd.DataFrame)
_FEW_LABELS = 10_000  # below this, the fixed cost of a call matters
_NEEDS_ONE_DTYPE = "this gather needs data of one NumPy dtype: pass `data.to_numpy(dtype)`"

# The `Layout.axes` of the gathers that pandas can do itself. Each result axis is (data axis, index axis).
_ONE_ITEM = ()  # series.iloc[index]
_ITEMS = ((ABSENT, 0),)  # series.iloc[indices]
_ROWS = ((ABSENT, 0), (1, ABSENT))  # frame.iloc[indices, :]
_COLUMNS = ((0, ABSENT), (ABSENT, 0))  # frame.iloc[:, indices]


class PandasAdapter(LabelledAdapter[PandasObject], PandasLibrary):
    def fast_call(self, run: Run, inputs: Inputs, out: object, options: Options) -> SeriesOrFrame | None:
        if type(inputs[0]) not in _SERIES_OR_FRAME or not is_small_take(inputs, out, options):
            return None
        data, indices = inputs
        if indices.size == len(data) and (not indices.size or (indices[0] == 0 and indices[-1] == indices.size - 1)):
            return None  # if these are all the rows in order, pandas would not copy them
        try:
            return data.take(indices)
        except IndexError, NotImplementedError, TypeError, ValueError:
            return None  # our steps name a bad index, and can take from any dtype

    def read_array(self, array: PandasObject, name: str) -> Array:
        if _has_one_numpy_dtype(array):
            return np.asarray(array)
        if name == "data" and array.ndim == 2:
            raise TypeError(_NEEDS_ONE_DTYPE)
        if np.asarray(pd.isna(array)).any():
            raise ValueError(f"{name} has missing values, which a plain array cannot hold: use `.fillna` first")
        return convert_columns(lambda column: to_numpy(column, name), array)

    def flatten(self, data: PandasObject) -> object:
        return data if data.ndim == 1 else self.read_array(data, "data").reshape(-1)

    def read_indices(self, indices: PandasObject, options: GatherOptions) -> Array:
        missing = np.asarray(pd.isna(indices))
        if missing.any():
            # `to_indices` will change the dtype, so check the original one now, on an empty slice.
            no_rows = getattr(indices, "iloc", indices)[:0]
            as_gather_input(self.read_array(no_rows, "indices"), "indices")
            if options.mode != "fill":
                raise make_missing_index_error(indices, tuple(np.argwhere(missing)[0].tolist()))
        return convert_columns(to_indices, indices)

    def read_classes(self, array: PandasObject) -> object:
        chunks = arrow_array(array) if array.ndim == 1 else None
        return array if chunks is None else arrow_adapter().read_classes(chunks)

    def class_axis(self, encoded: PandasObject, axis: int | str) -> tuple[int | str, list[object] | range | None]:
        if not isinstance(encoded, _SERIES_OR_FRAME):
            return axis, None
        names = encoded.axes[as_axis(axis, encoded.ndim)]
        if isinstance(names, pd.RangeIndex):
            return axis, range(names.start, names.stop, names.step)
        return axis, [None if pd.isna(name) is True else name for name in names.tolist()]

    def decode(self, run: Run, encoded: PandasObject, options: DecodeOptions) -> object:
        result = run(self.read_array(encoded, "encoded"), None, options)
        if encoded.ndim == 1:
            return result
        other_axis = 1 - as_axis(options.axis, 2)
        return _wrap(result, [encoded.axes[other_axis]])

    def one_hot(self, run: Run, labels: PandasObject, out: Array | None, options: OneHotOptions) -> object:
        """Read the labels, encode them, and give the result the input's index and a name for each class.

        `run` is `_one_hot_shortcut_or_steps` in dispatch.py: the compiled shortcut, or else `_operations/one_hot.py`.
        """
        values: object
        values, categories, options = _class_numbers(labels, options) or _read_labels(labels, options)
        result = run(values, out, options)
        if out is not None or options.sparse or result.ndim > 2:
            return result

        class_names = categories
        if (classes := options.classes) is not None:
            class_names = classes.cached("pandas", lambda: pd.Index(classes.names))  # cached on the classes
        if result.ndim == 1:  # there is only the class axis, as when the labels are the channels of one colour
            return _wrap(result, [class_names])
        index = labels.index if isinstance(labels, _SERIES_OR_FRAME) else None
        classes_first = as_axis(options.axis, 2) == 0
        return _wrap(result, [class_names, index] if classes_first else [index, class_names])

    def gather(self, run: Run, data: object, indices: object, out: Array | None, options: GatherOptions) -> object:
        index_arrays = as_gather_indices(indices, options)
        labelled_indices = [part for part in parts_of(indices) if isinstance(part, _SERIES_OR_FRAME)]
        if isinstance(data, pd.MultiIndex) and out is None and not labelled_indices and options.fill_value is None:
            shapes = gather_shapes(ANY_DTYPE, data.shape, index_arrays, options)
            if len(shapes.plan.layout.axes) == 1:
                return take_index(data, *shapes.positions(index_arrays))

        if out is None and self._owns(data) and not _has_one_numpy_dtype(data):
            shapes = gather_shapes(ANY_DTYPE, data.shape, index_arrays, options)
            result = _gather_keeping_dtypes(run, data, index_arrays, shapes, options)
        else:
            array = as_gather_input(data, "data")
            shapes = gather_shapes(array.dtype, array.shape, index_arrays, options)
            result = run(array, index_arrays, out, options)
        if out is not None or len(shapes.plan.layout.axes) not in (1, 2):
            return result

        if isinstance(data, pd.Index) and not labelled_indices and result.ndim == 1:
            return pd.Index(result, result.dtype, name=data.name, tupleize_cols=False)
        data_axes = data.axes if isinstance(data, _SERIES_OR_FRAME) else None
        if data_axes is None and not labelled_indices:
            return result
        axes = _result_axes(data_axes, labelled_indices, index_arrays, shapes, result.shape)
        name = getattr(data, "name", None) if self._owns(data) and data.ndim == 1 else None
        return _copy_metadata(data, _wrap(result, axes, name))

    def _owns(self, value: object) -> TypeGuard[PandasObject]:
        return adapter_for(value) is self


def _read_labels(labels: PandasObject, options: OneHotOptions) -> tuple[object, pd.Index | None, OneHotOptions]:
    """Return the labels, their categories if those are the classes, and the options that encode them."""
    values, categories = labels_and_categories(labels, options)
    if categories is None:
        return values, None, options
    codes, options = codes_from_categories(values, options)
    return codes, categories, options


def _class_numbers(labels: PandasObject, options: OneHotOptions) -> tuple[Array, pd.Index | None, OneHotOptions] | None:
    """Fast path: `_read_labels` for a Series of integers or of a few valid codes, which the shortcut can take."""
    if type(labels) is not pd.Series or options.multi or options.classes is not None:
        return None
    dtype = labels.dtype
    if isinstance(dtype, np.dtype):
        return (labels.to_numpy(), None, options) if dtype.kind in "iu" else None
    if type(dtype) is not pd.CategoricalDtype or options.depth is not None or options.ignore_index is not None:
        return None
    codes, depth = labels.array.codes, len(dtype.categories)
    # An error about any other code would have to name the original value.
    if 0 < codes.size < _FEW_LABELS and codes.item(codes.argmin()) >= 0 and codes.item(codes.argmax()) < depth:
        return codes, dtype.categories, options._replace(depth=depth)
    return None


def _has_one_numpy_dtype(array: PandasObject) -> bool:
    dtypes = set(array.dtypes) if array.ndim == 2 else {array.dtype}
    return len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)


def _wrap(values: Array | PandasObject, axes: list[pd.Index | None], name: Hashable = None) -> SeriesOrFrame:
    """A Series or DataFrame around the values, without a copy. An axis of None gets a RangeIndex."""
    # These are views, so that renaming an axis of the result does not rename that of the input.
    axes = [None if axis is None else axis.view() for axis in axes]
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


def _copy_metadata(data: object, result: SeriesOrFrame) -> SeriesOrFrame:
    """Give the result the subclass, `attrs` and flags of the data, as `iloc` does. pandas documents these hooks."""
    if not isinstance(data, _SERIES_OR_FRAME):
        return result
    if type(data) not in _SERIES_OR_FRAME and result.ndim <= data.ndim:
        constructor = data._constructor if result.ndim == data.ndim else data._constructor_sliced
        result = constructor(result)
    return result.__finalize__(data, method="take")


def _gather_keeping_dtypes(
    run: Run, data: PandasObject, indices: IndexArrays, shapes: GatherShapes, options: GatherOptions
) -> PandasObject:
    """Take rows or columns from data that has an extension dtype or several dtypes. One index gives a scalar."""
    positions, axes = shapes.positions(indices)[0], shapes.plan.layout.axes
    if data.ndim == 1 and axes in (_ONE_ITEM, _ITEMS):
        values = take_values(data, positions.reshape(-1), options.fill_value)
        return values[0] if axes == _ONE_ITEM else values
    if axes == _COLUMNS and (positions >= 0).all():
        return data.take(positions, axis=1)
    if axes != _ROWS:
        raise TypeError(_NEEDS_ONE_DTYPE)
    columns = {}
    for number, column in enumerate(columns_of(data)):
        if isinstance(column.dtype, np.dtype):
            values = run(np.asarray(column), indices, None, options._replace(axis=0))
        else:
            values = take_values(column, positions, options.fill_value)
        columns[number] = _wrap(values, [None])
    return pd.DataFrame(columns, copy=False)


def _result_axes(
    data_axes: list[pd.Index] | None,
    labelled_indices: list[SeriesOrFrame],
    index_arrays: IndexArrays,
    shapes: GatherShapes,
    shape: Shape,
) -> list[pd.Index | None]:
    """The Index for each axis of a gather's result: the data's, the indices', or the data's at the positions taken."""
    layout, axes = shapes.plan.layout, []
    index_ndim = len(shapes.index_shape)
    if isinstance(index_arrays, tuple):
        index_ndim -= 1  # the last axis of `index_shape` counts the arrays
    for size, (data_axis, index_axis) in zip(shape, layout.axes, strict=True):
        # The arrays of a tuple broadcast, so their axes count from the end.
        from_end = index_axis - index_ndim
        candidates = [part for part in labelled_indices if index_axis != ABSENT and part.ndim >= -from_end]
        source = next((part for part in candidates if part.shape[from_end] == size), None)
        if (
            data_axes
            and data_axis != ABSENT
            and len(data_axes[data_axis]) >= size
            and not isinstance(source, pd.Series)
        ):
            axes.append(data_axes[data_axis][:size])
        elif source is not None:
            axes.append(source.axes[from_end])
        elif data_axes and len(shapes.index_shape) == 1 and not layout.packed:
            axes.append(take_index(data_axes[layout.indexed[0]], *shapes.positions(index_arrays)))
        else:
            axes.append(None)
    return axes


adapter = PandasAdapter()
