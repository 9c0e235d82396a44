"""PyArrow's arrays, chunked arrays, tables and record batches."""

from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.columnar.arrow_reader import UnreadTypeError, read_arrow
from hotgather._host.labels import is_left_to_library
from hotgather._rules.errors import MalformedError
from hotgather._rules.labels.column import Categories, Column, checked_codes, column_of
from hotgather._rules.labels.forms import Part, Text, objects
from hotgather._rules.types import Array, DType

_TEXT = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
# Arrow cannot take from views, but it can from these.
_FOR_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
# Python's objects hold these exactly.
_OBJECTS = (pa.string(), pa.binary(), pa.null(), *_FOR_VIEWS, *_FOR_VIEWS.values())


class ArrowAdapter(ColumnarAdapter):
    refusals = (TypeError, ValueError, OverflowError, pa.ArrowException)

    def names(self, array: Any) -> list[str] | None:
        return array.schema.names if isinstance(array, pa.Table | pa.RecordBatch) else None

    def columns(self, array: Any) -> list[Any]:
        return list(array.columns) if isinstance(array, pa.Table | pa.RecordBatch) else [array]

    def dtype(self, column: Any) -> Any:
        return column.type

    def numpy_dtype(self, column: Any) -> DType | None:
        kind = column.type
        if types.is_integer(kind) or types.is_floating(kind):
            letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
            return np.dtype(f"{letter}{kind.byte_width}")
        if types.is_duration(kind) or (types.is_timestamp(kind) and kind.tz is None):
            return np.dtype(f"{'m' if types.is_duration(kind) else 'M'}8[{kind.unit}]")
        return np.dtype(bool) if types.is_boolean(kind) else np.dtype("M8[D]") if types.is_date32(kind) else None

    def shared(self, column: Any) -> Array | None:
        dtype, chunks = self.numpy_dtype(column), _chunks(column)
        is_plain = dtype is not None and dtype.kind in "iuf" and len(chunks) == 1 and not column.null_count
        return chunks[0].to_numpy() if is_plain else None

    def split(self, column: Any) -> tuple[Array | None, Array | None]:
        column, nulls = _decoded(column), None
        if column.null_count:
            nulls = column.is_null().to_numpy(zero_copy_only=False)
            column = _take(column, pa.array(np.flatnonzero(~nulls)))
        kind = column.type
        is_object = types.is_decimal(kind) or types.is_fixed_size_binary(kind) or kind in _OBJECTS
        if is_object or types.is_date64(kind) or self.numpy_dtype(column) is not None:
            return column.to_numpy(zero_copy_only=False), nulls
        return None, nulls

    def read_column(self, column: Any, words: list[str] | None = None) -> Column:
        kind = column.type
        _validate(column, full=False)  # the C interface does not say how long the buffers are
        if words is not None and is_left_to_library(len(column)) and kind in _TEXT:
            return _read_as_codes(column, words)
        if getattr(column, "num_chunks", 1) > 1 and _becomes_objects(kind):
            column = _whole(column)  # so that each object is made once
        if not isinstance(kind, pa.BaseExtensionType):  # whose buffers hold only a stand-in for each value
            try:
                read = read_arrow(column)
                return read.as_categorical(Categories.LISTED) if isinstance(kind, pa.DictionaryType) else read
            except UnreadTypeError:
                pass
        return column_of(Part(objects(self.to_list(column))))

    def no_columns(self, rows: int, like: Any = None) -> Any:
        kind = pa.Table if like is None else type(like)
        return kind.from_arrays([pa.nulls(rows)], [""]).select([])

    def is_encoded(self, column: Any) -> bool:
        kind = column.type.value_type if types.is_run_end_encoded(column.type) else column.type
        return bool(kind in (*_TEXT, *_FOR_VIEWS) or types.is_dictionary(kind))

    def empty(self, dtype: Any) -> Any:
        return pa.array([], dtype) if isinstance(dtype, pa.DataType) else None

    def to_list(self, column: Any) -> list[Any]:
        _validate(column, full=True)  # Arrow would follow a broken offset
        return list(column.to_pylist())

    def item(self, column: Any) -> Any:
        return column[0]

    def build(self, values: Array | list[Any], like: Any = None) -> Any:
        if like is None and isinstance(values, np.ndarray) and values.dtype == bool:
            return self.build_each(values[np.newaxis])[0]
        return _as_kind(pa.array(values, None if like is None else like.type), like)

    def build_each(self, rows: Array) -> list[Any]:
        if rows.dtype != bool:
            return super().build_each(rows)
        bits = np.packbits(rows, axis=1, bitorder="little")  # Arrow would pack them one by one
        whole = pa.Array.from_buffers(pa.bool_(), 8 * bits.size, [None, pa.py_buffer(bits)], 0)
        return [whole.slice(8 * bits.shape[1] * row, rows.shape[1]) for row in range(len(rows))]

    def cast_fill_value(self, value: Any, like: Any) -> Any:
        if not isinstance(value, pa.Scalar):
            # Arrow cannot build a dictionary or runs of every type, so the item is one of their plain values.
            is_encoded = types.is_dictionary(like.type) or types.is_run_end_encoded(like.type)
            return super().cast_fill_value(value, pa.nulls(0, like.type.value_type) if is_encoded else like)
        if value.type != like.type:
            raise TypeError(f"fill_value is a scalar of type {value.type}, but the data has type {like.type}")
        return pa.repeat(value, 1)

    def take(self, column: Any, positions: Array) -> Any:
        missing = positions < 0
        return _take(column, pa.array(positions, mask=missing if missing.any() else None))

    def filled(self, column: Any, where: Array, fill: Any) -> Any:
        if types.is_dictionary(column.type):
            return _as_kind(_filled_codes(_whole(column), where, _whole(_decoded(fill))), column)
        if types.is_run_end_encoded(column.type):
            values = self.filled(_decoded(column), where, _decoded(fill))
            return pc.run_end_encode(values, run_end_type=column.type.run_end_type)
        return _as_kind(_whole(super().filled(column, where, fill)), column)

    def chained(self, columns: list[Any]) -> Any:
        chunks = [chunk for column in columns for chunk in _chunks(column)]
        return pa.chunked_array(chunks, columns[0].type)

    def joined(self, columns: list[Any], names: list[str]) -> Any:
        return pa.Table.from_arrays(columns, names)

    def rejoined(self, table: Any, columns: list[Any], origins: list[int]) -> Any:
        pairs = zip(map(table.schema.field, origins), columns, strict=True)
        fields = [field.with_nullable(True) if column.null_count else field for field, column in pairs]
        return type(table).from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))

    def extended(self, table: Any, kept: list[int], columns: list[Any], names: list[str]) -> Any:
        if not kept and not columns:
            return table.select([])
        fields = [
            *map(table.schema.field, kept),
            *map(pa.field, names, (column.type for column in columns), strict=True),
        ]
        return type(table).from_arrays(
            [*map(table.column, kept), *columns], schema=pa.schema(fields, table.schema.metadata)
        )


