"""`get_dummies` and `from_dummies`, the public functions. Each library's adapter does the work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, Literal, cast

import numpy as np

from hotgather._adapters.convert import plain_classes, read_array
from hotgather._adapters.lazy_dummies import lazy_dummies
from hotgather._adapters.recording import refuse_recorded
from hotgather._adapters.registry import load_adapter
from hotgather._adapters.tables import AnyTableLibrary, lazy_table, table_library
from hotgather._host.dummies import printable_levels
from hotgather._host.from_dummies import decode_dummies
from hotgather._rules.arguments import as_choice
from hotgather._rules.dummies import DummyOptions, as_separator
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.extras import require
from hotgather._rules.labels.parse import as_category_list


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
    *,
    categories: Iterable[object] | Mapping[Any, Iterable[object]] | None = None,
    handle_unknown: Literal["error", "ignore"] = "error",
    sep: str | Mapping[Any, str] | None = None,
) -> Any:
    """Replace each column of labels with a column of bools for each of its values, as `pandas.get_dummies` does.

    The values are those in this table, so two tables may get different columns unless you pass `categories`. A column
    of lists or sets holds tags, and gets a dummy for each tag if it is named in `columns` or is given alone.

    Args:
        data: A table or a column of pandas, Polars or Arrow; or a flat list or array, which needs pandas. A Polars
            LazyFrame or a Dask DataFrame gives a lazy result, and is read once now if some categories are not known.
        prefix: The start of the new names: one for all columns, a list, or a dict by column. In a table the default is
            each column's name.
        prefix_sep: What joins the prefix to the value, in the same forms.
        dummy_na: Whether missing values get a column, after the others. By default their row is all off.
        columns: The names of the columns to encode. The default is those of text, objects or categories.
        sparse: Whether the new columns are pandas's sparse arrays.
        drop_first: Whether to leave out each column's first value.
        dtype: That of the new columns. The default is bool, or for a nullable column of pandas its kind of bool.
        categories: The values that get a dummy each, in order: a list for a single column, or a mapping from column
            name to list. A column that is named here is encoded, whatever its dtype.
        handle_unknown: What a value that is not among its column's `categories` does: raise an "error", or set no
            dummy ("ignore").
        sep: The separator at which text is split into tags: one for all the encoded columns of text, or a mapping from
            column name to separator. Empty pieces are no tags.

    Returns:
        A table of the same library, or else a pandas DataFrame: the columns that are not encoded, and then the new
        ones. Values come in sorted order, and categories in their own.

    Raises:
        KeyError: A name in `columns`, `categories` or `sep` is not in the table, or `prefix` lacks a column.
        ValueError: A list has the wrong length, `dtype` is `object`, or Polars or Arrow cannot hold the result. Or a
            value is not among its `categories`: the error then has its `.value`, and its row and column as `.position`.
        TypeError: `columns` is not a list, or a value cannot be hashed.

    Example:
        >>> import hotgather as hg, pandas as pd
        >>> hg.get_dummies(pd.DataFrame({"pet": ["dog", "cat"], "age": [3, 5]}))
           age  pet_cat  pet_dog
        0    3    False     True
        1    5     True    False
        >>> hg.get_dummies(pd.Series(["red|big", "big"]), sep="|", categories=["big", "red", "old"])
            big    red    old
        0  True   True  False
        1  True  False  False
    """
    options = DummyOptions(
        prefix,
        prefix_sep,
        bool(dummy_na),
        list(columns) if isinstance(columns, Iterator) else columns,
        bool(sparse),
        bool(drop_first),
        dtype,
        categories=_for_each_column(_as_categories, categories),
        ignores_unknown=as_choice(handle_unknown, "handle_unknown", ("error", "ignore")) == "ignore",
        sep=_for_each_column(as_separator, sep),
    )
    if (lazy := lazy_table(data)) is not None:
        return lazy_dummies(lazy, options)
    if (library := table_library(data)) is not None:
        return library.get_dummies(data, options)
    refuse_recorded(data, "data")
    require("pandas", extra="pandas", feature="get_dummies of a list or an array")
    return cast(AnyTableLibrary, load_adapter("pandas")).get_dummies(read_array(data, "data"), options)


def _as_categories(given: object) -> list[object]:
    if isinstance(given, np.ndarray) and given.ndim == 1:
        given = printable_levels(given)  # NumPy would print times in a way of its own
    return as_category_list(plain_classes(given), "categories")


def _for_each_column(check: Callable[[Any], object], given: object) -> object:
    """Check an argument that is None, one value, or a mapping from column name to value."""
    if isinstance(given, Mapping):
        return {name: check(value) for name, value in given.items()}
    return None if given is None else check(given)


@outside_compiler
def from_dummies(
    data: object, sep: str | None = None, default_category: object = None, *, prefixes: Iterable[object] | None = None
) -> Any:
    """Turn columns of dummies back into columns of values, as `pandas.from_dummies` does.

    Args:
        data: A table of pandas, Polars or Arrow. Every column holds bools, or zeros and ones.
        sep: What joins each prefix to its value in the names. Without it, all the dummies make one column, named "".
        default_category: The value of a row in which no dummy is set: one for all columns, or a mapping by prefix.
        prefixes: The names of all the original columns. Pass them if one contains `sep`, since a name is otherwise cut
            at its first `sep`. Where two of them fit a name, the longer wins.

    Returns:
        A table of the same library, with a column for each prefix. Its values come from the names, so they are text.

    Raises:
        ValueError: A row has two dummies set, or none and there is no `default_category`. Or a dummy is missing, or a
            name lacks `sep` or one of the `prefixes`.
        TypeError: `data` is no table, or it has a value other than 0 and 1.

    Example:
        >>> import hotgather as hg, pandas as pd
        >>> hg.from_dummies(pd.DataFrame({"pet_cat": [0, 1], "pet_dog": [1, 0]}), sep="_")
           pet
        0  dog
        1  cat
    """
    library = table_library(data)
    names = None if library is None else library.names(data)
    if library is None or names is None:
        raise TypeError(f"data must be a table of pandas, Polars or Arrow that is in memory, not {type(data).__name__}")
    columns, rows = library.columns(data), len(cast(Sized, data))
    decoded = decode_dummies(names, lambda at: library.read_column(columns[at]), rows, sep, default_category, prefixes)
    return library.make_decoded_table(decoded, data)
