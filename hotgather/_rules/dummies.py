"""The rules of `get_dummies` that hold for every kind of table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arguments import is_iterable
from hotgather._rules.errors import MalformedError
from hotgather._rules.types import Array, DType


class DummyOptions(NamedTuple):
    prefix: object
    prefix_sep: object
    dummy_na: bool
    columns: Any
    sparse: bool
    drop_first: bool
    dtype: Any

    def check_columns(self) -> None:
        if self.columns is not None and not _is_list_like(self.columns):
            raise TypeError(f"columns must be a list of names, not {self.columns!r}")

    def name_prefixes(self, names: Sequence[object]) -> list[str | None]:
        """For each column, the prefix and separator of its dummies' names, or None if they have no prefix."""
        prefixes = names if self.prefix is None else _per_column(self.prefix, names, "prefix")
        separators = _per_column(self.prefix_sep, names, "prefix_sep")
        return list(map(name_prefix, prefixes, separators, strict=True))

    def dummy_codes(self, ranks: Sequence[int] | Array, levels: int, dtype: DType) -> Array:
        """Map each code to its dummy column, or to -1 if it has none. The last entry is for nulls.

        `ranks` has the level of each code, or -1 if the code stands for a missing value.
        """
        numbers = np.empty(len(ranks) + 1, dtype)
        numbers[:-1], numbers[-1] = ranks, -1
        if self.dummy_na:
            numbers[numbers < 0] = levels
        return np.maximum(numbers - 1, -1) if self.drop_first else numbers


def name_prefix(prefix: object, separator: object) -> str | None:
    return None if prefix is None else f"{prefix}{separator}"


@contextmanager
def name_column_in_errors(name: object, list_values: Callable[[], Iterable[object]]) -> Iterator[None]:
    """Add the column's name to an error about malformed buffers or an unhashable value."""
    column = "the column" if name is None or (type(name) is str and not name) else f"column {name!r}"
    try:
        yield
    except MalformedError as error:
        raise ValueError(f"{column} is malformed: {error.args[0]}") from None
    except TypeError as error:
        for row, value in enumerate(list_values()):
            try:
                hash(value)
            except TypeError:
                raise TypeError(
                    f"{column} has the {type(value).__name__} {value!r:.40} at row {row}. Each value of the "
                    "argument must be a string, a number or otherwise hashable: for lists of labels, use multi_hot"
                ) from None
        raise TypeError(f"{column} cannot be encoded: {error}") from None


def _is_list_like(value: object) -> bool:
    return is_iterable(value) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def _per_column(given: Any, names: Sequence[object], argument: str) -> Sequence[object]:
    if isinstance(given, str):
        return [given] * len(names)
    if not _is_list_like(given) or isinstance(given, set | frozenset):
        raise TypeError(f"{argument} must be a string, a list or a mapping, not {given!r}")
    items = given if isinstance(given, Mapping) else list(given)
    if len(items) != len(names):
        raise ValueError(f"{argument} has {len(items)} items, but {len(names)} columns are encoded")
    return [items[name] for name in names] if isinstance(items, Mapping) else items
