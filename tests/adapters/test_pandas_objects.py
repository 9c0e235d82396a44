import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from valid_gathers import valid_gathers

import hotgather as hg

pd = pytest.importorskip("pandas")

ROWS = ["x", "y", "z"]


def pets(*values):
    return pd.Series(pd.Categorical(values, ["dog", "cat", "emu"]), ROWS)


def assert_frame(result, values, index, columns):
    pd.testing.assert_frame_equal(result, pd.DataFrame(values, index, columns, np.float32))


def test_categories_give_the_classes(backend):
    encoded = hg.one_hot(pets("cat", "dog", "cat"))
    assert_frame(encoded, [[0, 1, 0], [1, 0, 0], [0, 1, 0]], ROWS, ["dog", "cat", "emu"])
    pd.testing.assert_frame_equal(hg.one_hot(pets("cat", "dog", "cat"), axis=0), encoded.T)
    pd.testing.assert_series_equal(hg.from_one_hot(encoded), pd.Series([1, 0, 1], ROWS))
    pd.testing.assert_series_equal(hg.from_one_hot(encoded.T, axis=0), pd.Series([1, 0, 1], ROWS))
    with pytest.raises(TypeError, match="not text"):
        hg.one_hot(pets("cat", "dog", "cat"), 5)


@pytest.mark.parametrize("kind", [pd.Series, pd.Categorical, pd.CategoricalIndex])
@pytest.mark.parametrize(
    "values", [pd.cut([1, 9, 5], 3), pd.to_datetime(["2020", "2021", "2020"]), [0.5, 1.5, 0.5], [7, -1, 7], range(300)]
)
def test_any_categories_equal_get_dummies(backend, kind, values):
    labels = kind(pd.Categorical(values))
    encoded, expected = hg.one_hot(labels, dtype=bool), pd.get_dummies(labels)
    assert_same(encoded, expected)
    assert list(encoded.columns) == list(expected.columns)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (pd.Categorical(["b", None, "a"]), {}),
        (pd.Categorical(["b", None, "a"]), {"wrap_negative": True}),
        (pd.Categorical(["b", None, "a"], ["b", "unused", "a"]), {"classes": "ab"}),
        (pd.array([1, None, 0], "Int8"), {}),
        (pd.array([1, None, 0], "UInt64"), {}),
        (pd.array([-1, None, 0], "Int64"), {"depth": 2, "wrap_negative": True}),
        (pd.array([-1, None, 0], "Int64"), {"classes": [0, -1]}),
        (pd.array([2**64 - 1, None, 0], "UInt64"), {"classes": [0, 2**64 - 1]}),
        (pd.array([2**60 + 1, None, 2**60], "Int64"), {"classes": [2**60, 2**60 + 1]}),
        (pd.array([-(2**63), None, 0], "Int64"), {"classes": [0, -(2**63)]}),
        (pd.array([True, None, False], "boolean"), {}),
        (pd.array([1, None, 0], "Float32"), {}),
        (np.array([1, np.nan, 0]), {}),
        (np.array([1, None, 0]), {}),
        (pd.array(["nan", None, ""], "string"), {"classes": ["", "nan"]}),
        (["b", None, "a"], {"classes": "ab"}),
        (np.array(["dog", np.nan, "cat"], object), {"classes": ["cat", "dog"]}),
    ],
)
def test_a_missing_value_follows_mode(backend, labels, options):
    labels = pd.Series(labels, ROWS)
    encoded = hg.one_hot(labels, mode="fill", fill_value=0.5, **options)
    assert encoded.to_numpy().tolist() == [[0, 1], [0.5, 0.5], [1, 0]]
    assert list(encoded.index) == ROWS
    with pytest.raises(IndexError, match=r"position \(1,\) is missing. Pass ignore_index=np.nan"):
        hg.one_hot(labels, **options)


