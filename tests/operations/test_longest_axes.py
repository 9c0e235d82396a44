"""Axes as long as NumPy allows, which only broadcasting and sparse results can have, and shapes past its limits."""

import sys

import numpy as np
import pytest

import hotgather as hg

pytestmark = [pytest.mark.usefixtures("backend"), pytest.mark.every_vector_level]

LONGEST = sys.maxsize


@pytest.mark.parametrize("size", [LONGEST, LONGEST - 1, 2**62, 2**32])
@pytest.mark.parametrize("mode", ["raise", "fill", "clip", "wrap"])
@pytest.mark.parametrize("count", [1, 300, 5000])
def test_gathering_from_one(size, mode, count):
    data, indices = np.broadcast_to(np.uint8(7), (size,)), np.resize([0, size - 1, -size, -1], count)
    for function in (hg.gather, hg.gather_elements, hg.take_along_axis):
        assert function(data, indices, mode=mode, wrap_negative=True).tolist() == [7] * count
    assert hg.gather_nd(data, indices[:, None], mode=mode, wrap_negative=True).tolist() == [7] * count
    assert hg.gather(data, np.full(count, size, np.uint64), mode="fill").tolist() == [0] * count


def test_indices_along_one_are_checked_at_once():
    indices = np.broadcast_to(np.int8([[0], [5]]), (2, LONGEST // 2))
    assert hg.gather(np.empty((6, 0), "u1"), indices).shape == (*indices.shape, 0)
    with pytest.raises(IndexError, match=r"5 at position \(1, 0\)"):
        hg.gather(np.empty((5, 0), "u1"), indices)
    with pytest.raises((MemoryError, ValueError), match=r"allocate|too big"):
        hg.one_hot(indices)


def test_decoding_along_one():
    assert hg.from_one_hot(np.broadcast_to(np.int8([[0], [5]]), (2, LONGEST // 2))).tolist() == [-1, 0]


def test_float_labels_on_a_sparse_one():
    pytest.importorskip("scipy")
    labels = np.array([2.0**62 + 1024, 2.0**63, -(2.0**62) - 1024, -(2.0**64)])
    encoded = hg.one_hot(labels, LONGEST, sparse=True, mode="fill", wrap_negative=True)
    assert encoded.indices.tolist() == [2**62 + 1024, LONGEST - 2**62 - 1024]
    assert encoded.indptr.tolist() == [0, 1, 1, 2, 2]


@pytest.mark.parametrize("shape", [(1,) * 200, (1,) * 65, (-1,), (2**70,), (2**40, 2**40), (1.5,), "ab"], ids=repr)
def test_a_shape_that_was_changed_to_a_bad_one(shape):
    blank = hg.tensor(3)
    blank.shape = shape
    with pytest.raises((ValueError, TypeError)) as numpys:
        np.empty(shape, np.int64)
    with pytest.raises(numpys.type) as ours:
        blank.fill(0)
    assert str(ours.value) == str(numpys.value)
