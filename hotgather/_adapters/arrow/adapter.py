"""PyArrow's arrays, chunked arrays, tables and record batches."""

from collections.abc import Sequence
from typing import TypeIs

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from hotgather._adapters.arrow.columns import (
    TEXT_TYPES,
    ArrowColumn,
    ArrowTable,
    chunked_like,
    chunks_of,
    combine_chunks,
    to_list,
)
from hotgather._adapters.arrow.reader import read_column
from hotgather._adapters.base import Inputs, Run
from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.labelled import is_small_take
from hotgather._rules.plans import Options
from hotgather._rules.types import Array, DType

_TABLES = (pa.Table, pa.RecordBatch)
_ARROW_CLASSES = (pa.Array, pa.ChunkedArray, *_TABLES)
# Arrow has no `take` for view types, so they are cast to these and back.
_VIEW_TO_LARGE = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
# Python objects represent these exactly.
_OBJECT_TYPES = (pa.null(), *TEXT_TYPES, *_VIEW_TO_LARGE)


class ArrowAdapter(ColumnarAdapter[ArrowColumn, ArrowTable]):
    conversion_errors = (TypeError, ValueError, OverflowError, pa.ArrowException)
    read_column = staticmethod(read_column)
    to_list = staticmethod(to_list)

    def fast_call(self, run: Run, inputs: Inputs, out: object, options: Options) -> ArrowColumn | ArrowTable | None:
        data = inputs[0]
        if not isinstance(data, _ARROW_CLASSES) or not is_small_take(inputs, out, options):
            return None
        if isinstance(data, _TABLES) and not data.num_columns:  # then Arrow would not check the indices
            return None
        try:
            return pc.call_function("take", [data, pa.array(inputs[1])])
        except pa.ArrowException:  # our steps name a bad index, wrap a negative one, and can take from any type
            return None

    def is_table(self, array: ArrowColumn | ArrowTable) -> TypeIs[ArrowTable]:
        return isinstance(array, _TABLES)

    def names(self, array: ArrowColumn | ArrowTable) -> list[str] | None:
        return array.schema.names if isinstance(array, _TABLES) else None

    def columns(self, array: ArrowColumn | ArrowTable) -> list[ArrowColumn]:
        return list(array.columns) if isinstance(array, _TABLES) else [array]

    def dtype(self, column: ArrowColumn) -> pa.DataType:
        return column.type

    def numpy_dtype(self, column: ArrowColumn) -> DType | None:
        dtype = column.type
        if types.is_integer(dtype):
            kind = "i" if types.is_signed_integer(dtype) else "u"
            return np.dtype(f"{kind}{dtype.byte_width}")
        if types.is_floating(dtype):
            return np.dtype(f"f{dtype.byte_width}")
        if types.is_duration(dtype):
            return np.dtype(f"m8[{dtype.unit}]")
        if types.is_timestamp(dtype) and dtype.tz is None:
            return np.dtype(f"M8[{dtype.unit}]")
        if types.is_boolean(dtype):
            return np.dtype(bool)
        return np.dtype("M8[D]") if types.is_date32(dtype) else None

    def is_encoded_by_default(self, column: ArrowColumn) -> bool:
        dtype = column.type.value_type if types.is_run_end_encoded(column.type) else column.type
        return bool(dtype in (*TEXT_TYPES, *_VIEW_TO_LARGE) or types.is_dictionary(dtype))

    def zero_copy_view(self, column: ArrowColumn) -> Array | None:
        dtype, chunks = self.numpy_dtype(column), chunks_of(column)
        can_view = dtype is not None and dtype.kind in "iuf" and len(chunks) == 1 and not column.null_count
        return chunks[0].to_numpy() if can_view else None

    def try_non_null_values(self, column: ArrowColumn) -> tuple[Array | None, Array | None]:
        column, nulls = _decode(column), None
        if column.null_count:
            nulls = column.is_null().to_numpy(zero_copy_only=False)
            column = _take(column, pa.array(np.flatnonzero(~nulls)))
        dtype = column.type
        is_object = types.is_decimal(dtype) or types.is_fixed_size_binary(dtype) or dtype in _OBJECT_TYPES
        if is_object or types.is_date64(dtype) or self.numpy_dtype(column) is not None:
            return column.to_numpy(zero_copy_only=False), nulls
        return None, nulls

    def item(self, column: ArrowColumn) -> pa.Scalar:
        return column[0]

    def make_column(self, values: Array | Sequence[object], like: ArrowColumn | None = None) -> ArrowColumn:
        if like is None and isinstance(values, np.ndarray) and values.dtype == bool:
            return self.make_columns(values[np.newaxis])[0]
        return chunked_like(pa.array(values, None if like is None else like.type), like)

    def make_columns(self, rows: Array) -> list[ArrowColumn]:
        if rows.dtype != bool:
            return super().make_columns(rows)
        bits = np.packbits(rows, axis=1, bitorder="little")  # Arrow would pack them one by one
        flat = pa.Array.from_buffers(pa.bool_(), 8 * bits.size, [None, pa.py_buffer(bits)], 0)
        return [flat.slice(8 * bits.shape[1] * row, rows.shape[1]) for row in range(len(rows))]

    def empty_column(self, dtype: object) -> pa.Array | None:
        return pa.array([], dtype) if isinstance(dtype, pa.DataType) else None

    def cast_fill_value(self, value: object, like: ArrowColumn) -> ArrowColumn:
        if isinstance(value, pa.Scalar):
            if value.type != like.type:
                raise TypeError(f"fill_value is a scalar of type {value.type}, but the data has type {like.type}")
            return pa.repeat(value, 1)
        if types.is_dictionary(like.type) or types.is_run_end_encoded(like.type):
            like = pa.nulls(0, like.type.value_type)  # Arrow cannot build these encodings for every type of value
        return super().cast_fill_value(value, like)

    def take(self, column: ArrowColumn, positions: Array) -> ArrowColumn:
        missing = positions < 0
        return _take(column, pa.array(positions, mask=missing if missing.any() else None))

    def fill_where(self, column: ArrowColumn, mask: Array, fill: ArrowColumn) -> ArrowColumn:
        if types.is_dictionary(column.type):
            return chunked_like(_fill_dictionary(combine_chunks(column), mask, combine_chunks(_decode(fill))), column)
        if types.is_run_end_encoded(column.type):
            values = self.fill_where(_decode(column), mask, _decode(fill))
            return pc.run_end_encode(values, run_end_type=column.type.run_end_type)
        return chunked_like(combine_chunks(super().fill_where(column, mask, fill)), column)

    def concat(self, columns: list[ArrowColumn]) -> pa.ChunkedArray:
        chunks = [chunk for column in columns for chunk in chunks_of(column)]
        return pa.chunked_array(chunks, columns[0].type)

    def make_table(self, columns: list[ArrowColumn], names: list[str]) -> pa.Table:
        return pa.Table.from_arrays(columns, names)

    def empty_table(self, rows: int, like: ArrowTable | None = None) -> ArrowTable:
        table_class = pa.Table if like is None else type(like)
        return table_class.from_arrays([pa.nulls(rows)], [""]).select([])

    def make_table_like(self, table: ArrowTable, columns: list[ArrowColumn], origins: list[int]) -> ArrowTable:
        pairs = zip(map(table.schema.field, origins), columns, strict=True)
        fields = [field.with_nullable(True) if column.null_count else field for field, column in pairs]
        return type(table).from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))

    def select_and_append(
        self, table: ArrowTable, kept: list[int], columns: list[ArrowColumn], names: list[str]
    ) -> ArrowTable:
        if not kept and not columns:
            return table.select([])
        new_fields = [pa.field(name, column.type) for name, column in zip(names, columns, strict=True)]
        schema = pa.schema([*map(table.schema.field, kept), *new_fields], table.schema.metadata)
        return type(table).from_arrays([*map(table.column, kept), *columns], schema=schema)