def test_the_first_bad_label_is_named(backend):
    with pytest.raises(IndexError, match=r"label 7 at position \(0,\)"):
        hg.one_hot(pd.Series([7, None], dtype="Int64"), 2)
    with pytest.raises(IndexError, match=r"label 'emu' at position \(1,\) is not one of the classes"):
        hg.one_hot(pets("cat", "emu", None), classes=["cat", "dog"])


def test_nothing_but_missing_values(backend):
    assert hg.one_hot(pd.Series([None], dtype="Int64"), mode="fill").shape == (1, 0)
    assert hg.one_hot(pd.Series([None], dtype="category"), mode="fill").shape == (1, 0)
    assert_frame(hg.one_hot(pd.Series([np.nan]), classes=["cat"], mode="fill"), [[0]], None, ["cat"])
    assert hg.one_hot(pd.Series([], dtype="Int64"), 2).shape == (0, 2)


def test_classes_and_ignore_index_name_categories(backend):
    labels = pets("cat", "emu", "dog")
    encoded = hg.one_hot(labels, classes={"cat": 0, "dog": 0}, ignore_index="emu", fill_value=9)
    assert_frame(encoded, [[1], [9], [1]], ROWS, ["cat"])
    assert hg.one_hot(labels, ignore_index="emu").sum(axis=1).tolist() == [1, 0, 1]
    with pytest.raises(IndexError, match="is missing"):
        hg.one_hot(pets("cat", None, "dog"), ignore_index="emu")
    with pytest.raises(TypeError, match="the classes are strings"):
        hg.one_hot(pd.Categorical([1, 2]), classes=["cat", "dog"], mode="fill")
    with pytest.raises(ValueError, match="depth or classes"):
        hg.one_hot(labels, 2, classes=["cat", "dog"])


