"""Polars and Arrow columns whose buffers, dictionaries or names mislead."""

import datetime

import numpy as np
import pytest

import hotgather as hg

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
