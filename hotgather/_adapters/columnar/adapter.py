"""The calls that Polars and Arrow share. A result is a column or a table of theirs, where one can represent it."""

from typing import TypeIs

import numpy as np

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.column_names import TextNames, text_names
from hotgather._adapters.columnar.arrow_objects import to_user_value
from hotgather._adapters.columnar.dummies import get_dummies
from hotgather._adapters.columnar.library import ColumnarLibrary, FrameLike, SeriesLike
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices, as_gather_input
from hotgather._adapters.registry import adapters
from hotgather._adapters.sources import ANY_DTYPE, IndexArrays, source_positions
from hotgather._host.backend import host
from hotgather._host.factorize import unify_categories
from hotgather._host.labels import LabelCodes, codes_from_categories, text_classes, to_label_codes
from hotgather._operations.one_hot import infer_depth
from hotgather._rules.dummies import DummyOptions
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.labels.forms import Part, stack_columns
from hotgather._rules.layout import ABSENT, as_axis
from hotgather._rules.memory import COLUMN_BYTES, explain_many_classes, fits_in_memory, too_large_error
from hotgather._rules.out import as_out
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array

# The `Layout.axes` of the gathers that keep each column's dtype. Each result axis is (data axis, index axis).
_ITEMS = ((ABSENT, 0),)  # column[indices]
_ROWS = ((ABSENT, 0), (1, ABSENT))  # table[indices, :]
_ROWS_PER_COLUMN = ((ABSENT, 0), (1, 1))  # take_along_axis(table, indices, axis=0)
_COLUMNS = ((0, ABSENT), (ABSENT, 0))  # table[:, indices]
_ONE_COLUMN = ((0, ABSENT),)  # table[:, index]


