"""The calls that Polars and Arrow share. A result is a column or a table of theirs, where one can hold it."""

from typing import Any

import numpy as np

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.column_names import TextNames, text_names
from hotgather._adapters.columnar.arrow_objects import as_public
from hotgather._adapters.columnar.columns import Columns
from hotgather._adapters.columnar.dummies import get_dummies
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices, as_gather_input
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.sources import sources, stand_in
from hotgather._host.backend import host
from hotgather._host.factorize import with_shared_levels
from hotgather._host.labels import LabelCodes, by_category, to_label_codes, words_among
from hotgather._operations.one_hot import infer_depth
from hotgather._rules.dummies import DummyOptions
from hotgather._rules.gather_shapes import GatherShapes, plan_gather
from hotgather._rules.labels.forms import Part, joined_columns
from hotgather._rules.layout import ABSENT, as_axis
from hotgather._rules.memory import COLUMN_BYTES, fits, many_classes, too_large
from hotgather._rules.out import as_out
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, one_hot_plans
from hotgather._rules.types import Array

# The axes of results: of a flat list of items, of a table's rows, and of its columns.
_ITEMS, _ROWS, _COLUMNS = ((ABSENT, 0),), ((ABSENT, 0), (1, ABSENT)), ((0, ABSENT), (ABSENT, 0))