def test_multi_hot_takes_a_row_of_labels(backend):
    frame = pd.DataFrame({"first": pets("cat", "emu", "dog"), "second": pets("dog", None, "dog")})
    expected = [[1, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert_frame(hg.multi_hot(frame, mode="fill"), expected, ROWS, ["dog", "cat", "emu"])
    with pytest.raises(IndexError, match=r"\(1, 1\) is missing"):
        hg.multi_hot(frame)
    frame["second"] = frame["second"].cat.remove_unused_categories()
    with pytest.raises(ValueError, match="different categories"):
        hg.multi_hot(frame, mode="fill")
    assert_frame(hg.multi_hot(frame, mode="fill", classes=["dog", "cat", "emu"]), expected, ROWS, ["dog", "cat", "emu"])


def test_results_that_are_no_frame(backend):
    assert hg.one_hot(pd.Series(["ACG", "TTA"]), classes="ACGT").shape == (2, 3, 4)
    assert hg.one_hot(pets("cat", "dog", "cat"), sparse=True).toarray().argmax(axis=1).tolist() == [1, 0, 1]
    out = np.empty((3, 3))
    assert hg.one_hot(pets("cat", "dog", "cat"), out=out) is out
    with pytest.raises(TypeError, match="no memory to write to"):
        hg.one_hot([0], 1, out=pd.DataFrame([[0.0]]))


def test_from_one_hot_reads_mixed_columns(backend):
    frame = pd.DataFrame({"a": [True, False], "b": pd.array([0, 1], "Int64"), "c": [0.5, 0.5]})
    assert hg.from_one_hot(frame).tolist() == [0, 1]
    assert hg.from_one_hot(frame["b"]) == 1
    frame.loc[0, "b"] = None
    with pytest.raises(ValueError, match="encoded has missing values"):
        hg.from_one_hot(frame)


def test_encoder(backend):
    encoder = hg.OneHot(classes=["cat", "dog"], mode="fill")
    decoded = encoder.decode(encoder(pets("dog", "emu", "cat")), missing="other")
    pd.testing.assert_series_equal(decoded, pd.Series(["dog", "other", "cat"], ROWS))


@given(valid_gathers(max_rank=2))
def test_gathers_equal_the_core(backend, call):
    function, data, indices, options, _ = call
    expected, kinds = function(data, indices, **options), {1: pd.Series, 2: pd.DataFrame}
    labelled = kinds.get(indices.ndim, np.asarray)(indices)
    for result in (function(kinds[data.ndim](data), picks, **options) for picks in (indices, labelled)):
        assert isinstance(result, kinds.get(expected.ndim, np.ndarray | np.generic))
        assert result.shape == expected.shape
        assert np.asarray(result).tolist() == expected.tolist()


def test_gather_keeps_labels(backend):
    frame = pd.DataFrame([[1, 2], [3, 4], [5, 6]], ROWS, ["a", "b"])
    picks = pd.Series([2, 0], ["p", "q"])
    pd.testing.assert_frame_equal(hg.gather(frame, [2, -3]), frame.take([2, 0]))
    pd.testing.assert_frame_equal(hg.gather(frame, [1], axis=1), frame[["b"]])
    pd.testing.assert_series_equal(hg.gather(frame["a"], picks), pd.Series([5, 1], picks.index, name="a"))
    pd.testing.assert_series_equal(hg.gather(np.array([7, 8, 9]), picks), pd.Series([9, 7], picks.index))
    pd.testing.assert_index_equal(hg.gather(frame.index, [2, 0]), frame.index[[2, 0]])
    assert list(hg.take_along_axis(frame, [[1], [0], [1]]).index) == ROWS
    assert hg.take_along_axis(frame, [5], axis=None).tolist() == [6]
    assert hg.gather_nd(frame, (picks, 1)).to_dict() == {"p": 6, "q": 2}
    assert hg.gather(frame["a"], [0, 9], mode="fill").index.isna().tolist() == [False, True]
    assert type(hg.gather(np.array([7, 8]), pd.RangeIndex(2))) is np.ndarray


def test_gather_keeps_the_dtypes_of_pandas(backend):
    times = pd.date_range("2020", periods=3, tz="UTC")
    frame = pd.DataFrame({"pet": pets("cat", None, "emu"), "big": [2**60 + 1, 2, 3], "real": 0.5, "time": times})
    pd.testing.assert_frame_equal(hg.gather(frame, [2, 0, -2]), frame.take([2, 0, 1]))
    pd.testing.assert_index_equal(hg.gather(times, [2, 0]), times[[2, 0]])
    pd.testing.assert_index_equal(
        hg.gather(frame.set_index(["big", "real"]).index, [1]), frame.set_index(["big", "real"]).index[[1]]
    )
    assert hg.gather(frame["pet"], 2) == "emu"
    assert hg.gather(frame["pet"], [0, 9], mode="fill").isna().tolist() == [False, True]
    assert hg.gather(frame["pet"].array, [0, 9], mode="fill", fill_value="dog").tolist() == ["cat", "dog"]
    assert hg.gather(pd.Series([1, None], dtype="Int64"), [9], mode="fill", fill_value=5).tolist() == [5]
    with pytest.raises(IndexError, match=r"index 3 at position \(1,\)"):
        hg.gather(frame["pet"], [0, 3])
    pd.testing.assert_frame_equal(hg.gather(frame, [3, 0], axis=1), frame[["time", "pet"]])
    with pytest.raises(OverflowError):
        hg.gather(pd.Series([1], dtype="Int8"), [9], mode="fill", fill_value=300)
    for indices, axis in (([0], None), ([[0]], 0)):
        with pytest.raises(TypeError, match="to_numpy"):
            hg.take_along_axis(frame, indices, axis)


def test_a_missing_index_follows_mode(backend):
    picks = pd.Series([1, None], dtype="Int64")
    assert hg.gather([5, 6], picks, mode="fill", wrap_negative=True).tolist() == [6, 0]
    for mode in ("raise", "clip", "wrap"):
        with pytest.raises(IndexError, match=r"position \(1,\) is missing"):
            hg.gather([5, 6], picks, mode=mode)
    with pytest.raises(TypeError, match="must be integers"):
        hg.gather([5, 6], pd.Series([True, None], dtype="boolean"), mode="fill")


def test_decode_matches_columns_by_name(backend):
    encoder, labels = hg.OneHot(classes=["dog", "cat"]), pd.Series(["dog", "cat", "cat"], ROWS)
    dummies = pd.get_dummies(labels)
    pd.testing.assert_series_equal(encoder.decode(dummies), labels)
    pd.testing.assert_series_equal(hg.OneHot(classes=["dog", "cat"], axis=0).decode(dummies.T), labels)
    assert encoder.decode(dummies.loc["x"]) == "dog"
    assert encoder.decode(pd.DataFrame({"cat": [0.5], "dog": [0.5]})).tolist() == ["dog"]  # the first class wins
    assert encoder.decode(pd.DataFrame([[0, 1]])).tolist() == ["cat"]
    assert hg.OneHot().decode(dummies).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"depth": 3}, [2, 0]),
        ({"classes": [2, 0, 1]}, [2, 0]),
        ({"classes": "CAT"}, ["C", "A"]),
        ({"classes": {"cat": 0, "kitten": 0, "dog": 2}}, ["dog", "cat"]),
        ({"classes": {2**53 + 1: 0, 2**53: 2}}, [2**53, 2**53 + 1]),
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_decode_in_any_order_of_columns(backend, options, labels, order):
    encoder = hg.OneHot(**options)
    assert encoder.decode(encoder(pd.Series(labels)).iloc[:, order]).tolist() == labels


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"classes": ["dog", "cat"]}, ["pet_cat", "pet_dog"]),
        ({"classes": ["dog", "cat"]}, ["dog", "dog"]),
        ({"classes": ["dog", "cat", "emu"]}, ["dog", "cat"]),
        ({"classes": [1, 2]}, [0, 1]),
        ({"classes": [1, 0]}, None),
        ({"depth": 2}, [1, 3]),
    ],
)
def test_decode_never_guesses_a_column(backend, options, columns):
    with pytest.raises(ValueError, match="to_numpy"):
        hg.OneHot(**options).decode(pd.DataFrame([[0, 1]], columns=columns))


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([2**53 + 1, 3], name="id"),
        pd.Index([2**64 - 1, 3]),
        pd.Index([True, False]),
        pd.Index([2**53 + 1, 0.5], object),
        pd.Index(["a", "b"]),
        pd.CategoricalIndex([2**53 + 1, 3]),
        pd.IntervalIndex.from_breaks([2**53 + 1, 2**53 + 3, 2**53 + 5]),
        pd.date_range("2020", periods=2, freq="ns", tz="UTC")[::-1],
        pd.RangeIndex(2**53 + 1, 2**53 + 3),
    ],
)
def test_labels_beside_a_filled_row_are_exact(backend, labels):
    index = hg.gather(pd.Series([1.0, 2.0], labels), [9, 0], mode="fill").index
    assert (str(index[1]), index.name, index.isna().tolist()) == (str(labels[0]), labels.name, [True, False])


