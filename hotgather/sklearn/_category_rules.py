"""What the encoder's parameters say about a column: its categories, which are infrequent, and which is dropped."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config

from hotgather._rules.labels.keys import is_missing
from hotgather._rules.types import Array
from hotgather.sklearn._categories import CategoryIndex, check_categories, find_infrequent, learn_categories
from hotgather.sklearn._columns import CodedColumn, FrameOrArray, cast_like_sklearn, read_columns
from hotgather.sklearn._feature import Feature
from hotgather.sklearn._tally import Tally


class CategoryRules(NamedTuple):
    """The fields are the encoder's parameters of the same names."""

    categories: Any
    drop: Any
    handle_unknown: str
    min_frequency: float | None
    max_categories: int | None

    def tally(
        self, earlier: Sequence[CategoryIndex], table: FrameOrArray, kept: list[CodedColumn] | None = None
    ) -> tuple[int, list[Tally]]:
        """Read one chunk. `earlier` has the categories of the chunks before it, whose types it must have too."""
        tallies = []
        # Given categories take the dtype of their column. Learned ones are cast once all the chunks are merged.
        columns = read_columns(table)
        for column in columns if isinstance(self.categories, str) else cast_like_sklearn(table, columns):
            _refuse_infinity(column, mask=True)
            if earlier:
                earlier[column.position].refuse_other_types(column, np.ones(len(column.values), bool))
            tallies.append(self._tally_column(column))
            if kept is not None:
                kept.append(column)
        return table.shape[0], tallies

    def _tally_column(self, column: CodedColumn) -> Tally:
        is_auto = isinstance(self.categories, str)
        categories = learn_categories(column) if is_auto else check_categories(self.categories[column.position], column)
        if is_auto and not self.infrequent_enabled():
            return Tally(column.name, categories, None)
        codes = self.find_codes(CategoryIndex(categories), column)  # raises if a value is not among the given ones
        if not self.infrequent_enabled():
            return Tally(column.name, categories, None)
        # Unknown values have the code -1, so they are counted in bin 0, which is discarded.
        counts = np.bincount(codes + 1, column.counts(), len(categories) + 1)[1:]
        return Tally(column.name, categories, counts.astype(np.int64))

    def merge(self, tallies: list[Tally], later: list[Tally], null: float | None) -> list[Tally]:
        if not tallies:
            return later
        if isinstance(self.categories, str):
            return [tally.with_learned(more, null) for tally, more in zip(tallies, later, strict=True)]
        return list(map(Tally.with_given, tallies, later, strict=True))

    def make_feature(self, tally: Tally, rows: int) -> Feature:
        if tally.counts is None:
            return Feature(tally.categories)
        is_infrequent = find_infrequent(tally.counts, rows, self.min_frequency, self.max_categories)
        return Feature(tally.categories, tally.categories[is_infrequent] if is_infrequent.any() else None)

    def infrequent_enabled(self) -> bool:
        return self.min_frequency is not None or self.max_categories is not None

    def _code_to_drop(self, feature: Feature, given: object) -> int | None:
        """Return the code of the category that this column drops, if any. `given` is its item of a list `drop`."""
        if self.drop is None or isinstance(self.drop, str):
            drops = self.drop == "first" or (self.drop == "if_binary" and feature.group_count == 2)
            return feature.first_category() if drops else None
        code = feature.code_of(given)
        return None if code < 0 or feature.is_infrequent[code] else code

    def require_drops(self, features: list[Feature], drops: Iterable[object], names: Iterable[Hashable]) -> None:
        """Raise if `drop` lists a category that its column cannot drop."""
        if self.drop is None or isinstance(self.drop, str):
            return
        for position, (feature, code, name) in enumerate(zip(features, drops, names, strict=True)):
            if code is None:
                given = list(self.drop)[position]
                problem = "is not among its categories" if feature.code_of(given) < 0 else "is infrequent"
                raise ValueError(f"column {name!r} cannot drop {given!r}, which {problem}")

    def find_codes(self, index: CategoryIndex, column: CodedColumn) -> Array:
        codes = index.find(column.values)
        if codes.min() >= 0:
            return codes
        is_unknown = codes < 0
        index.refuse_other_types(column, is_unknown)
        _refuse_infinity(column, is_unknown)
        if self.handle_unknown == "error":
            raise _unknown_error(column, is_unknown)
        return codes

    def cast_learned(self, tallies: list[Tally], table: FrameOrArray) -> list[Tally]:
        """Give learned categories the dtypes that scikit-learn gives them for this kind of table."""
        if not isinstance(self.categories, str):
            return tallies
        columns = cast_like_sklearn(table, map(Tally.as_column, tallies))
        return [tally._replace(categories=column.values) for tally, column in zip(tallies, columns, strict=True)]

    def codes_to_drop(self, features: list[Feature]) -> list[int | None]:
        wanted = [None] * len(features) if self.drop is None or isinstance(self.drop, str) else list(self.drop)
        return list(map(self._code_to_drop, features, wanted, strict=True))


def _refuse_infinity(column: CodedColumn, mask: Array | bool) -> None:
    if column.values.dtype.kind != "f" or get_config()["assume_finite"]:
        return
    if (infinite := np.isinf(column.values) & mask).any():
        raise column.error(infinite, "Found infinity", ", which cannot be a category")


def _unknown_error(column: CodedColumn, is_unknown: Array) -> ValueError:
    """A missing value gets its own advice, since handle_unknown="ignore" would also hide truly unknown values."""
    is_unknown_missing = is_unknown & np.array(list(map(is_missing, column.values)))
    if is_unknown_missing.any():
        is_unknown = is_unknown_missing
        remedy = ". That is a missing value, and fitting met none there. Impute it, or fit on rows that have one"
    else:
        remedy = '. If new values are expected, and may become zeros, pass handle_unknown="ignore"'
    return column.error(is_unknown, "Found unknown categories", remedy)
