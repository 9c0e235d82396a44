import enum
import sys

import ml_dtypes
import numpy as np
import pytest
from assertions import assert_same_bits
from numpy.exceptions import AxisError

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]

NESTED = np.dtype([("pair", "i1,i2"), ("count", "i4")])


def floats(rows):
    return np.array(rows, np.float32)


@pytest.mark.parametrize(
    ("labels", "options", "column"),
    [
        (np.array([3], np.uint8), {}, 3),
        (np.array([-1], np.int8), {"wrap_negative": True}, 299),
        (np.array([255], np.uint8), {"ignore_index": -1}, 255),
        (np.array([255], np.uint8).view(bool), {}, 1),
        (np.array([299], np.float16), {}, 299),
        (np.array([256], ml_dtypes.bfloat16), {}, 256),
        (np.array([7], ml_dtypes.int4), {}, 7),
        (np.array([299], np.longdouble), {}, 299),
        (np.array([299], object), {}, 299),
        ([np.uint64(299)], {}, 299),
        ([enum.IntEnum("Kind", ["A", "B"]).B], {}, 2),
        ([-0.0], {}, 0),
        (range(5, 6), {}, 5),
    ],
)
def test_a_label_has_its_true_value(labels, options, column):
    assert np.flatnonzero(hg.one_hot(labels, 300, **options)).tolist() == [column]


@pytest.mark.parametrize(
    ("labels", "depth", "options", "expected"),
    [
        ([4, -4], 3, {"mode": "fill", "wrap_negative": True}, [[0, 0, 0], [0, 0, 0]]),
        ([3, 1], 3, {"mode": "fill", "axis": 0}, [[0, 0], [0, 1], [0, 0]]),
        (np.array([1, 255], np.uint8), 3, {"ignore_index": 255}, [[0, 1, 0], [0, 0, 0]]),
        ([1], 2, {"on_value": 0.0, "off_value": -np.inf}, [[-np.inf, 0]]),
        ([1], 3, {"off_value": 0.1}, [[0.1, 1, 0.1]]),
        ([[0], [1]], 3, {}, [[[1, 0, 0]], [[0, 1, 0]]]),
        (1, 2, {}, [0, 1]),
        ([2**64, -(2**70), 1], 2, {"mode": "fill"}, [[0, 0], [0, 0], [0, 1]]),
        ([1e30, 1.0], 2, {"mode": "fill", "fill_value": 0.5}, [[0.5, 0.5], [0, 1]]),
        ([-1, 1], 2, {"wrap_negative": True, "ignore_index": -1}, [[0, 0], [0, 1]]),
        ([0, 255, 2], None, {"ignore_index": 255}, [[1, 0, 0], [0, 0, 0], [0, 0, 1]]),
        ([True, False], None, {}, [[0, 1], [1, 0]]),
        ([[0, 1], [2, 9]], 3, {"axis": 1, "ignore_index": 9}, [[[1, 0], [0, 1], [0, 0]], [[0, 0], [0, 0], [1, 0]]]),
    ],
)
def test_values(labels, depth, options, expected):
    assert_same_bits(hg.one_hot(labels, depth, **options), floats(expected))


def test_empty_inputs():
    assert hg.one_hot(np.empty((0, 2), int), 3, axis=1).shape == (0, 3, 2)
    assert hg.one_hot([], 3).shape == (0, 3)
    assert hg.one_hot([]).shape == (0, 0)
    assert hg.one_hot([7], 0, mode="fill").shape == (1, 0)


def test_the_largest_rank():
    labels = np.arange(2).reshape((1,) * 62 + (2,))
    assert hg.one_hot(labels, 2, axis=5).ravel().tolist() == [1, 0, 0, 1]
    with pytest.raises(ValueError, match="65 axes"):
        hg.one_hot(labels[None], 2)


def test_equal_values_keep_their_own_bits_and_kind():
    labels = np.array([1])
    for _ in range(2):
        for off, dtype in [
            (0.0, "f4"),
            (-0.0, "f4"),
            (False, "?"),
            (0, "i8"),
            (np.float64(-0.0), "f8"),
            (np.float64(0), "f8"),
        ]:
            assert_same_bits(hg.one_hot(labels, 2, off_value=off), np.array([[off, 1]], dtype))


def test_a_value_that_changes_in_place_is_read_again():
    labels, on = np.array([0]), np.array(2.0)
    assert hg.one_hot(labels, 1, on_value=on).item() == 2
    on[()] = 3
    assert hg.one_hot(labels, 1, on_value=on).item() == 3


def test_a_nan_keeps_its_payload():
    for bits in (0x7FA00001, 0x7FC00002):
        nan = np.array(bits, np.uint32).view(np.float32)[()]
        assert hg.one_hot(np.array([0]), 1, on_value=nan).view(np.uint32).item() == bits


