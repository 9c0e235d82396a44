"""The rules of `get_dummies` that hold for every kind of table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arguments import is_iterable
from hotgather._rules.errors import CellError, MalformedError, UnsortableError, describe_column
from hotgather._rules.types import Array, DType


class ColumnRule(NamedTuple):
    """What the arguments say about one column."""

    name: object
    position: int
    categories: list[object] | None = None
    sep: str | None = None
    needs_text: bool = True  # a table's one separator does not: it leaves a column with no text alone
    takes_lists: bool = True  # a column that was chosen only for its dtype does not

    def error(self, value: object, row: int, problem: str, kind: type[CellError] = CellError) -> CellError:
        return kind.about(value, f"{describe_column(self.name)} has {value!r:.100}", (row, self.position), problem)


class DummyOptions(NamedTuple):
    prefix: object
    prefix_sep: object
    dummy_na: bool
    columns: Any
    sparse: bool
    drop_first: bool
    dtype: Any
    categories: Any = None
    ignores_unknown: bool = False
    sep: Any = None

    def named_columns(self) -> list[object]:
        """The columns that `categories` or `sep` names. They are encoded whatever their dtype."""
        mappings = [given for given in (self.categories, self.sep) if isinstance(given, Mapping)]
        return list(dict.fromkeys(name for mapping in mappings for name in mapping))

    def listed_columns(self) -> Any:
        """`columns`, followed by any others that `categories` or `sep` names."""
        if not _is_list_like(self.columns):
            raise TypeError(f"columns must be a list of names, not {self.columns!r}")
        named = self.named_columns()
        if not named:
            return self.columns
        listed = list(self.columns)
        return listed + [name for name in named if name not in listed]

    def encoded_positions(self, names: Sequence[object], is_text: Sequence[bool]) -> list[int]:
        """The positions of a table's columns to encode, in order. Columns may share a name."""
        if self.columns is not None:
            return _positions_of(list(self.listed_columns()), names)
        named = set(_positions_of(self.named_columns(), names))
        return [position for position in range(len(names)) if is_text[position] or position in named]

    def table_rules(self, names: Sequence[object], positions: Sequence[int]) -> list[ColumnRule]:
        """The rule for each encoded column of a table, given their names and positions."""
        if len(names) != 1 and self.categories is not None and not isinstance(self.categories, Mapping):
            raise TypeError(f"{len(names)} columns are encoded, so categories must map each name to a list")
        named, needs_text = set(self.named_columns()), isinstance(self.sep, Mapping)
        return [
            self._rule(name, position, needs_text, takes_lists=self.columns is not None or name in named)
            for name, position in zip(names, positions, strict=True)
        ]

    def column_rule(self, name: object) -> ColumnRule:
        """The rule for a column that was given alone."""
        if others := [other for other in self.named_columns() if other != name]:
            raise KeyError(f"the column is named {name!r}, but categories or sep names {others}")
        return self._rule(name, 0, needs_text=True, takes_lists=True)

    def _rule(self, name: object, position: int, needs_text: bool, takes_lists: bool) -> ColumnRule:
        categories = self.categories.get(name) if isinstance(self.categories, Mapping) else self.categories
        sep = self.sep.get(name) if isinstance(self.sep, Mapping) else self.sep
        return ColumnRule(name, position, categories, sep, needs_text, takes_lists)

    def name_prefixes(self, names: Sequence[object]) -> list[str | None]:
        """For each column, the prefix and separator of its dummies' names, or None if they have no prefix."""
        prefixes = names if self.prefix is None else _per_column(self.prefix, names, "prefix")
        separators = _per_column(self.prefix_sep, names, "prefix_sep")
        return list(map(name_prefix, prefixes, separators, strict=True))

    def dummy_codes(self, ranks: Sequence[int] | Array, levels: int, dtype: DType) -> Array:
        """Map each code to its dummy column, or to -1 if it has none. The last entry is for nulls.

        `ranks` has the level of each code, or -1 if the code stands for a missing value. Any less gets no dummy.
        """
        numbers = np.empty(len(ranks) + 1, dtype)
        numbers[:-1], numbers[-1] = ranks, -1
        if self.dummy_na:
            numbers[numbers == -1] = levels
        return np.maximum(numbers - 1 if self.drop_first else numbers, -1)


def as_separator(sep: object) -> str:
    if not isinstance(sep, str):
        raise TypeError(f"sep must be a string, not {sep!r}")
    if not sep:
        raise ValueError("sep is empty, so it cannot split anything")
    return str(sep)


def require_unique_names(names: Sequence[object], kept: Iterable[object], dummy_na: bool) -> None:
    """Raise if a dummy has the name of another, or of a column that is kept."""
    kept = set(kept)
    if len(kept.union(names)) == len(kept) + len(names):
        return
    duplicate = Counter([*kept, *names]).most_common(1)[0][0]
    remedy = "Pass another prefix or prefix_sep"
    if dummy_na and str(duplicate).endswith("nan"):
        remedy = 'If "nan" is a value, replace it or the missing values with other text. If not, pass another prefix'
    raise ValueError(f"two columns of the result would have the name {duplicate!r}. {remedy}")


def name_prefix(prefix: object, separator: object) -> str | None:
    return None if prefix is None else f"{prefix}{separator}"


@contextmanager
def name_column_in_errors(name: object, list_values: Callable[[], Iterable[object]]) -> Iterator[None]:
    """Add the column's name to an error about malformed buffers or an unhashable value."""
    column = describe_column(name)
    try:
        yield
    except CellError, UnsortableError:
        raise
    except MalformedError as error:
        raise ValueError(f"{column} is malformed: {error.args[0]}") from None
    except TypeError as error:
        for row, value in enumerate(list_values()):
            try:
                hash(value)
            except TypeError:
                raise TypeError(
                    f"{column} has the {type(value).__name__} {value!r:.40} at row {row}. Each value of the "
                    "argument must be a string, a number or otherwise hashable. For lists of tags, name the column in "
                    "the `columns` of get_dummies, or use MultiLabelBinarizer or multi_hot"
                ) from None
        raise TypeError(f"{column} cannot be encoded: {error}") from None


def _positions_of(wanted: list[object], names: Sequence[object]) -> list[int]:
    positions: dict[object, list[int]] = {}
    for position, name in enumerate(names if wanted else ()):
        positions.setdefault(name, []).append(position)
    if absent := [name for name in wanted if name not in positions]:
        raise KeyError(f"the table has no columns named {absent}")
    return [position for name in wanted for position in positions[name]]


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
