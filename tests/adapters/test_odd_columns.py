"""Polars and Arrow columns whose buffers, dictionaries or names mislead."""

import datetime
import sys

import numpy as np
import pytest

import hotgather as hg
from hotgather._adapters.columnar.arrow_reader import read_arrow

pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
pytestmark = pytest.mark.usefixtures("backend")


def test_objects_in_polars():
    assert hg.one_hot(pl.Series(["b", "a"], dtype=pl.Object), classes=["a", "b"]).rows() == [(0, 1), (1, 0)]
    assert hg.multi_hot(pl.Series([{"a"}, {"a", "b"}]), classes=["a", "b"]).rows() == [(1, 0), (1, 1)]


@pytest.mark.parametrize("classes", [["a", "b"], [0, 1]])
def test_a_null_in_a_dictionary_inside_a_list(classes):
    column = pa.chunked_array([pa.array([classes[0], None, classes[1]]).dictionary_encode()])
    assert hg.one_hot([column], classes=classes, mode="fill").tolist() == [[[1, 0], [0, 0], [0, 1]]]


def test_only_distinct_values_that_are_not_missing_are_categories():
    def encoded(column):
        return hg.one_hot(column, mode="fill").to_pydict()

    assert encoded(pa.array([1.0, np.nan]).dictionary_encode()) == {"1.0": [1, 0]}
    assert encoded(pa.DictionaryArray.from_arrays([0, 1, 2], ["a", "b", "a"])) == {"a": [1, 0, 1], "b": [0, 1, 0]}
    chunks = [pa.array(words).dictionary_encode(null_encoding="encode") for words in (["b", None], ["a", "b"])]
    assert encoded(pa.chunked_array(chunks)) == {"b": [1, 0, 0, 1], "a": [0, 0, 1, 0]}


def test_the_view_of_a_null_may_point_anywhere():
    views = np.array([[1, ord("a"), 0, 0], [99, 0, 7, -5]], np.int32)
    column = pa.Array.from_buffers(pa.string_view(), 2, [pa.py_buffer(b"\x01"), pa.py_buffer(views)])
    assert hg.one_hot(column, classes=["a"], mode="fill").to_pydict() == {"a": [1, 0]}
    assert hg.get_dummies(column).to_pydict() == {"a": [True, False]}


@pytest.mark.parametrize("make", [pl.Series, pa.array])
def test_a_column_of_nulls_has_an_item_for_each(make):
    assert hg.multi_hot(make([None] * 3), classes=["a", "b"], mode="fill").shape == (3, 2)


def test_a_name_that_polars_takes_for_a_pattern():
    assert hg.one_hot(pl.Series("^a$", ["a"] * 501), classes=["a"]).sum().item() == 501
    assert hg.get_dummies(pl.DataFrame({"^a$": ["a"] * 501})).columns == ["^a$_a"]
    assert hg.gather(pl.Series("^a$", [1, None]), [1, 0]).to_list() == [None, 1]


def test_columns_as_classes():
    instants, days = pl.Series([1001, 2002], dtype=pl.Datetime("ns")), pl.Series([datetime.date(2020, 1, 1)])
    assert hg.one_hot(instants, classes=instants).rows() == [(1, 0), (0, 1)]
    encoder = hg.OneHot(classes=days)
    assert encoder.decode(encoder(days)).equals(days)
    with pytest.raises(TypeError, match="classes is a DataFrame"):
        hg.one_hot(["a"], classes=pl.DataFrame({"c": ["a", "b"]}))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("hidden", [99, 0.5])
def test_what_a_null_list_hides_counts_for_nothing(sparse, hidden):
    arrow = pa.ListArray.from_arrays([0, 1, 3], [2, 1, hidden], mask=pa.array([False, True]))
    for column in (arrow, pl.Series(arrow), pa.chunked_array([arrow[:1], arrow[1:]])):
        result = hg.multi_hot(column, mode="fill", sparse=sparse)
        assert np.asarray(result.toarray() if sparse else pl.DataFrame(result)).tolist() == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("make", [pl.Series, pa.array])
