"""Columns in which a row has any number of labels: lists of them, or text with a separator between them."""

from collections.abc import Iterable, Sized
from typing import Any, NamedTuple

import numpy as np

from hotgather._host import kernels
from hotgather._host.factorize import Factorization, factorize
from hotgather._rules.dummies import ColumnRule
from hotgather._rules.errors import CellTypeError
from hotgather._rules.labels.column import Column, column_of
from hotgather._rules.labels.containers import array_to_list, concatenate_lists, first_present
from hotgather._rules.labels.forms import DictionaryCodes, Part, Text, index_dtype, offsets_from_counts
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.types import Array

_COLLECTIONS = {list, tuple, set, frozenset}
# In `get_dummies`, only these make a column of objects one of tags. A tuple can be hashed, so it is one value.
UNHASHABLE_COLLECTIONS = (list, set, np.ndarray)


class Tags(NamedTuple):
    """Every tag of a column. A missing row has one tag, which is null, and those come after all the others."""

    factors: Factorization
    rows: Array  # the row of each tag


class _Items(NamedTuple):
    values: Column  # the tags of all the rows, end to end
    counts: Array  # how many each row has
    nulls: Array | None  # which rows are missing
    are_split: bool = False  # whether they are pieces of text, or else the items of lists


def holds_tags(column: Column, rule: ColumnRule) -> bool:
    if column.holds_lists() or _starts_with_a_list(column):
        return rule.takes_lists
    return rule.sep is not None and (rule.needs_text or any(map(_has_text, column.parts)))


def read_tags(column: Column, rule: ColumnRule) -> Tags:
    items = _items_of_list_column(column) if column.holds_lists() else _items_of_rows(column, rule)
    rows = np.arange(len(items.counts), dtype=index_dtype(len(items.counts))).repeat(items.counts)
    missing_rows = [] if items.nulls is None else [np.flatnonzero(items.nulls)]
    if rule.sep is not None and not items.are_split and _is_all_text(items.values):  # the text inside lists
        items = _items_of_rows(items.values, rule)
        missing_rows += [] if items.nulls is None else [rows[items.nulls]]
        rows = rows.repeat(items.counts)
    try:
        codes, distinct = factorize(items.values)
    except TypeError as error:
        raise _unhashable_error(items.values.tolist(), rows, rule, error) from None
    if count := sum(map(len, missing_rows)):
        codes, rows = np.concatenate([codes, np.full(count, -1, codes.dtype)]), np.concatenate([rows, *missing_rows])
    return Tags(Factorization(codes, distinct), rows)


def _starts_with_a_list(column: Column) -> bool:
    values = column.parts[0].values if column.parts else None
    holds_objects = isinstance(values, np.ndarray) and values.dtype == object
    return holds_objects and isinstance(first_present(values), UNHASHABLE_COLLECTIONS)


def _is_in_text_buffers(part: Part) -> bool:
    return isinstance(part.values, Text) and not part.values.is_bytes


def _has_text(part: Part) -> bool:
    values = part.values
    if isinstance(values, DictionaryCodes):
        return _has_text(values.categories)
    if isinstance(values, Text):
        return not values.is_bytes
    return (isinstance(values, list) or values.dtype.kind in "OUT") and any(isinstance(item, str) for item in values)


def _is_all_text(column: Column) -> bool:
    """Whether it has text, and nothing else but missing values."""
    if all(map(_is_in_text_buffers, column.parts)):
        return bool(column.parts)
    return any(map(_has_text, column.parts)) and all(isinstance(x, str) or is_missing(x) for x in column.tolist())


def _items_of_rows(column: Column, rule: ColumnRule) -> _Items:
    if rule.sep is not None and column.parts and all(map(_is_in_text_buffers, column.parts)):
        return _split(column.parts, rule.sep)
    return _items_of_objects(column.tolist(), rule)


def _items_of_list_column(column: Column) -> _Items:
    values = Column((sum(part.size for part in column.parts),), column.parts)
    if column.rows is None:  # the lists have a fixed size
        return _Items(values, np.full(column.shape[0], column.shape[1]), None)
    return _Items(values, np.diff(column.rows.offsets), column.rows.nulls)


def _split(parts: Iterable[Any], sep: str) -> _Items:
    pieces, counts, nulls = [], [], []
    for text, is_null in parts:
        some_pieces, some_counts = kernels.active.split(text, is_null, _as_utf8(sep))
        pieces.append(Part(some_pieces))
        counts.append(some_counts)
        nulls.append(np.zeros(len(text), bool) if is_null is None else is_null)
    values = Column((sum(part.size for part in pieces),), pieces)
    return _Items(values, np.concatenate(counts), np.concatenate(nulls), are_split=True)


def _as_utf8(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _items_of_objects(rows: list[Any], rule: ColumnRule) -> _Items:
    """Each row is missing, or a collection of tags, or text to split."""
    types, nulls = set(map(type, rows)), None
    if not types <= _COLLECTIONS and types != {str}:
        nulls = np.fromiter(map(is_missing, rows), bool, len(rows))
    if rule.sep is not None and isinstance(first_present(rows), str):
        if nulls is not None:
            rows = ["" if nulls[number] else _as_text(row, number, rule) for number, row in enumerate(rows)]
        encoded = list(map(_as_utf8, rows))
        offsets = offsets_from_counts(_lengths(encoded))
        return _split([Part(Text(offsets, [np.frombuffer(b"".join(encoded), np.uint8)], False), nulls)], rule.sep)
    if not types <= _COLLECTIONS:
        rows = [_as_collection(row, number, rule) for number, row in enumerate(rows)]
    return _Items(column_of(Part(concatenate_lists(rows))), _lengths(rows), nulls)


def _lengths(rows: list[Any]) -> Array:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def _as_text(row: object, number: int, rule: ColumnRule) -> str:
    if not isinstance(row, str):
        raise rule.error(row, number, ", but its other rows are text to split", CellTypeError)
    return row


def _as_collection(row: Any, number: int, rule: ColumnRule) -> Any:
    if type(row) in _COLLECTIONS:
        return row
    if is_missing(row):
        return ()
    if isinstance(row, str) and rule.sep is None:
        problem = ", where a list of tags belongs. To split text into tags, pass `sep`"
        raise rule.error(row, number, problem, CellTypeError)
    if isinstance(row, str | bytes) or not np.iterable(row):
        wanted = "a list of tags" if rule.sep is None or isinstance(row, str) else "text or a list of tags"
        raise rule.error(row, number, f", where {wanted} belongs", CellTypeError)
    return array_to_list(row) if isinstance(row, Sized) and hasattr(row, "__array__") else list(row)


def _unhashable_error(tags: list[object], rows: Array, rule: ColumnRule, error: TypeError) -> Exception:
    for tag, row in zip(tags, rows.tolist(), strict=True):
        try:
            hash(tag)
        except TypeError:
            return rule.error(tag, row, ", which cannot be a tag because it has no hash", CellTypeError)
    return error
