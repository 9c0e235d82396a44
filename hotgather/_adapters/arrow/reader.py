"""A PyArrow array or chunked array as a `Column`."""

from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from hotgather._adapters.arrow.columns import TEXT_TYPES, ArrowColumn, chunks_of, combine_chunks, to_list, validate
from hotgather._adapters.columnar.arrow_reader import UnsupportedTypeError, read_arrow
from hotgather._host.labels import library_is_faster
from hotgather._rules.labels.column import Categories, Column, column_of, part_from_codes
from hotgather._rules.labels.forms import DictionaryCodes, Part, Text, object_array


def read_column(column: ArrowColumn, words: list[str] | None = None) -> Column:
    """See `ColumnarLibrary.read_column` for `words`."""
    dtype = column.type
    validate(column, full=False)  # the C interface does not say how long the buffers are
    if words is not None and library_is_faster(len(column)) and dtype in TEXT_TYPES:
        return _read_as_codes(column, words)
    if getattr(column, "num_chunks", 1) > 1 and _is_read_as_objects(dtype):
        column = combine_chunks(column)  # so that each distinct object is made once
    if not isinstance(dtype, pa.BaseExtensionType):  # the buffers of such a type have its storage, not its values
        try:
            result = read_arrow(column)
            return result.as_categorical(Categories.LISTED) if isinstance(dtype, pa.DictionaryType) else result
        except UnsupportedTypeError:
            pass
    return column_of(Part(object_array(to_list(column))))


def _is_read_as_objects(dtype: pa.DataType) -> bool:
    return bool(types.is_decimal(dtype) or types.is_time(dtype) or getattr(dtype, "tz", None))


def _read_as_codes(column: ArrowColumn, words: list[str]) -> Column:
    """Try the expected words first, and dictionary-encode the column if it has others."""
    for chunk in chunks_of(column):  # Arrow's own functions trust the offsets, so check them
        part = read_arrow(chunk).parts[0]
        cast(Text, part.values).check(None)
    if 0 < len(words) <= len(column) and column.type in (pa.string(), pa.large_string()):
        codes = pc.index_in(column, pa.array(words, column.type))
        if codes.null_count == column.null_count:
            return column_of(part_from_codes(np.asarray(codes.fill_null(-1)), Part(words), least=-1))
    encoded = read_arrow(column.dictionary_encode())
    if len(encoded.parts) == 1:
        cast(DictionaryCodes, encoded.parts[0].values).is_factorized = True
    return encoded
