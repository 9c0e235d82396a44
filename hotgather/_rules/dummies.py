"""The rules of `get_dummies` that hold for every kind of table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arguments import lists_items
from hotgather._rules.errors import MalformedError
from hotgather._rules.types import Array, DType


class DummyOptions(NamedTuple):
    prefix: Any
    prefix_sep: Any
    dummy_na: bool
    columns: Any
    sparse: bool
    drop_first: bool
    dtype: Any

    def check_columns(self) -> None:
        if self.columns is not None and not _is_listed(self.columns):
            raise TypeError(f"columns must be a list of names, not {self.columns!r}")

    def starts(self, names: Sequence[Any]) -> list[str | None]:
        """What the names of each column's dummies start with, or None if they are its bare values."""
        prefixes = names if self.prefix is None else _for_each(self.prefix, names, "prefix")
        separators = _for_each(self.prefix_sep, names, "prefix_sep")
        return list(map(start_of, prefixes, separators, strict=True))

    def numbers(self, ranks: Any, levels: int, dtype: DType) -> Array:
        """The dummy of each distinct value and then of a null, or -1. `ranks` are their levels, or -1 if missing."""
        numbers = np.empty(len(ranks) + 1, dtype)
        numbers[:-1], numbers[-1] = ranks, -1
        if self.dummy_na:
            numbers[numbers < 0] = levels
        return np.maximum(numbers - 1, -1) if self.drop_first else numbers


def start_of(prefix: Any, separator: Any) -> str | None:
    return None if prefix is None else f"{prefix}{separator}"


@contextmanager
def naming_column(name: Any, values: Any) -> Iterator[None]:
    """Name a column that is malformed, or that has a value which cannot be hashed. `values` is called to list them."""
    column = "the column" if name is None or (type(name) is str and not name) else f"column {name!r}"
    try:
        yield
    except MalformedError as error:
        raise ValueError(f"{column} is malformed: {error.args[0]}") from None
    except TypeError as error:
        for row, value in enumerate(values()):
            try:
                hash(value)
            except TypeError:
                raise TypeError(
                    f"{column} has the {type(value).__name__} {value!r:.40} at row {row}. Each value of the "
                    "argument must be a string, a number or otherwise hashable: for lists of labels, use multi_hot"
                ) from None
        raise TypeError(f"{column} cannot be encoded: {error}") from None


def _is_listed(value: Any) -> bool:
    return lists_items(value) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def _for_each(given: Any, names: Sequence[Any], argument: str) -> Sequence[Any]:
    if isinstance(given, str):
        return [given] * len(names)
    if not _is_listed(given) or isinstance(given, set | frozenset):
        raise TypeError(f"{argument} must be a string, a list or a mapping, not {given!r}")
    items = given if isinstance(given, Mapping) else list(given)
    if len(items) != len(names):
        raise ValueError(f"{argument} has {len(items)} items, but {len(names)} columns are encoded")
    return [items[name] for name in names] if isinstance(items, Mapping) else items