class ColumnarAdapter(LabelledAdapter[Any], Columns):
    def read_array(self, array: Any, name: str) -> Any:
        if name == "data":
            self._refuse_mixed(array)
        return self.to_numpy(array, name)

    def read_indices(self, indices: Any, options: GatherOptions) -> Any:
        return self.to_indices(indices, accept_nulls=options.mode == "fill")

    def flatten(self, data: Any) -> Any:
        if self.names(data) is None:
            return data
        return self.take(self._end_to_end(data), np.arange(np.prod(data.shape)).reshape(data.shape, order="F").ravel())

    def read_classes(self, array: Any) -> Any:
        if self.names(array) is not None or self.numpy_dtype(array) is not None:
            return array
        column = self.read_column(array)
        return self.to_list(array) if column.holds_lists() else list(map(as_public, column.tolist()))

    def class_axis(self, encoded: Any, axis: Any) -> tuple[Any, list[Any] | range | None]:
        names = self.names(encoded)
        return axis, TextNames(names) if names is not None and as_axis(axis, 2) == 1 else None

    def decode(self, run: Run, encoded: Any, options: DecodeOptions) -> Any:
        return self._wrapped(run(self.read_array(encoded, "encoded"), None, options), None)

    def one_hot(self, run: Run, labels: Any, out: Any, options: OneHotOptions) -> Any:
        columns = [self.read_column(column, words_among(options.classes)) for column in self.columns(labels)]
        levels = None
        if options.classes is None and options.depth is None:
            levels, columns = with_shared_levels(columns)
        read = columns[0] if self.names(labels) is None else joined_columns(labels.shape, columns)
        given, options = (to_label_codes(read, options), options) if levels is None else by_category(read, options)
        ndim = len(given.shape) if options.multi else len(given.shape) + 1
        if out is not None or options.sparse or ndim != 2 or as_axis(options.axis, 2) == 0:
            return run(given, out, options)
        options = _check_table_fits(given, options)
        # With the classes first, each column of the table lies in one piece.
        by_class = run(given, None, options).T if options.multi else run(given, None, options._replace(axis=0))
        if not (planes := self.planes(by_class)):
            return np.ascontiguousarray(by_class.T)
        names = text_names(options.classes, len(planes)) if levels is None else list(map(str, Part(levels).tolist()))
        return self.joined(planes, names)

    def get_dummies(self, data: Any, options: DummyOptions) -> Any:
        return get_dummies(self, data, options)

    def gather(self, run: Run, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        picks = as_gather_indices(indices, options)
        if adapter_for(data) is not self:
            table = as_gather_input(data, "data")
            result = run(table, picks, out, options)
            if out is not None or not any(adapter_for(part) is self for part in parts_of(indices)):
                return result
            return self._wrapped(result, self._index_names(indices, plan_gather(table, picks, options)))

        names = self.names(data)
        shapes = plan_gather(stand_in((len(data),) if names is None else data.shape, object), picks, options)
        if out is None and (result := self._by_column(run, data, picks, shapes, options)) is not None:
            return result
        return self._by_item(data, indices, picks, out, shapes, options.fill_value)

    def _by_column(self, run: Run, data: Any, picks: Any, shapes: GatherShapes, options: GatherOptions) -> Any:
        """The result if each of its columns comes from one of the data's, and so keeps that dtype; else None."""
        axes, shape, columns = shapes.plan.layout.axes, shapes.result_shape(), self.columns(data)
        if self.names(data) is None:
            return self._rows(run, columns, picks, shapes, options)[0] if axes == _ITEMS else None
        if axes == _ROWS:
            taken = self._rows(run, columns, picks, shapes, options)
        elif axes == ((ABSENT, 0), (1, 1)) and 0 < shape[1] <= len(columns):
            positions = np.broadcast_to(shapes.positions(picks)[0], shape).T
            taken = [
                self.take_or_fill(column, at, options.fill_value)
                for column, at in zip(columns, positions, strict=False)
            ]
        elif axes in (_COLUMNS, _COLUMNS[:1]):
            origins = shapes.positions(picks)[0].reshape(-1).tolist()
            if -1 in origins:
                raise ValueError("a filled column would have no name and no dtype: gather from `data.to_numpy()`")
            taken = [columns[origin] for origin in origins]
            if axes != _COLUMNS:
                return taken[0]
        else:
            return None
        if not taken:
            return self.no_columns(shape[0], like=data)
        return self.rejoined(data, taken, origins if axes == _COLUMNS else list(range(len(taken))))

    def _rows(self, run: Run, columns: list[Any], picks: Any, shapes: GatherShapes, options: GatherOptions) -> Any:
        """A flat list of rows from each column: by our kernels, unless nulls are read or may be written."""
        may_fill = options.mode == "fill" or options.ignore_index is not None
        may_write_null = may_fill and not np.isscalar(options.fill_value)
        plain = [None if may_write_null else self.shared(column) for column in columns]
        by_kernels = columns and all(values is not None for values in plain)
        positions: Any = None if by_kernels else shapes.positions(picks)[0]
        return [
            self.take_or_fill(column, positions, options.fill_value)
            if values is None
            else self.build(run(values, picks, None, options._replace(axis=0)), column)
            for column, values in zip(columns, plain, strict=True)
        ]

    def _by_item(self, data: Any, indices: Any, picks: Any, out: Any, shapes: GatherShapes, fill_value: Any) -> Any:
        """Any gather from data of one dtype, as a flat list of its items."""
        shape, along = shapes.result_shape(), sources(shapes, picks)
        if self.names(data) is None:
            column, positions, names = data, along[0], self._index_names(indices, shapes)
        else:
            column = self._end_to_end(data)
            positions = np.where((along[0] < 0) | (along[1] < 0), -1, along[1] * len(data) + along[0])
            names = (self._index_names(indices, shapes) or text_names(None, shape[1])) if len(shape) == 2 else None
        positions = np.broadcast_to(positions, shape)
        if out is None and names:
            return self.joined([self.take_or_fill(column, at, fill_value) for at in positions.T], names)

        taken = self.take_or_fill(column, positions.reshape(-1), fill_value)
        if out is None and len(shape) < 2:
            return taken if shape else self.item(taken)
        values, nulls = self.present(taken, "the result")
        if nulls is not None:
            raise ValueError(
                f"the result has nulls, which a NumPy array of shape {shape} cannot hold: "
                "use `.fill_null` and `fill_value`, or a flat list of indices with no `out`"
            )
        if out is None:
            return np.require(values.reshape(shape), requirements="W")
        as_out(out, shape, values.dtype)[...] = values.reshape(shape)
        return out

    def take_or_fill(self, column: Any, positions: Array, fill_value: Any) -> Any:
        taken = self.take(column, positions)
        if fill_value is None:
            return taken
        fill, missing = self.cast_fill_value(fill_value, column), positions < 0
        return self.filled(taken, missing, fill) if missing.any() else taken

    def _end_to_end(self, table: Any) -> Any:
        self._refuse_mixed(table)
        columns = self.columns(table)
        return self.chained(columns) if columns else self.build([])

    def _refuse_mixed(self, data: Any) -> None:
        dtypes = [self.dtype(column) for column in self.columns(data)]
        if (other := next((dtype for dtype in dtypes if dtype != dtypes[0]), None)) is not None:
            raise TypeError(f"this gather needs data of one dtype, not {dtypes[0]} and {other}: cast it first")

    def _index_names(self, indices: Any, shapes: GatherShapes) -> list[str] | None:
        """The names of indices that are a table, if the result is one whose columns follow theirs."""
        axes = shapes.plan.layout.axes
        names = self.names(indices) if adapter_for(indices) is self else None
        return (
            names if names and len(axes) == 2 and axes[1][1] == 1 and shapes.result_shape()[1] == len(names) else None
        )

    def _wrapped(self, result: Any, names: list[str] | None) -> Any:
        """A NumPy result as a column or a table, if one can hold it."""
        if type(result) is not np.ndarray or result.ndim not in (1, 2):
            return result
        if not (columns := self.planes(np.atleast_2d(result.T))):
            return result
        return columns[0] if result.ndim == 1 else self.joined(columns, names or text_names(None, len(columns)))


def _check_table_fits(labels: LabelCodes, options: OneHotOptions) -> OneHotOptions:
    """Raise if a table with a column for each class would not fit in memory. The options come back with the depth."""
    plan = one_hot_plans(None, 1, *options._replace(axis=-1))
    depth = infer_depth(host, labels, plan.rule) if plan.depth is None else plan.depth
    rows = labels.shape[0]
    if not fits(nbytes := depth * (rows * plan.on.itemsize + COLUMN_BYTES)):
        raise too_large((rows, depth), nbytes, many_classes(rows, depth, is_inferred=plan.depth is None))
    return options._replace(depth=depth) if plan.depth is None else options