def _decode(column: ArrowColumn) -> ArrowColumn:
    """Undo dictionary or run-end encoding, whose `null_count` misses the nulls among the encoded values."""
    if types.is_run_end_encoded(column.type):
        return pc.run_end_decode(column)
    if not types.is_dictionary(column.type):
        return column
    chunks = [_take(chunk.dictionary, chunk.indices) for chunk in chunks_of(column)]
    return pa.chunked_array(chunks, column.type.value_type)


def _fill_dictionary(column: pa.DictionaryArray, mask: Array, fill: pa.Array) -> pa.DictionaryArray:
    """Arrow's own merge of dictionaries refuses those with nulls, and would add a new value to an ordered one."""
    dtype, dictionary, value = column.type, column.dictionary, fill[0].as_py()
    code = [*dictionary.to_pylist(), value].index(value)
    if code == len(dictionary):  # the value is new
        if dtype.ordered or code > np.iinfo(str(dtype.index_type)).max:
            raise ValueError(f"fill_value {value!r} is not in the data's dictionary, which is ordered or full")
        dictionary = pa.concat_arrays([dictionary, fill])
    codes = pc.if_else(mask, pa.scalar(code, dtype.index_type), column.indices)
    return pa.DictionaryArray.from_arrays(codes, dictionary, ordered=dtype.ordered)


def _take(column: ArrowColumn, indices: pa.Array) -> ArrowColumn:
    try:
        return column.take(indices)
    except pa.ArrowNotImplementedError:
        if column.type in list(_VIEW_TO_LARGE):  # a list, since not every type is hashable
            return column.cast(_VIEW_TO_LARGE[column.type]).take(indices).cast(column.type)
    # Run-end encoded arrays and nested views have no `take` either, but every type can be sliced.
    array, null = combine_chunks(column), pa.nulls(1, column.type)
    items = [null if index is None else array.slice(index, 1) for index in indices.to_pylist()]
    return chunked_like(pa.concat_arrays([null[:0], *items]), column)


adapter = ArrowAdapter()
