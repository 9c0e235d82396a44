"""Calls on NumPy arrays and their types. test_typing.py has mypy check this file, and also runs it."""

from typing import Any, assert_type

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

import hotgather as hg

Floats = NDArray[np.float32]
table: Floats = np.ones((3, 3), np.float32)
labels: NDArray[np.int64] = np.array([2, 0], np.int64)
pairs: NDArray[Any] = np.array([[2, 0], [1, 1]])  # of a dtype that a checker does not know
out: NDArray[np.uint8] = np.empty((2, 3), np.uint8)
one, three = np.int64(1), np.uint8(3)


def encoding() -> None:
    assert_type(hg.one_hot(labels), Floats)
    assert_type(hg.one_hot(pairs, three, axis=one, ignore_index=one), Floats)
    assert_type(hg.one_hot([2, 0], 3, mode="fill", fill_value=0.5, sparse=False, out=None), Floats)
    assert_type(hg.one_hot(2, 3), Floats)
    assert_type(hg.one_hot("GA", classes="ACGT", ignore_index="N"), Floats)
    assert_type(hg.one_hot(["b"], classes={"a": 0, "b": 1}), Floats)
    assert_type(hg.one_hot(pairs, 3, dtype=np.uint8), NDArray[np.uint8])
    assert_type(hg.one_hot(labels, 3, dtype=out.dtype, on_value=9), NDArray[np.uint8])
    assert_type(hg.one_hot(labels, 3, dtype="int8"), NDArray[Any])
    assert_type(hg.one_hot(labels, 3, on_value=5), NDArray[Any])
    assert_type(hg.one_hot(labels, 3, out=out), NDArray[np.uint8])
    assert_type(hg.multi_hot(pairs, three), Floats)
    assert_type(hg.multi_hot(pairs, 3, dtype=np.int8), NDArray[np.int8])
    assert_type(hg.multi_hot(pairs, 3, off_value=-1), NDArray[Any])
    assert_type(hg.multi_hot(pairs, 3, out=out), NDArray[np.uint8])
    assert_type(hg.from_one_hot(table, axis=one, missing=three), NDArray[np.int64])
    assert_type(hg.from_one_hot(pairs), NDArray[np.int64])
    assert_type(hg.from_one_hot([[0.2, 0.8]]), NDArray[np.int64])
    assert_type(hg.from_one_hot([0.2, 0.8]), Any)


def encoders() -> None:
    assert_type(hg.OneHot(three)(pairs), Floats)
    assert_type(hg.OneHot(classes="ACGT", dtype=np.uint8)("GA"), NDArray[np.uint8])
    assert_type(hg.OneHot(3, on_value=5)(labels), NDArray[Any])
    assert_type(hg.OneHot(3, dtype=np.uint8)(labels, out=out), NDArray[np.uint8])
    assert_type(hg.OneHot(classes="abc").decode(table, missing="?"), NDArray[Any])
    assert_type(hg.OneHot(3).decode([0, 1, 0]), Any)
    assert_type(hg.OneHot(3), hg.OneHot[Floats])


def annotated(
    known: hg.OneHot[Floats] = hg.OneHot(3),  # noqa: B008
    unknown: hg.OneHot = hg.OneHot(3),  # noqa: B008
) -> None:
    assert_type(known(labels), Floats)
    assert_type(unknown(labels), Any)


def gathering() -> None:
    assert_type(hg.gather(table, labels), Floats)
    assert_type(hg.gather(table, pairs, one, batch_dims=np.int8(0), wrap_negative=np.True_), Floats)
    assert_type(hg.gather(table, [9], mode="fill", fill_value=np.nan), Floats)
    assert_type(hg.gather(pairs, range(2)), NDArray[Any])
    assert_type(hg.gather(["a", "b"], [1]), NDArray[Any])
    assert_type(hg.gather(out.copy(), [1, 0], out=out), NDArray[np.uint8])
    assert_type(hg.gather_elements(table, pairs, one), Floats)
    assert_type(hg.gather_elements(table, [[0] * 3] * 3, out=table.copy()), Floats)
    assert_type(hg.take_along_axis(table, labels, None), Floats)
    assert_type(hg.take_along_axis(table, [[0] * 3], out=table.copy()), Floats)
    assert_type(hg.gather_nd(table, pairs), Floats)
    assert_type(hg.gather_nd(table, (labels, labels)), Floats)
    assert_type(hg.gather_nd(table, [[0], [1], [2]], out=table.copy()), Floats)


def what_may_be_a_scalar() -> None:
    assert_type(hg.gather(table, 1), Any)
    assert_type(hg.gather(labels, one), Any)
    assert_type(hg.gather_nd(table, [0, 1]), Any)
    assert_type(hg.gather_nd(table, (0, 1)), Any)


def what_may_be_of_any_library(vague: ArrayLike = labels, unknown: Any = labels) -> None:
    assert_type(hg.gather(table, unknown), Any)
    assert_type(hg.one_hot(unknown, 3), Any)
    assert_type(hg.gather(unknown, [0]), Any)
    assert_type(hg.OneHot(3)(unknown), Any)
    hg.one_hot(vague, 3)


def creating() -> None:
    assert_type(hg.tensor((2, three)).fill(0.5), NDArray[np.float64])
    assert_type(hg.tensor(three).fill(1), NDArray[np.int64])
    assert_type(hg.tensor(()).fill(True), NDArray[np.bool_])
    assert_type(hg.tensor([2]).fill(1j), NDArray[np.complex128])
    assert_type(hg.tensor(2).fill(np.float32(1)), Floats)
    assert_type(hg.tensor(2).fill(1, np.float32), Floats)
    assert_type(hg.tensor(2).fill("a"), NDArray[Any])
    assert_type(hg.tensor((3, 3)).from_array(table), Floats)
    assert_type(hg.tensor(2).from_array([1, 2], np.float32), Floats)
    assert_type(hg.tensor(2).from_array([1, 2]), NDArray[Any])
    assert_type(hg.tensor_like(table).fill(1), Floats)
    assert_type(hg.tensor_like(table).fill(1, np.int8), NDArray[np.int8])
    assert_type(hg.tensor_like(table).from_array(range(9)), Floats)
    assert_type(hg.tensor_like([0.5]).fill(1), NDArray[Any])


def numpy_integers() -> None:
    hg.set_num_threads(np.int64(hg.get_num_threads()))
    hg.shapes.one_hot((three, "batch", None), three, one)
    hg.shapes.gather((three, 4), (three,), one, one)
    hg.OneHot(3).output_shape([three])


def mistakes() -> None:
    """Strict mypy reports a comment that ignores no error."""
    with pytest.raises(ValueError, match="mode"):
        hg.one_hot(labels, 3, mode="clip")  # type: ignore[call-overload]
    with pytest.raises(ValueError, match="mode"):
        hg.gather(table, labels, mode="nope")  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.one_hot(labels, depth="3")  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.one_hot(labels, num_classes=3)  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.one_hot(labels, 3, out=[])  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.multi_hot(pairs, 3, axis=0)  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.from_one_hot(table, missing="?")  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.gather_elements(table, pairs, batch_dims=1)  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.OneHot(2.5)  # type: ignore[call-overload]
    with pytest.raises(TypeError):
        hg.tensor(2.5)  # type: ignore[call-overload]