@pytest.mark.parametrize(
    ("options", "dtype"),
    [
        ({}, "f4"),
        ({"dtype": ">f8"}, ">f8"),
        ({"out": np.empty((1, 2), "i2"), "on_value": np.float64(3)}, "i2"),
        ({"on_value": np.float16(1), "off_value": 0.5}, "f2"),
        ({"on_value": True}, "?"),
        ({"on_value": True, "off_value": 0}, "i8"),
        ({"on_value": 1, "off_value": 0.5}, "f4"),
        ({"on_value": 1j}, "c8"),
        ({"on_value": "yes", "off_value": "no"}, "U3"),
        ({"on_value": "y", "mode": "fill", "fill_value": "none"}, "U4"),
        ({"on_value": b"yes", "dtype": bytes}, "S3"),
        ({"on_value": np.datetime64("2020-01-01"), "off_value": np.datetime64("NaT", "D")}, "M8[D]"),
        ({"on_value": (1, 2.5), "dtype": "i1,f4"}, "i1,f4"),
        ({"on_value": ((1, 2), 3), "dtype": NESTED}, NESTED),
        ({"on_value": [1], "dtype": object}, "O"),
        ({"on_value": "yes", "dtype": np.dtypes.StringDType()}, np.dtypes.StringDType()),
    ],
)
def test_dtype(options, dtype):
    result = hg.one_hot([1], 2, **options)
    assert result.dtype == dtype
    assert result.tolist()[0][1] == options.get("on_value", 1)


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (300, "u1", OverflowError),
        (-1, "u8", OverflowError),
        (np.uint8(200), "i1", OverflowError),
        (2**64, "u8", OverflowError),
        (2.0**63, "i8", OverflowError),
        (1e5, "f2", OverflowError),
        (10**400, "f8", OverflowError),
        (1000, ml_dtypes.float8_e4m3fn, OverflowError),
        (1000, ml_dtypes.float4_e2m1fn, OverflowError),
        (9, ml_dtypes.int4, OverflowError),
        (0.9, "i4", ValueError),
        (np.nan, "i4", ValueError),
        (2, "?", ValueError),
        (1j, "f4", ValueError),
        ("1", "f4", ValueError),
        ("yes", "U2", ValueError),
        ([1, 2], "f4", ValueError),
        (np.datetime64("2020"), "m8[s]", ValueError),
        ("9999-01-01T00:00:00.000000000", "M8[ns]", ValueError),
        ((300, 0), "i1,f4", OverflowError),
        (np.datetime64("2020-01-01T12"), "M8[D]", ValueError),
    ],
)
@pytest.mark.parametrize("name", ["on_value", "off_value", "fill_value"])
def test_a_value_that_does_not_fit(name, value, dtype, error):
    with pytest.raises(error, match=name):
        hg.one_hot([0], 2, dtype=dtype, mode="fill", **{name: value})


@pytest.mark.parametrize(
    ("labels", "depth", "options", "error", "message"),
    [
        ([-1, 1], 2, {}, IndexError, r"label -1 at position \(0,\) is outside the range \[0, 2\).*wrap_negative=True"),
        ([[0, 1], [5, 7]], 2, {"axis": 0}, IndexError, r'label 5 at position \(1, 0\).*mode="fill" or ignore_index=5'),
        ([255, 4], 3, {"ignore_index": 255}, IndexError, "label 4 "),
        ([2**64], 3, {}, IndexError, f"label {2**64} "),
        ([0], 0, {}, IndexError, "label 0 "),
        ([0.5], 2, {"mode": "fill"}, ValueError, "0.5 at position .* not a whole number"),
        ([1, np.nan], None, {}, IndexError, r"position \(1,\) is missing"),
        (np.array([np.inf], "f2"), 2, {}, ValueError, "inf at position"),
        (np.array([np.nan], ml_dtypes.bfloat16), None, {}, IndexError, "is missing"),
        ([1e12 + 0.5], None, {}, ValueError, "not a whole number"),
        ([1j], 2, {}, TypeError, "complex128"),
        (["a"], 2, {}, TypeError, "classes"),
        ([1, None], 2, {}, IndexError, "is missing"),
        (np.array([1], "m8[s]"), 2, {}, TypeError, "timedelta"),
        ([[0], [0, 1]], 2, {}, ValueError, "ragged"),
        (np.ma.masked_equal([0, 1], 0), 2, {}, TypeError, "masked"),
        ([np.ma.masked_equal([0, 1], 0)], 2, {}, TypeError, "masked"),
        ([0], -1, {}, ValueError, "depth must be at least 0"),
        ([0], 2.0, {}, TypeError, "depth must be an integer"),
        ([0], True, {}, TypeError, "depth must be an integer"),
        ([0], sys.maxsize + 1, {}, ValueError, "depth must be at most"),
        ([0, 1, 2, 3], 2**62, {}, ValueError, "too big"),
        ([0], 2, {"axis": 2}, AxisError, "axis 2"),
        ([0], 2, {"mode": "clip"}, ValueError, "mode must be one of 'raise', 'fill'"),
        ([0], 2, {"wrap_negative": "no"}, TypeError, "wrap_negative"),
        ([0], 2, {"fill_value": 0}, ValueError, "never be used"),
        ([0], 2, {"out": [[0, 0]]}, TypeError, "out must be a NumPy array"),
        ([0], 2, {"out": np.empty((1, 3))}, ValueError, r"shape \(1, 3\)"),
        ([0], 2, {"out": np.empty((1, 2)), "dtype": "f4"}, TypeError, "dtype float64"),
        ([0], 2, {"out": np.broadcast_to(0.0, (1, 2))}, ValueError, "read-only"),
    ],
)
def test_errors(labels, depth, options, error, message):
    with pytest.raises(error, match=message):
        hg.one_hot(labels, depth, **options)