def test_each_string_is_a_row_of_an_alphabet_s_labels(make):
    for reads, expected in [(["A", "C"], [(1, 0), (0, 1)]), (["A", "CA"], [(1, 0), (1, 1)])]:
        assert pl.DataFrame(hg.multi_hot(make(reads), classes="AC")).rows() == expected


@pytest.mark.parametrize("make", [pl.Series, lambda array: array, lambda array: array.dictionary_encode()])
def test_times_that_python_would_take_for_one(make):
    instants = np.array(["2024-10-27T00:30", "2024-10-27T01:30", "2024-10-27T02:30"], "M8[us]")
    dummies = pl.DataFrame(hg.get_dummies(make(pa.array(instants).cast(pa.timestamp("us", "Europe/Berlin")))))
    assert dummies.columns == ["2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00", "2024-10-27 03:30:00+01:00"]
    assert np.array_equal(dummies, np.eye(3))
    dummies = pl.DataFrame(hg.get_dummies(make(pa.array([1000, 1001], pa.time64("ns")))))
    assert dummies.to_dict(as_series=False) == {"00:00:00.000001": [True, False], "00:00:00.000001001": [False, True]}


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_dummies_of_one_name_are_refused(make):
    with pytest.raises(ValueError, match=r"""name 'k_nan'\. If "nan" is a value, replace it"""):
        hg.get_dummies(make({"k": ["nan", None]}), dummy_na=True)
    with pytest.raises(ValueError, match=r"name 'k_a'\. Pass another prefix"):
        hg.get_dummies(make({"k": ["a"], "k_a": [1]}))


def test_a_polars_categorical_with_categories_of_its_own():
    column = pl.Series(["S", "M", "S"], dtype=pl.Categorical(pl.Categories("sizes")))
    assert hg.one_hot(column).to_dict(as_series=False) == {"M": [0, 1, 0], "S": [1, 0, 1]}


def test_releasing_a_chunk_runs_no_python_code():
    """Ctrl-C would be raised in it, and Python ignores an error in `__del__`."""
    before, calls = pa.total_allocated_bytes(), []
    column = read_arrow(pa.chunked_array([["a"], ["b"]]))
    assert pa.total_allocated_bytes() > before
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None)
    del column
    sys.setprofile(None)
    assert (calls, pa.total_allocated_bytes()) == ([], before)


@pytest.mark.parametrize("make", [pl.Series, lambda array: array])
def test_classes_with_nanoseconds(make):
    pytest.importorskip("pandas")
    instants = make(pa.array([1, 2], pa.timestamp("ns", "UTC")))
    assert np.array_equal(pl.DataFrame(hg.one_hot(instants, classes=instants)), np.eye(2))
    with pytest.raises(TypeError, match="has nanoseconds"):
        hg.OneHot(classes=make(pa.array([1, 1000], pa.time64("ns"))))


def test_categories_are_the_classes_in_every_container():
    pd = pytest.importorskip("pandas")
    coded = pa.array([10, 3]).dictionary_encode()
    series = pd.Series(pd.arrays.ArrowExtensionArray(coded))
    assert hg.one_hot(series).to_dict("list") == {10: [1, 0], 3: [0, 1]}
    sizes = pl.Series(["S", "M"], dtype=pl.Enum(["S", "M"]))
    for table in (pa.table({"k": coded}), series.to_frame(), sizes.to_frame()):
        assert hg.one_hot(table).tolist() == [[[1, 0]], [[0, 1]]]
    with pytest.raises(ValueError, match="different categories"):
        hg.multi_hot(pa.table({"k": coded, "n": [0, 1]}))


@pytest.mark.parametrize("dtype", ["str", float, "Int64", object])
def test_a_column_of_blanks_is_one_of_missing_lists(dtype):
    blanks = pytest.importorskip("pandas").Series([None], dtype=dtype)
    assert hg.multi_hot(blanks, classes=["a", None]).to_numpy().tolist() == [[0, 1]]
