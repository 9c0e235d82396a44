"""A column whose codes or offsets are wrong is a clear error in every call, and never a crash."""

import numpy as np
import pytest

import hotgather as hg

pa, pd = pytest.importorskip("pyarrow"), pytest.importorskip("pandas")
OneHotEncoder = pytest.importorskip("hotgather.sklearn").OneHotEncoder
table_of = pytest.importorskip("typed_columns").table_of
pytestmark = pytest.mark.usefixtures("backend")

CALLS = {
    "classes": lambda column: hg.one_hot(column, classes=["a", "b"], mode="fill"),
    "alphabet": lambda column: hg.one_hot(column, classes="ab", length=9, mode="fill"),
    "get_dummies": hg.get_dummies,
    "encoder": lambda column: OneHotEncoder().fit(table_of(column)),
}


def overwritten(column, buffer, dtype, position, value):
    """After Arrow has checked the array."""
    np.frombuffer(column.buffers()[buffer], dtype)[position] = value
    return column


def pandas_categorical(rows, code):
    codes = np.zeros(rows, "i1")
    codes[-1] = code
    return pd.Series(pd.Categorical.from_codes(codes, ["a", "b"], validate=False))


def dictionary(rows, code):
    return overwritten(pa.array(["a", "b"] * rows).dictionary_encode(), 1, "i4", 1, code)


def text(rows, offset):
    return overwritten(pa.array(["a", "b"] * rows), 1, "i4", 1, offset)


def views(rows, offset):
    return overwritten(pa.array(["longer than twelve bytes"] * rows, pa.string_view()), 1, "i4", 3, offset)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("rows", [3, 3001])
@pytest.mark.parametrize(
    ("make", "value"),
    [
        *((pandas_categorical, code) for code in (-2, 2)),
        *((dictionary, code) for code in (-2, -1, 2)),
        *((make, offset) for make in (text, views) for offset in (-5, 10**8)),
    ],
)
def test_single_labels(call, rows, make, value):
    with pytest.raises(ValueError, match="is malformed: "):
        CALLS[call](make(rows, value))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("offset", [-1, 10**8])
@pytest.mark.parametrize("kind", [pa.list_, pa.list_view])
@pytest.mark.parametrize(
    "wrap", [lambda column: column, lambda column: pd.Series(pd.arrays.ArrowExtensionArray(column))]
)
def test_offsets_of_lists(sparse, offset, kind, wrap):
    column = overwritten(pa.array([[0], [1, 2]], kind(pa.int64())), 1, "i4", 1, offset)
    with pytest.raises(ValueError, match="is malformed: "):
        hg.multi_hot(wrap(column), 3, sparse=sparse, mode="fill")


def test_ends_of_runs():
    column = pa.RunEndEncodedArray.from_arrays(pa.array([1, 2, 3, 4], pa.int32()), ["a", "b", "a", "b"])
    overwritten(column.run_ends, 1, "i4", 2, 1)
    with pytest.raises(ValueError, match="is malformed: "):
        hg.get_dummies(column)


@pytest.mark.parametrize(
    "call",
    [
        lambda words, lists: hg.multi_hot(lists[:1], classes=["a"], mode="fill"),
        lambda words, lists: hg.get_dummies(lists),
        lambda words, lists: hg.one_hot(["a"], classes=words),
        lambda words, lists: hg.one_hot(["a"], classes=dictionary(1, -2)),
    ],
)
def test_inside_lists_and_as_classes(call):
    words = text(1, 10**8)
    with pytest.raises(ValueError, match="is malformed: "):
        call(words, pa.ListArray.from_arrays([0, 1, 2], words))
