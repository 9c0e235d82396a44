"""Every type of column that Arrow, Polars and pandas have either works, or is refused by name."""

import numpy as np
import pytest

import hotgather as hg

pa, pl, pd = (pytest.importorskip(name) for name in ("pyarrow", "polars", "pandas"))
OneHotEncoder = pytest.importorskip("hotgather.sklearn").OneHotEncoder

from typed_columns import LISTS, NUMBERS, every_column, items, table_of  # noqa: E402

pytestmark = pytest.mark.usefixtures("backend")
COLUMNS = list(every_column())
each_column = pytest.mark.parametrize(
    "column", [pytest.param(column, id=f"{library} {name}") for name, library, column in COLUMNS]
)


def dtype_of(column):
    return column.type if isinstance(column, pa.Array) else column.dtype


def test_no_type_is_left_out():
    """So that a library's new type fails here first."""
    kinds = [dtype_of(column) for _, library, column in COLUMNS if library == "pyarrow"]
    tests = [name for name in dir(pa.types) if name.startswith("is_") and not name.endswith("_value")]
    assert [name for name in tests if not any(map(getattr(pa.types, name), kinds))] == []
    dtypes = [dtype_of(column) for _, library, column in COLUMNS if library != "pyarrow"]
    listed = [kind for kind in vars(pl).values() if isinstance(kind, type) and issubclass(kind, pl.DataType)]
    listed += [getattr(pd, name) for name in dir(pd) if name.endswith("Dtype")]
    assert [kind for kind in listed if not any(isinstance(dtype, kind) for dtype in dtypes)] == [pl.Unknown]


@each_column
def test_a_gather_keeps_the_type(column):
    first, _, last = items(column)
    result = hg.gather(column, [2, 1, 0])
    assert (dtype_of(result), items(result)) == (dtype_of(column), [last, None, first])
    if not isinstance(dtype_of(column), np.dtype):  # whose default fill value is zero
        assert items(hg.gather(column, [2, 9], mode="fill")) == [last, None]


@each_column
def test_a_value_of_the_column_can_fill_it(column):
    first, _, last = items(column)
    if any(name in str(dtype_of(column)) for name in ("union", "bool8")):  # Arrow cannot build these
        with pytest.raises(ValueError, match=r"fill_value: dtype .*(union|bool8).* cannot hold"):
            hg.gather(column, [2, 9], mode="fill", fill_value=first)
    else:
        result = hg.gather(column, [2, 9], mode="fill", fill_value=first)
        assert (dtype_of(result), items(result)) == (dtype_of(column), [last, first])


@each_column
def test_as_indices(column):
    try:
        result = hg.gather(np.array([5, 6, 7]), column, mode="fill")
    except TypeError as error:
        refusal = str(error)
    else:
        assert np.asarray(result).tolist() == ([7, 0, 6] if items(column) == NUMBERS else [0, 0, 0])
        return
    assert refusal.startswith(("indices must be integers, not", "indices has dtype"))


def rows_of(result):
    return np.column_stack(result.columns).tolist() if isinstance(result, pa.Table) else result.to_numpy().tolist()


@each_column
def test_as_labels(column):
    """Lists are tags, for `multi_hot` and `get_dummies`, and records are refused."""
    first, _, last = items(column)
    if isinstance(first, list) and [first, None, last] == LISTS:
        assert rows_of(hg.multi_hot(column, 3, mode="fill")) == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
        assert rows_of(hg.get_dummies(column, dtype="u1")) == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    if isinstance(first, dict):
        with pytest.raises(TypeError, match=r"has the dict .* at row 0"):
            hg.get_dummies(column)
    if isinstance(first, list | dict):
        with pytest.raises(TypeError, match=r"has the (list|dict) .* at row 0"):
            OneHotEncoder().fit(table_of(column))
    elif first is not None:
        assert rows_of(hg.get_dummies(column, dtype="u1")) == [[0, 1], [0, 0], [1, 0]]
        assert OneHotEncoder().fit_transform(table_of(column)).indices.tolist() == [1, 2, 0]
        if not isinstance(first, tuple):  # which as a class is a colour
            assert rows_of(hg.one_hot(column, classes=[last, first], mode="fill")) == [[0, 1], [0, 0], [1, 0]]
            with pytest.raises(TypeError, match="this column has single labels"):
                hg.multi_hot(column, classes=[last, first], mode="fill")


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame, pa.table, pa.record_batch])
def test_a_table_with_no_columns_keeps_its_rows(make):
    table = make({"a": [1, 2, 3]})
    empty = hg.gather(table, np.zeros(0, int), axis=1)
    assert (type(empty), empty.shape) == (type(table), (3, 0))
    rows = hg.gather(empty, [0, 1])
    assert (type(rows), rows.shape) == (type(table), (2, 0))
    with pytest.raises(hg.OutOfRangeError):
        hg.gather(empty, [3])
