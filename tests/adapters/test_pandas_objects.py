import numpy as np
import pytest
from gather_calls import assert_same, gather_calls
from hypothesis import given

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
    pd.testing.assert_frame_equal(hg.one_hot(pets("cat", "dog", "cat"), 3, axis=0), encoded.T)
    pd.testing.assert_series_equal(hg.from_one_hot(encoded), pd.Series([1, 0, 1], ROWS))
    pd.testing.assert_series_equal(hg.from_one_hot(encoded.T, axis=0), pd.Series([1, 0, 1], ROWS))
    with pytest.raises(ValueError, match="3 categories give the classes, but depth is 5"):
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
    with pytest.raises(IndexError, match=r'position \(1,\) is missing. Pass mode="fill"'):
        hg.one_hot(labels, **options)


def test_the_first_bad_label_is_named(backend):
    with pytest.raises(IndexError, match=r"label 7 at position \(0,\)"):
        hg.one_hot(pd.Series([7, None], dtype="Int64"), 2)
    with pytest.raises(IndexError, match=r"category 'emu' at position \(1,\) is not one of the classes"):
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
    assert hg.multi_hot(frame["first"][:2]).to_dict() == {"dog": 0, "cat": 1, "emu": 1}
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


@given(gather_calls(max_rank=2))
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