def test_a_multi_index_beside_a_filled_row(backend):
    labels = pd.MultiIndex.from_tuples([(2**53 + 1, "a")], names=["id", "part"])
    for index in (hg.gather(pd.Series([1], labels), [0, 9], mode="fill").index, hg.gather(labels, [0, 9], mode="fill")):
        assert (index.names, index.tolist()[0], pd.isna(list(index[1])).all()) == (labels.names, labels[0], True)
    assert hg.gather(labels, [9, 0], mode="fill", fill_value=(0, "")).tolist() == [(0, ""), labels[0]]


def test_only_the_labels_taken_are_read(backend):
    size = 2**40
    series = pd.Series(np.broadcast_to(1.0, size), pd.RangeIndex(size), copy=False)
    assert hg.gather(series, [size - 1, size], mode="fill").index[0] == size - 1


def test_indices_that_are_a_series_give_their_index(backend):
    frame, picks = pd.DataFrame(np.arange(4).reshape(2, 2), ["x", "y"]), pd.Series([1, 0], ["p", "q"])
    assert hg.gather(frame, picks, axis=1, batch_dims=1).to_dict() == {"p": 1, "q": 2}
    assert hg.gather_nd(frame, (picks,), batch_dims=1).to_dict() == {"p": 1, "q": 2}
    assert hg.gather_nd(frame, (picks[:1], picks)).to_dict() == {"p": 3, "q": 2}
    assert hg.gather_nd(frame, ([[0], [1]], picks)).to_dict("list") == {"p": [1, 3], "q": [0, 2]}


