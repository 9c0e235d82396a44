import tracemalloc

import numpy as np
import pytest
from assertions import assert_same
from hypothesis import given
from hypothesis import strategies as st

import hotgather as hg

sparse = pytest.importorskip("scipy.sparse")

ENCODERS = [
    {},
    {"on_value": -1},
    {"on_value": 2, "off_value": -1},
    {"on_value": 0, "off_value": 1},
    {"off_value": np.nan},
    {"dtype": complex},
    {"mode": "fill", "fill_value": 2},
]


@given(
    st.sampled_from(["coo", "csr", "csc", "lil", "dok", "dia", "bsr"]),
    st.sampled_from([sparse.coo_array, sparse.coo_matrix]),
    st.sampled_from(["f4", "i1", "?"]),
    st.sampled_from(ENCODERS),
    st.integers(-2, 1),
    st.integers(0, 999),
)
def test_decode_equals_the_dense_path(backend, layout, kind, dtype, options, axis, seed):
    rng = np.random.default_rng(seed)
    shape, count = rng.integers(1, 6, 2), rng.integers(40)
    values = rng.choice([-2, -1, -1, 0, 1, 1, 2, np.nan if dtype == "f4" else 0], count).astype(dtype)
    encoded = kind((values, tuple(rng.integers(shape, size=(count, 2)).T)), tuple(shape)).asformat(layout)
    encoder, stored = hg.OneHot(int(shape[axis]), axis=axis, **options), encoded.nnz
    assert_same(encoder.decode(encoded), encoder.decode(encoded.toarray()))
    assert encoded.nnz == stored


@pytest.mark.parametrize("shape", [(3,), (0, 3), (3, 0), (2, 3, 4)])
@pytest.mark.parametrize("axis", [0, -1])
def test_decode_of_any_shape(backend, shape, axis):
    dense = np.random.default_rng(0).integers(-1, 2, shape)
    encoded = sparse.coo_array(dense)
    assert_same(hg.OneHot(axis=axis).decode(encoded), hg.OneHot(axis=axis).decode(dense))


@pytest.mark.parametrize("axis", [0, 1])
def test_decode_stays_sparse(backend, axis):
    encoder, labels = hg.OneHot(10**6, axis=axis, sparse=True, mode="fill"), np.arange(10_000) * 100 - 1
    encoded = encoder(labels)
    tracemalloc.start()
    try:
        assert_same(encoder.decode(encoded), labels)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
