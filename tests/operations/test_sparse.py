"""Sparse results, against dense ones."""

import pickle

import numpy as np
import pytest

import hotgather as hg
from hotgather._host import kernels

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", "u4", "i8", ">u8"])
@pytest.mark.parametrize("count", [1, 3, 300])
@pytest.mark.parametrize("first_size", [0, 100, 2**31])
def test_columns_side_by_side(dtype, count, first_size):
    rng, limits, rows = np.random.default_rng(0), np.iinfo(dtype), 150_000 // count
    sizes = [first_size, *rng.integers(1, 200, count - 1).tolist()]
    table = np.column_stack([rng.integers(0, min(size, 100) or 1, rows) for size in sizes]).astype(dtype)
    odd = [value for value in (limits.min, limits.max, -1, 100, 2**32 + 1) if limits.min <= value <= limits.max]
    for value in odd:  # in the first third, so that later blocks have no gap of their own
        table[rng.integers(0, rows // 3, 9), rng.integers(0, count, 9)] = value
    indices, offsets = kernels.active.compress(list(table.T), sizes)
    stored = (table >= 0) & (table.astype(object) < sizes)
    assert np.array_equal(indices, (table.astype(np.int64) + np.cumsum([0, *sizes[:-1]]))[stored])
    assert np.array_equal(offsets, np.append(0, stored.sum(axis=1).cumsum()))
    assert indices.dtype == offsets.dtype == (np.int64 if first_size == 2**31 else np.int32)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "fill"},
        {"ignore_index": (-1, 5)},
        {"mode": "fill", "ignore_index": 2},
        {"mode": "fill", "wrap_negative": True},
    ],
)
@pytest.mark.parametrize("labels", [[], [0, 2], [1, -1, 5, 2]])
def test_each_result_is_a_whole_array_of_its_own(labels, options):
    pytest.importorskip("scipy")
    labels = np.array(labels, np.int16)
    hg.one_hot(labels, 3, sparse=True, **options).resize(9, 9)
    result = pickle.loads(pickle.dumps(hg.one_hot(labels, 3, sparse=True, **options)))
    result.check_format()
    assert np.array_equal(result.toarray(), hg.one_hot(labels, 3, **options))