def filled(values, dtype, fill_value):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    data = pd.Series(values, dtype=dtype)
    result = hg.gather(data, [0, 9], mode="fill", fill_value=fill_value)
    assert (result.dtype, result.iloc[0]) == (data.dtype, data.iloc[0])
    return result.iloc[1]


DAY, MOMENT = pd.Timestamp("2020-01-01"), pd.Timestamp(1500)


@pytest.mark.parametrize(
    ("value", "dtype", "fill_value"),
    [
        (pd.Timedelta(1), "m8[ns]", pd.Timedelta(1500)),
        (pd.Timedelta(1), "duration[ns][pyarrow]", pd.Timedelta(1500)),
        (DAY, "M8[ns]", MOMENT),
        (DAY, "datetime64[ns, UTC]", MOMENT.tz_localize("UTC")),
        (1, "int64[pyarrow]", 2**53 + 1),
        (2**53 + 1, "Sparse[int64]", 5),
        (1, "Float32", 0.5),
        ("a", "string[pyarrow]", "b"),
        (pd.Interval(0, 1), "interval[int64, right]", pd.Interval(1, 2)),
    ],
)
def test_a_fill_value_is_exact(backend, value, dtype, fill_value):
    assert filled([value], dtype, fill_value) == fill_value


def test_a_fill_value_may_be_null_or_spell_a_date(backend):
    for value, dtype in ((DAY, "M8[s]"), (DAY - DAY, "m8[ns]"), (DAY, "datetime64[ns, UTC]")):
        assert filled([value], dtype, pd.NaT) is pd.NaT
    assert filled([1], "Int64", pd.NA) is pd.NA
    assert filled([DAY], "datetime64[ns, UTC]", "2021") == pd.Timestamp("2021", tz="UTC")


@pytest.mark.parametrize(
    ("value", "dtype", "fill_value"),
    [
        (1, "int64[pyarrow]", 0.5),
        (1, "int8[pyarrow]", 300),
        (1, "float32[pyarrow]", 1e300),
        (1, "Float32", 1e300),
        (1, "Sparse[int64]", 0.5),
        (True, "bool[pyarrow]", 2),
        ("a", "string[pyarrow]", 1),
        (DAY, "M8[us]", MOMENT),
        (DAY, "M8[ns]", MOMENT.tz_localize("UTC")),
        (DAY, "M8[ns]", pd.Timedelta(1)),
        (DAY, "timestamp[s][pyarrow]", MOMENT),
        (DAY.date(), "date32[pyarrow]", MOMENT),
        (DAY, "datetime64[s, UTC]", MOMENT.tz_localize("UTC")),
        (DAY - DAY, "m8[us]", pd.Timedelta(1500)),
        (pd.Interval(0, 1), "interval[int64, right]", pd.Interval(0.5, 2)),
    ],
)
def test_a_fill_value_is_never_changed(backend, value, dtype, fill_value):
    with pytest.raises((ValueError, OverflowError), match="fill_value"):
        filled([value], dtype, fill_value)


def test_times_of_pandas_as_other_values(backend):
    assert hg.one_hot(0, 1, on_value=pd.Timedelta(1500), dtype="m8") == np.timedelta64(1500, "ns")
    assert hg.tensor(2).from_array([MOMENT, pd.NaT], "M8[ns]").tolist() == [1500, None]


