"""pandas as a library of tables."""

from collections.abc import Hashable, Iterable

import pandas as pd

from hotgather._adapters.pandas.columns import PandasColumn, columns_of, to_list
from hotgather._adapters.pandas.dummies import get_dummies, is_encoded_by_default
from hotgather._adapters.pandas.reader import read_column
from hotgather._adapters.tables import TableLibrary
from hotgather._host.from_dummies import Decoded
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

    def make_decoded_table(self, columns: Iterable[Decoded], dummies: pd.DataFrame) -> pd.DataFrame:
        """As in pandas, the values have the dtype of the dummies' names."""
        dtype, index = dummies.columns.dtype, dummies.index.view()
        decoded = {}
        for name, categories, codes in columns:
            values = pd.Series(categories, dtype=dtype).array.take(codes)
            decoded[name] = pd.Series(values, index, dtype, copy=False)
        result = pd.DataFrame(decoded, index, copy=False)
        if list(decoded) != [""]:
            result.columns = result.columns.astype(dtype if dtype != "category" else "str")
        return result

    def make_encoded_table(self, encoded: Array, names: list[str], like: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(encoded, like.index.view(), names, copy=False)
