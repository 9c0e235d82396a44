import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from assertions import assert_same_bits

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3), (70_001,)])
@pytest.mark.parametrize(
    "value", [0.5, 0, -0.0, False, 1j, np.float32(1), np.array(3, ">i2"), "abc", b"abc", None, np.datetime64("2020")]
)
def test_fill(shape, value):
    assert_same_bits(hg.tensor(shape).fill(value), np.full(shape, value))


@pytest.mark.parametrize(
    ("shape", "values", "dtype", "expected"),
    [
        ((2, 3), range(6), None, np.arange(6).reshape(2, 3)),
        ([2, 1], [[1], [2.5]], None, np.array([[1], [2.5]])),
        (2, [True, False], None, np.array([True, False])),
        (np.array([1, 2]), b"ab", None, np.array([[97, 98]], np.uint8)),
        ((), 3, None, np.array(3)),
        ((), [3], "f2", np.array(3, "f2")),
        ((0, 2), [], None, np.empty((0, 2))),
        (2, [np.float32(1), np.float32(2)], None, np.array([1, 2], "f4")),
        ((1, 2), [np.array([1, 2], "i1")], None, np.array([[1, 2]], "i1")),
        ((2, 2), np.arange(4, dtype=">i2").reshape(2, 2).T, None, np.array([[0, 2], [1, 3]], ">i2")),
        (2, ["a", "bc"], None, np.array(["a", "bc"])),
        (2, [2**64 - 1, 0], "u8", np.array([2**64 - 1, 0], "u8")),
        (2, [2**53 + 1, 1.0], "i8", np.array([2**53 + 1, 1])),
        (2, [1, "a"], str, np.array(["1", "a"])),
        (1, [(1, 2.5)], "i1,f4", np.array([(1, 2.5)], "i1,f4")),
    ],
)
def test_from_array(shape, values, dtype, expected):
    result = hg.tensor(shape).from_array(values, dtype)
    assert_same_bits(result, expected)
    assert result.flags.c_contiguous
    assert result.flags.writeable


def test_from_array_takes_an_iterator():
    assert_same_bits(hg.tensor(2).from_array(iter([1, 2])), np.array([1, 2]))


def test_from_array_copies():
    values = np.arange(3)
    assert not np.shares_memory(hg.tensor(3).from_array(values), values)


def test_tensor_like():
    assert_same_bits(hg.tensor_like(np.empty((2, 1), "f2")).fill(7), np.full((2, 1), 7, "f2"))
    assert_same_bits(hg.tensor_like([1, 2]).fill(0.5, "f4"), np.full(2, 0.5, "f4"))


def test_named_axes():
    xarray = pytest.importorskip("xarray")
    zeros = hg.tensor({"batch": 2, "class": 3}).fill(0)
    assert zeros.identical(xarray.DataArray(np.zeros((2, 3), int), dims=("batch", "class")))
    assert hg.tensor_like(zeros).fill(7).identical(zeros + 7)
    assert hg.tensor(("row", "col")).from_array([[1, 2]]).sizes == {"row": 1, "col": 2}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: hg.tensor((2, 3)).from_array(range(5)), ValueError, "takes 6 values, not 5"),
        (lambda: hg.tensor((2, 3)).from_array(np.zeros((3, 2))), ValueError, "must be flat"),
        (lambda: hg.tensor((2, 2)).from_array([[1, 2], [3]]), ValueError, "ragged"),
        (lambda: hg.tensor(2).from_array([1, 300], "u1"), OverflowError, "cannot hold 300"),
        (lambda: hg.tensor(1).from_array([2**63]), OverflowError, "int64"),
        (lambda: hg.tensor(2).from_array([1, "a"]), ValueError, "mixes text"),
        (lambda: hg.tensor((2, -1)), ValueError, "at least 0, not -1"),
        (lambda: hg.tensor(2.5), TypeError, "integer"),
        (lambda: hg.tensor(("x", "x")), ValueError, "'x' is repeated"),
        (lambda: hg.tensor(("x", 2)), TypeError, "must be a string"),
        (lambda: hg.tensor(("x",)).fill(0), ValueError, "needs sizes"),
        (lambda: hg.tensor(("x",)).from_array([[1]]), ValueError, "one axis each"),
        (lambda: hg.tensor((1,) * 65).fill(0), ValueError, "65"),
        (lambda: hg.tensor((2**40, 2**40)).fill(0), ValueError, "too big"),
        (lambda: hg.tensor(2).fill([1, 2]), ValueError, "single value"),
        (lambda: hg.tensor_like(np.empty(2, "i1")).fill(0.5), ValueError, "cannot hold 0.5"),
        (lambda: hg.default_dtypes(float="i4").__enter__(), TypeError, "int32"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_named_axes_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(ImportError, match="pip install xarray"):
        hg.tensor({"x": 1}).fill(0)


def dtypes_now():
    made = hg.tensor(1).fill(0.5), hg.tensor(1).from_array([1]), hg.one_hot(np.array([0]), 1)
    return [array.dtype.name for array in made]


def test_default_dtypes_nest():
    with hg.default_dtypes(float="f2"):
        assert dtypes_now() == ["float16", "int64", "float16"]
        with hg.default_dtypes(int="i1"):
            assert dtypes_now() == ["float16", "int8", "float16"]
            assert hg.one_hot([0], on_value=3).dtype == np.int8
            assert hg.tensor(1).fill(np.float64(1)).dtype == np.float64
    assert dtypes_now() == ["float64", "int64", "float32"]


def test_default_dtypes_stay_in_their_thread_and_task():
    async def task(dtype):
        with hg.default_dtypes(float=dtype):
            await asyncio.sleep(0)
            return dtypes_now()[0]

    async def both():
        return await asyncio.gather(task("f2"), task("f4"))

    assert asyncio.run(both()) == ["float16", "float32"]
    with ThreadPoolExecutor(1) as thread:
        thread.submit(int).result()
        with hg.default_dtypes(float="f2"):
            assert thread.submit(dtypes_now).result()[0] == "float64"