def test_no_conversion_rounds(backend):
    assert hg.gather(pd.Series([2**53 + 1], dtype="Sparse[int64]"), [0, 9], mode="fill").tolist()[0] == 2**53 + 1
    frame = pd.DataFrame({"a": np.uint64([2**63 + 1]), "b": np.int8([0])})
    assert hg.multi_hot(frame, classes=[0, 2**63, 2**63 + 1]).to_numpy().tolist() == [[1, 0, 1]]
    with pytest.raises(ValueError, match="cannot hold 1500"):
        hg.gather(np.array([1500], "m8[ps]"), pd.Series([0]))


@pytest.mark.parametrize(("library", "make"), [("torch", "tensor"), ("jax.numpy", "array")])
def test_a_flattened_frame_still_decides_the_kind_of_the_result(backend, library, make):
    indices = getattr(pytest.importorskip(library), make)([3, 0])
    result = hg.take_along_axis(pd.DataFrame([[1, 2], [3, 4]], dtype=np.float32), indices, None)
    assert type(result) is np.ndarray
    assert result.tolist() == [4, 1]


def test_a_result_shares_no_name_with_its_input(backend):
    labels = pd.Series(["dog", "cat"], pd.Index(["ann", "bo"]), "category")
    frame = pd.DataFrame({"a": [1, 0]}, labels.index)
    results = [hg.one_hot(labels), hg.get_dummies(labels), hg.gather(frame, [0]), hg.gather(frame, [0], 1)]
    for result in [*results, hg.from_one_hot(frame), hg.gather([5, 6], frame["a"]), hg.get_dummies(frame)]:
        for axis in result.axes:
            axis.name = "renamed"
    assert [labels.cat.categories.name, labels.index.name, frame.index.name, frame.columns.name] == [None] * 4


def test_a_gather_keeps_attrs_and_the_subclass(backend):
    class Survey(pd.DataFrame):
        _metadata = ["wave"]  # noqa: RUF012
        _constructor = property(lambda self: Survey)

    for columns in ({"a": [1, 2]}, {"a": [1, 2], "b": ["x", "y"]}):
        survey = Survey(columns)
        survey.wave, survey.attrs = 3, {"units": ["m"]}
        rows = hg.gather(survey, [1])
        assert (type(rows), rows.wave, rows.attrs) == (Survey, 3, {"units": ["m"]})
        assert rows.attrs["units"] is not survey.attrs["units"]
        assert hg.gather(survey["a"], [1]).attrs == {"units": ["m"]}


@pytest.mark.parametrize("rows", [[2, 0, 2], [0, 1, 2], [-1], []])
def test_a_few_rows_come_out_as_many_do(rows):
    """Indices of the native integer type go to pandas's own `take`, and others through our steps."""
    frame = pd.DataFrame({"pet": pets("cat", "dog", "cat"), "age": [1.5, 2, 3], "name": list("abc")}, ROWS)
    frame.attrs["source"] = "shop"
    for data in (frame, frame[["age"]], frame["name"]):
        quick, general = (hg.gather(data, np.array(rows, dtype)) for dtype in (np.intp, np.int16))
        pd.testing.assert_frame_equal(pd.DataFrame(quick), pd.DataFrame(general))
        assert quick.attrs == general.attrs == frame.attrs
        with pytest.raises(hg.OutOfRangeError, match=r"index 3 at position \(1,\)"):
            hg.gather(data, np.array([0, 3]))


@pytest.mark.parametrize("dtype", ["f8", ">i4"])
def test_a_gather_of_all_the_rows_in_order_is_a_copy(dtype):
    values = np.arange(3, dtype=dtype)
    series = pd.Series(values, copy=False)
    whole, part = hg.gather(series, np.arange(3)), hg.gather(series, np.array([1]))
    values[:] = 9
    assert (whole.tolist(), part.tolist()) == ([0, 1, 2], [1])


def test_a_result_that_is_too_large_names_its_cause(backend):
    for labels in (np.zeros(9000, int), pd.Series(np.zeros(9000, int))):
        with pytest.raises(MemoryError, match="100,000,000 classes"):
            hg.one_hot(labels, 10**8)