class ColumnarAdapter[Series: SeriesLike, Frame: FrameLike](
    LabelledAdapter[Series | Frame], ColumnarLibrary[Series, Frame]
):
    def read_array(self, array: Series | Frame, name: str) -> Array:
        if name == "data":
            self._require_one_dtype(array)
        return self.to_numpy(array, name)

    def read_indices(self, indices: Series | Frame, options: GatherOptions) -> Array:
        return self.to_indices(indices, accept_nulls=options.mode == "fill")

    def flatten(self, data: Series | Frame) -> Series:
        if not self.is_table(data):
            return data
        column_major = self._concat_columns(data)
        return self.take(column_major, np.arange(np.prod(data.shape)).reshape(data.shape, order="F").ravel())

    def read_classes(self, array: Series | Frame) -> object:
        if self.is_table(array) or self.numpy_dtype(array) is not None:
            return array
        column = self.read_column(array)
        return self.to_list(array) if column.holds_lists() else list(map(to_user_value, column.tolist()))

    def class_axis(self, encoded: Series | Frame, axis: int | str) -> tuple[int | str, list[object] | None]:
        names = self.names(encoded)
        if names is None or as_axis(axis, 2) != 1:
            return axis, None
        return axis, TextNames(names)

    def decode(self, run: Run, encoded: Series | Frame, options: DecodeOptions) -> object:
        return self._wrap(run(self.read_array(encoded, "encoded"), None, options), None)

    def one_hot(self, run: Run, labels: Series | Frame, out: Array | None, options: OneHotOptions) -> object:
        columns = [self.read_column(column, text_classes(options.classes)) for column in self.columns(labels)]
        categories = None
        if options.classes is None and options.depth is None:
            categories, columns = unify_categories(columns)
        values = stack_columns(labels.shape, columns) if self.is_table(labels) else columns[0]
        if categories is None:
            codes = to_label_codes(values, options)
        else:
            codes, options = codes_from_categories(values, options)

        ndim = len(codes.shape) if options.multi else len(codes.shape) + 1
        if out is not None or options.sparse or ndim != 2 or as_axis(options.axis, 2) == 0:
            return run(codes, out, options)  # the result is no table with a column for each class
        plan = one_hot_plans(None, 1, *options._replace(axis=-1))
        depth = _depth_that_fits(codes, plan)
        if _are_indicators(codes, plan):
            encoded = self.indicator_columns(codes.codes, depth)
        else:
            options = options._replace(depth=depth) if plan.depth is None else options
            # With the classes on the first axis, each column of the table is contiguous.
            by_class = run(codes, None, options).T if options.multi else run(codes, None, options._replace(axis=0))
            encoded = self.exact_columns(by_class) or []
            if not encoded:
                return np.ascontiguousarray(by_class.T)
        if categories is None:
            return self.make_table(encoded, text_names(options.classes, len(encoded)))
        return self.make_table(encoded, list(map(str, Part(categories).tolist())))

    def get_dummies(self, data: Series | Frame, options: DummyOptions) -> Frame:
        return get_dummies(self, data, options)

    def gather(self, run: Run, data: object, indices: object, out: Array | None, options: GatherOptions) -> object:
        index_arrays = as_gather_indices(indices, options)
        if not self._owns(data):
            array = as_gather_input(data, "data")
            result = run(array, index_arrays, out, options)
            if out is not None or not any(map(self._owns, parts_of(indices))):
                return result
            shapes = gather_shapes(array.dtype, array.shape, index_arrays, options)
            return self._wrap(result, self._names_from_indices(indices, shapes))

        data_shape = data.shape if self.is_table(data) else (len(data),)
        shapes = gather_shapes(ANY_DTYPE, data_shape, index_arrays, options)
        if out is None:
            result = self._gather_by_column(run, data, index_arrays, shapes, options)
            if result is not None:
                return result
        return self._gather_by_item(data, indices, index_arrays, out, shapes, options.fill_value)

    def _gather_by_column(
        self, run: Run, data: Series | Frame, indices: IndexArrays, shapes: GatherShapes, options: GatherOptions
    ) -> Series | Frame | None:
        """The result if each of its columns comes from one of the data's, and so keeps that dtype; else None."""
        axes, shape, columns = shapes.plan.layout.axes, shapes.result_shape(), self.columns(data)
        if not self.is_table(data):
            return self._take_rows(run, columns, indices, shapes, options)[0] if axes == _ITEMS else None
        if axes == _ROWS:
            taken = self._take_rows(run, columns, indices, shapes, options)
        elif axes == _ROWS_PER_COLUMN and 0 < shape[1] <= len(columns):
            positions = np.broadcast_to(shapes.positions(indices)[0], shape).T
            pairs = zip(columns, positions, strict=False)  # the indices may have fewer columns
            taken = [self.take_or_fill(column, rows, options.fill_value) for column, rows in pairs]
        elif axes in (_COLUMNS, _ONE_COLUMN):
            origins = shapes.positions(indices)[0].reshape(-1).tolist()
            if -1 in origins:
                raise ValueError("a filled column would have no name and no dtype: gather from `data.to_numpy()`")
            taken = [columns[origin] for origin in origins]
            if axes == _ONE_COLUMN:
                return taken[0]
        else:
            return None
        if not taken:
            return self.empty_table(shape[0], like=data)
        return self.make_table_like(data, taken, origins if axes == _COLUMNS else list(range(len(taken))))

    def _take_rows(
        self, run: Run, columns: list[Series], indices: IndexArrays, shapes: GatherShapes, options: GatherOptions
    ) -> list[Series]:
        """Take rows from each column. Our kernels know no nulls, so the library does it where any may occur."""
        may_fill = options.mode == "fill" or options.ignore_index is not None
        may_write_null = may_fill and not np.isscalar(options.fill_value)
        views = [None if may_write_null else self.zero_copy_view(column) for column in columns]
        # This also checks the indices, which the kernels otherwise do.
        positions = shapes.positions(indices) if not views or any(view is None for view in views) else []
        taken = []
        for column, view in zip(columns, views, strict=True):
            if view is None:
                taken.append(self.take_or_fill(column, positions[0], options.fill_value))
            else:
                taken.append(self.make_column(run(view, indices, None, options._replace(axis=0)), column))
        return taken

    def _gather_by_item(
        self,
        data: Series | Frame,
        indices: object,
        index_arrays: IndexArrays,
        out: Array | None,
        shapes: GatherShapes,
        fill_value: object,
    ) -> object:
        """The general case, for data of one dtype: put all its items in one column, and take from that."""
        shape, by_axis = shapes.result_shape(), source_positions(shapes, index_arrays)
        names = self._names_from_indices(indices, shapes)
        if self.is_table(data):
            items, rows, columns = self._concat_columns(data), by_axis[0], by_axis[1]
            positions = np.where((rows < 0) | (columns < 0), -1, columns * len(data) + rows)
            if names is None and len(shape) == 2:
                names = text_names(None, shape[1])
        else:
            items, positions = data, by_axis[0]
        positions = np.broadcast_to(positions, shape)
        if out is None and names:
            return self.make_table([self.take_or_fill(items, each, fill_value) for each in positions.T], names)

        taken = self.take_or_fill(items, positions.reshape(-1), fill_value)
        if out is None and len(shape) < 2:
            return taken if shape else self.item(taken)
        values, nulls = self.non_null_values(taken, "the result")
        if nulls is not None:
            raise ValueError(
                f"the result has nulls, which a NumPy array of shape {shape} cannot hold: "
                "use `.fill_null` and `fill_value`, or a flat list of indices with no `out`"
            )
        if out is None:
            return np.require(values.reshape(shape), requirements="W")
        as_out(out, shape, values.dtype)[...] = values.reshape(shape)
        return out

    def _owns(self, value: object) -> TypeIs[Series | Frame]:
        return adapters[type(value)] is self

    def _concat_columns(self, table: Frame) -> Series:
        self._require_one_dtype(table)
        columns = self.columns(table)
        return self.concat(columns) if columns else self.make_column([])

    def _require_one_dtype(self, data: Series | Frame) -> None:
        dtypes = [self.dtype(column) for column in self.columns(data)]
        for dtype in dtypes:
            if dtype != dtypes[0]:
                raise TypeError(f"this gather needs data of one dtype, not {dtypes[0]} and {dtype}: cast it first")

    def _names_from_indices(self, indices: object, shapes: GatherShapes) -> list[str] | None:
        """The column names of the indices, if they are a table and the result has a column for each of theirs."""
        names = self.names(indices) if self._owns(indices) else None
        axes = shapes.plan.layout.axes
        if not names or len(axes) != 2:
            return None
        _, index_axis = axes[1]
        return names if index_axis == 1 and shapes.result_shape()[1] == len(names) else None

    def _wrap(self, result: object, names: list[str] | None) -> object:
        """A NumPy result as a column or a table, if one can represent it."""
        if type(result) is not np.ndarray or result.ndim not in (1, 2):
            return result
        columns = self.exact_columns(np.atleast_2d(result.T))
        if not columns:
            return result
        return columns[0] if result.ndim == 1 else self.make_table(columns, names or text_names(None, len(columns)))


def _depth_that_fits(labels: LabelCodes, plan: OneHotPlan) -> int:
    """Return the depth, or raise if a table with a column for each class would not fit in memory."""
    depth = infer_depth(host, labels, plan.rule) if plan.depth is None else plan.depth
    rows = labels.shape[0]
    nbytes = depth * (rows * plan.on.itemsize + COLUMN_BYTES)
    if not fits_in_memory(nbytes):
        raise too_large_error((rows, depth), nbytes, explain_many_classes(rows, depth, is_inferred=plan.depth is None))
    return depth


def _are_indicators(labels: LabelCodes, plan: OneHotPlan) -> bool:
    """Whether each label was found among the classes, and its row is True in that column and False elsewhere."""
    codes, were_looked_up = labels.codes, labels.missing_column is not None and plan.classes is not None
    are_bools = plan.on.dtype == bool and bool(plan.on) and not plan.off
    return were_looked_up and are_bools and not plan.multi and codes.size > 0 and codes.item(codes.argmin()) >= 0