@pytest.mark.parametrize("count", [3, 100_000])
@pytest.mark.parametrize("function", [hg.one_hot, hg.multi_hot])
def test_an_error_leaves_out_unchanged(function, count):
    labels = np.zeros((count, 2), int)
    out = np.full(function(labels, 5).shape, 7.0)
    labels[-1, -1] = 5
    with pytest.raises(IndexError):
        function(labels, 5, out=out)
    assert (out == 7).all()


def test_out_may_overlap_the_labels():
    out = np.arange(3000 * 3).reshape(3000, 3) % 2
    labels = out.reshape(-1)[-3000:]
    expected = np.eye(3, dtype=int)[labels]
    assert_same_bits(hg.one_hot(labels, 3, out=out), expected)


@pytest.mark.parametrize("depth", [3, 300])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("order", ["C", "F"])
def test_long_variable_width_strings(depth, axis, order):
    values = {"on_value": "y" * 300, "off_value": "n" * 16, "fill_value": "?" * 40}
    expected = hg.one_hot([0, 2, -1], depth, axis=axis, mode="fill", **values)
    out = np.empty(expected.shape, "T", order)
    assert hg.one_hot([0, 2, -1], depth, axis=axis, mode="fill", out=out, **values).tolist() == expected.tolist()


def test_renaming_the_fields_of_a_result_changes_no_other():
    for make in (lambda: hg.one_hot([0], 1, dtype="i4,i4"), lambda: hg.tensor(1).fill(0, "i4,i4")):
        make().dtype.names = ("p", "q")
        assert make().dtype.names == ("f0", "f1")


def test_multi_hot():
    assert_same_bits(hg.multi_hot([[0, 2, 2], [1, -1, -1]], 3, ignore_index=-1), floats([[1, 0, 1], [0, 1, 0]]))
    assert_same_bits(hg.multi_hot([2, 0]), floats([1, 0, 1]))
    assert_same_bits(hg.multi_hot([[], []], 2, off_value=0.5), floats([[0.5, 0.5]] * 2))
    assert_same_bits(hg.multi_hot([[0, 9], [1, 1]], 3, mode="fill", fill_value=0.5), floats([[1, 0.5, 0.5], [0, 1, 0]]))
    with pytest.raises(ValueError, match="scalar"):
        hg.multi_hot(1, 3)


def test_from_one_hot():
    assert_same_bits(hg.from_one_hot([[0, 1], [0, 0], [2, 2], [-1, 0]]), np.array([1, -1, 0, 1], np.int64))
    assert hg.from_one_hot([[0.1, 0.1], [0.1, 0.9]], axis=0, off_value=0.1, missing=255).tolist() == [255, 1]
    assert type(hg.from_one_hot([0, 1])) is np.int64
    assert hg.from_one_hot(np.array([[0, 2, 255], [0, 0, 0]], np.uint8).view(bool)).tolist() == [1, -1]
    for dtype in (np.longdouble, ml_dtypes.float8_e5m2, ml_dtypes.int4):
        assert hg.from_one_hot(np.array([[-2, 1], [0, 0]], dtype)).tolist() == [1, -1]
    with pytest.raises(TypeError, match="complex128"):
        hg.from_one_hot([1j])
    with pytest.raises(AxisError):
        hg.from_one_hot(np.array(1))
    with pytest.raises(ValueError, match="off_value"):
        hg.from_one_hot([0, 1], off_value=0.5)