def _becomes_objects(kind: Any) -> bool:
    return bool(types.is_decimal(kind) or types.is_time(kind) or getattr(kind, "tz", None))


def _validate(column: Any, full: bool) -> None:
    try:
        column.validate(full=full)
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        raise MalformedError(str(error)) from None


def _read_as_codes(column: Any, words: list[str]) -> Column:
    for chunk in _chunks(column):  # Arrow's own functions trust the offsets
        part = read_arrow(chunk).parts[0]
        cast(Text, part.values).check(None)
    if 0 < len(words) <= len(column) and column.type in (pa.string(), pa.large_string()):
        codes = pc.index_in(column, pa.array(words, column.type))
        if codes.null_count == column.null_count:
            return column_of(checked_codes(np.asarray(codes.fill_null(-1)), Part(words), least=-1))
    return read_arrow(column.dictionary_encode())


def _chunks(column: Any) -> list[Any]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def _whole(column: Any) -> Any:
    chunks = _chunks(column) or [pa.nulls(0, column.type)]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)


def _as_kind(column: Any, like: Any) -> Any:
    return pa.chunked_array(_chunks(column), column.type) if isinstance(like, pa.ChunkedArray) else column


def _decoded(column: Any) -> Any:
    """Dictionaries and runs hide nulls among their values."""
    if types.is_run_end_encoded(column.type):
        return pc.run_end_decode(column)
    if not types.is_dictionary(column.type):
        return column
    chunks = [_take(chunk.dictionary, chunk.indices) for chunk in _chunks(column)]
    return pa.chunked_array(chunks, column.type.value_type)


def _filled_codes(column: Any, where: Array, fill: Any) -> Any:
    """Arrow's own merge of dictionaries refuses nulls in them, and would give a new value a place in an order."""
    kind, dictionary, value = column.type, column.dictionary, fill[0].as_py()
    code = [*dictionary.to_pylist(), value].index(value)
    if code == len(dictionary):
        if kind.ordered or code > np.iinfo(str(kind.index_type)).max:
            raise ValueError(f"fill_value {value!r} is not in the data's dictionary, which is ordered or full")
        dictionary = pa.concat_arrays([dictionary, fill])
    codes = pc.if_else(where, pa.scalar(code, kind.index_type), column.indices)
    return pa.DictionaryArray.from_arrays(codes, dictionary, ordered=kind.ordered)


def _take(column: Any, indices: Any) -> Any:
    try:
        return column.take(indices)
    except pa.ArrowNotImplementedError:
        if column.type in list(_FOR_VIEWS):  # not every type has a hash
            return column.cast(_FOR_VIEWS[column.type]).take(indices).cast(column.type)
    # Runs, and nested views. Every type can be sliced.
    whole, null = _whole(column), pa.nulls(1, column.type)
    items = [null if index is None else whole.slice(index, 1) for index in indices.to_pylist()]
    return _as_kind(pa.concat_arrays([null[:0], *items]), column)


adapter = ArrowAdapter()
