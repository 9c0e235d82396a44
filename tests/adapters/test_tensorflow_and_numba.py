"""Neither has an adapter: NumPy reads their containers. `tools/floors` runs these tests."""

import numpy as np
import pytest

import hotgather as hg

tf, numba = pytest.importorskip("tensorflow"), pytest.importorskip("numba")
pytestmark = pytest.mark.usefixtures("backend")


def test_eager_tensors_are_read_as_numpy_arrays():
    assert hg.one_hot(tf.constant([1, 0]), 2).tolist() == [[0, 1], [1, 0]]
    assert hg.gather(tf.constant([5.0, 6.0]), tf.constant([1])).tolist() == [6]


def test_both_read_a_result_in_recycled_memory():
    encoded = hg.one_hot(np.arange(100_000) % 4, 4)
    assert numba.njit(lambda array: array.sum())(encoded) == tf.reduce_sum(encoded) == 100_000


def test_a_typed_list_of_numba_as_indices():
    assert hg.gather([5, 6], numba.typed.List([1, 0])).tolist() == [6, 5]
