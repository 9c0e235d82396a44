"""Helpers that treat PyArrow's arrays and chunked arrays alike."""

import pyarrow as pa

from hotgather._rules.errors import MalformedError

type ArrowColumn = pa.Array | pa.ChunkedArray
type ArrowTable = pa.Table | pa.RecordBatch

TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def chunks_of(column: ArrowColumn) -> list[pa.Array]:
    return list(column.chunks) if isinstance(column, pa.ChunkedArray) else [column]


def combine_chunks(column: ArrowColumn) -> pa.Array:
    chunks = chunks_of(column) or [pa.nulls(0, column.type)]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)


def chunked_like(column: ArrowColumn, like: ArrowColumn | None) -> ArrowColumn:
    """Make the column a chunked array if `like` is one."""
    return pa.chunked_array(chunks_of(column), column.type) if isinstance(like, pa.ChunkedArray) else column


def validate(column: ArrowColumn, full: bool) -> None:
    try:
        column.validate(full=full)
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        raise MalformedError(str(error)) from None


def to_list(column: ArrowColumn) -> list[object]:
    validate(column, full=True)  # or Arrow would follow a broken offset
    return list(column.to_pylist())
