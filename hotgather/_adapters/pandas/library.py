"""pandas as a library of tables."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import PandasColumn, columns_of, to_list
from hotgather._adapters.pandas.dummies import FoundCategories, get_dummies, is_encoded_by_default
from hotgather._adapters.pandas.reader import read_column
from hotgather._adapters.tables import TableLibrary
from hotgather._host.dummies import levels_in
from hotgather._host.factorize import factorize
from hotgather._host.from_dummies import Decoded
from hotgather._host.tags import holds_tags
from hotgather._rules.dummies import ColumnRule, DummyOptions
from hotgather._rules.labels.column import Column
from hotgather._rules.types import Array


class PandasLibrary(TableLibrary[PandasColumn, pd.DataFrame]):
    columns = staticmethod(columns_of)
    get_dummies = staticmethod(get_dummies)
    is_encoded_by_default = staticmethod(is_encoded_by_default)
    read_column = staticmethod(read_column)
    to_list = staticmethod(to_list)

    def names(self, array: PandasColumn | pd.DataFrame) -> list[Hashable] | None:
        return array.columns.tolist() if isinstance(array, pd.DataFrame) else None

    def read_with_all_categories(self, column: PandasColumn) -> Column:
        return read_column(column, all_categories=True)

    def summarize_levels(self, values: pd.Series, rule: ColumnRule) -> list[object] | pd.Series:
        """Apart from tags, the distinct values stay in a Series, since pandas names the dummies by its dtype."""
        column = self.read_with_all_categories(values)
        if holds_tags(column, rule):
            return levels_in(column, rule)
        return values.take(np.unique(factorize(column).codes, return_index=True)[1])

    def merge_levels(self, summaries: list[Any], rule: ColumnRule, options: DummyOptions) -> list[object]:
        summaries = [each.distinct if isinstance(each, FoundCategories) else each for each in summaries]
        if summaries and all(isinstance(summary, pd.Series) for summary in summaries):
            return FoundCategories(self.summarize_levels(pd.concat(summaries), rule), options)
        # A chunk in which a column of tags is blank has given a Series.
        lists = [each.dropna().tolist() if isinstance(each, pd.Series) else each for each in summaries]
        return super().merge_levels(lists, rule, options)

    def make_decoded_table(self, columns: Iterable[Decoded], dummies: pd.DataFrame) -> pd.DataFrame:
        """As in pandas, the values have the dtype of the dummies' names."""
        dtype, index = dummies.columns.dtype, dummies.index.view()
        decoded = {}
        for name, categories, codes in columns:
            lacks_default = isinstance(dtype, pd.CategoricalDtype) and not set(categories) <= set(dtype.categories)
            values = pd.Series(categories, dtype=object if lacks_default else dtype)
            decoded[name] = pd.Series(values.array.take(codes), index, values.dtype, copy=False)
        result = pd.DataFrame(decoded, index, copy=False)
        if list(decoded) != [""]:
            result.columns = result.columns.astype(dtype if dtype != "category" else "str")
        return result

    def make_encoded_table(self, encoded: Array, names: list[str], like: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(encoded, like.index.view(), names, copy=False)
