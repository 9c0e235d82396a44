"""`get_dummies`, the public function. Each library's adapter does the work."""

from collections.abc import Iterable, Mapping
from typing import Any

from hotgather._adapters.convert import read_array
from hotgather._adapters.recording import refuse_recorded
from hotgather._adapters.registry import adapter_for, load_adapter
from hotgather._rules.dummies import DummyOptions
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.extras import require


@outside_compiler
def get_dummies(
    data: object,
    prefix: str | Iterable[object] | Mapping[Any, object] | None = None,
    prefix_sep: str | Iterable[str] | Mapping[Any, str] = "_",
    dummy_na: bool = False,
    columns: Iterable[object] | None = None,
    sparse: bool = False,
    drop_first: bool = False,
    dtype: object = None,
) -> Any:
    """Replace each column of labels with a column of bools for each of its values, as `pandas.get_dummies` does.

    The values are those in this table, so two tables may get different columns. For a fixed set, use
    `hotgather.sklearn.OneHotEncoder`.

    Args:
        data: A table or a column of pandas, Polars or Arrow; or a flat list or array, which needs pandas.
        prefix: The start of the new names: one for all columns, a list, or a dict by column. In a table the default is
            each column's name.
        prefix_sep: What joins the prefix to the value, in the same forms.
        dummy_na: Whether missing values get a column, after the others. By default their row is all off.
        columns: The names of the columns to encode. The default is those of text, objects or categories.
        sparse: Whether the new columns are pandas's sparse arrays.
        drop_first: Whether to leave out each column's first value.
        dtype: That of the new columns. The default is bool, or for a nullable column of pandas its kind of bool.

    Returns:
        A table of the same library, or else a pandas DataFrame: the columns that are not encoded, and then the new
        ones. Values come in sorted order, and categories in their own.

    Raises:
        KeyError: A name in `columns` is not in the table, or a dict has no entry for a column.
        ValueError: A list has the wrong length, `dtype` is `object`, or Polars or Arrow cannot hold the result.
        TypeError: `columns` is not a list, or a value cannot be hashed.

    Example:
        >>> import hotgather as hg, pandas as pd
        >>> hg.get_dummies(pd.DataFrame({"pet": ["dog", "cat"], "age": [3, 5]}))
           age  pet_cat  pet_dog
        0    3    False     True
        1    5     True    False
    """
    options = DummyOptions(prefix, prefix_sep, bool(dummy_na), columns, bool(sparse), bool(drop_first), dtype)
    adapter = adapter_for(data)
    if adapter is not None and (result := adapter.get_dummies(data, options)) is not None:
        return result
    refuse_recorded(data, "data")
    require("pandas", extra="pandas", feature="get_dummies of a list or an array")
    return load_adapter("pandas").get_dummies(read_array(data, "data"), options)
