"""The same columns as a table of pandas, Polars or Arrow."""

import pytest

pd, pl, pa = (pytest.importorskip(name) for name in ("pandas", "polars", "pyarrow"))

TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
any_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


def as_lists(table):
    """Return the columns as a list of (name, values), so that a comparison also sees their order."""
    columns = table.to_dict("list") if isinstance(table, pd.DataFrame) else pa.table(table).to_pydict()
    return list(columns.items())


def bits(**columns):
    """Return what `as_lists` gives for columns that are written as strings of zeros and ones."""
    return [(name, [digit == "1" for digit in digits]) for name, digits in columns.items()]
